package diff

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/reconplan/reconplan/internal/text"
	"github.com/reconplan/reconplan/internal/value"
)

const redacted = "(sensitive)"

// render returns v as JSON that is fit to print, or nil for null, and the
// highest impact of anything in it.
func (w *walker) render(v value.Value, n *node) (json.RawMessage, Impact, *fault) {
	if v.Kind() == value.Null {
		return nil, None, nil
	}
	start := len(w.buf)
	impact, f := w.write(v, n)
	document := slices.Clone(w.buf[start:])
	w.buf = w.buf[:start]
	return document, impact, f
}

func (w *walker) write(v value.Value, n *node) (impact Impact, f *fault) {
	start := len(w.buf)
	switch v.Kind() {
	case value.Null:
		w.buf = append(w.buf, "null"...)
	case value.Bool:
		w.buf = strconv.AppendBool(w.buf, v.Bool())
	case value.Int, value.Float, value.Decimal:
		w.buf = v.AppendNumber(w.buf)
	case value.String, value.Bytes:
		w.buf = text.AppendJSON(w.buf, v.Text())
	case value.Invalid:
		return None, unreadable(v)
	default:
		if f = w.enter(); f == nil {
			impact, f = w.writeContainer(v, n)
		}
		w.depth--
	}
	if n.has(sensitive) {
		w.buf = text.AppendJSON(w.buf[:start], redacted)
	}
	if impact == None {
		impact = n.cost()
	}
	return impact, f
}

func (w *walker) writeContainer(v value.Value, n *node) (Impact, *fault) {
	brackets := "{}"
	if v.Kind() == value.List {
		brackets = "[]"
	}
	w.buf = append(w.buf, brackets[0])
	highest, start := None, len(w.buf)
	f := w.each(v, n, func(step Step, m value.Member, child *node) *fault {
		if child.has(skipped) {
			return nil
		}
		if len(w.buf) > start {
			w.buf = append(w.buf, ',')
		}
		if !step.Item {
			w.buf = append(text.AppendJSON(w.buf, step.Name), ':')
		}
		impact, f := w.write(m.Value, child)
		if f == nil && impact > highest {
			if counts, _ := w.counts(m, child); counts || step.Item {
				highest = impact
			}
		}
		return f
	})
	w.buf = append(w.buf, brackets[1])
	if v.Kind() == value.List && n.cost() > highest {
		highest = n.cost() // its length is a value too
	}
	return highest, f
}

// each visits the items or members of v.
func (w *walker) each(v value.Value, n *node, visit func(Step, value.Member, *node) *fault) *fault {
	if v.Kind() == value.List {
		for i := range v.Len() {
			step := Step{Item: true, Index: i}
			if f := visit(step, value.Member{Value: v.Item(i)}, n.items()); f != nil {
				return f.in(v, step)
			}
		}
		return nil
	}
	defer w.Release(w.Mark())
	members, f := w.members(v)
	for _, m := range members {
		if f := visit(Step{Name: m.Name}, m, n.member(m.Name)); f != nil {
			return f.in(v, Step{Name: m.Name})
		}
	}
	return f
}

// Redact returns a change that was found by other means, without the values
// that the rules call sensitive.
func (internals) Redact(r *Rules, c Change) Change {
	n := r.top()
	if n.has(sensitive) || n.hasBeneath(sensitive) {
		c.Path = n.withoutSensitiveKeys(c.Path)
		c.Path, n = n.follow(c.Path)
	}
	if c.Sensitive = c.Sensitive || n.has(sensitive); c.Sensitive {
		c.From, c.To = nil, nil
	} else if n.hasBeneath(sensitive) {
		c.From, c.To = redact(c.From, n), redact(c.To, n)
	}
	return c
}

func redact(document json.RawMessage, n *node) json.RawMessage {
	w := newWalker()
	defer w.release()
	v, _ := value.Parse(document) // what cannot be read is dropped
	if out, _, f := w.render(v, n); f == nil {
		return out
	}
	return nil
}

// withoutSensitiveKeys drops the keys of items that hold something sensitive.
func (n *node) withoutSensitiveKeys(p Path) Path {
	p = slices.Clone(p)
	for i, step := range p {
		if !step.Item {
			n = n.member(step.Name)
		} else if n = n.items(); n.has(sensitive) || n.hasBeneath(sensitive) {
			p[i].Key = ""
		}
	}
	return p
}

// CreateOnlyPaths returns the paths in any of the values that a [CreateOnly]
// rule matches, in order. An update must keep them as they are live.
func (r *Rules) CreateOnlyPaths(values ...any) ([]Path, error) {
	return r.pathsWith(createOnly, values...)
}

// pathsWith returns the outermost paths in any of the values that have a trait, in order.
func (r *Rules) pathsWith(t trait, values ...any) ([]Path, error) {
	w := newWalker()
	defer w.release()
	var (
		found []Path
		visit func(v value.Value, n *node) *fault
	)
	visit = func(v value.Value, n *node) *fault {
		if n.has(t) && v.Kind() != value.Null {
			found = append(found, slices.Clone(w.path))
		}
		if n.has(skipped|t) || !n.hasBeneath(t) {
			return nil
		}
		if f := w.enter(); f != nil {
			return f
		}
		defer func() { w.depth-- }()
		return w.each(v, n, func(step Step, m value.Member, child *node) *fault {
			if step.Item {
				step.Key = w.label(m.Value, n)
			}
			w.path = append(w.path, step)
			defer w.pop()
			return visit(m.Value, child)
		})
	}
	for _, v := range values {
		if f := visit(value.Of(v), r.top()); f != nil {
			return nil, r.explain(f)
		}
	}
	slices.SortFunc(found, comparePaths)
	return slices.CompactFunc(found, slices.Equal), nil
}

func (w *walker) pop() { w.path = w.path[:len(w.path)-1] }
