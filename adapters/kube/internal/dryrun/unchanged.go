package dryrun

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// provablyUnchanged walks the manifest, the live object and the manager's fieldsV1 together. An apply
// changes nothing if every stated value is live and the manager's, in the stated order, and all that the
// manager owns is still stated. False means only that there is no such proof.
func provablyUnchanged(req Request, t *rule.Type) bool {
	entries := req.entries()
	version := object.String(req.Desired, "apiVersion")
	if len(entries) == 0 || object.String(req.Live, "apiVersion") != version {
		return false
	}
	if req.Desired["aggregationRule"] != nil && len(object.List(req.Desired, "rules")) > 0 { // The writer leaves those out.
		return false
	}
	var owned object.Map
	for _, entry := range entries {
		if isOurs(entry, req.Manager) {
			if owned = fieldsOf(entry); owned == nil || object.String(entry, "apiVersion") != version {
				return false
			}
		} else if req.isFormer(entry) {
			return false
		}
	}
	p := proof{ignore: req.Ignore, separateStatus: t.SeparateStatus}
	p.path, p.key = p.pathSpace[:0], p.keySpace[:0]
	return p.fields(t.Shape, req.Desired, req.Live, owned, false)
}

type proof struct {
	ignore         object.Patterns
	separateStatus bool
	// path is where the walk is, and key is where keys of fieldsV1 are spelled for look-up.
	path      object.Path
	key       []byte
	pathSpace [12]object.Step
	keySpace  [96]byte
}

// value proves one value. Inside an atomic value the live one may have nothing more than defaults.
func (p *proof) value(n *shape.Node, desired, live any, owned object.Map, atomic bool) bool {
	if n == nil || len(p.path) > object.MaxDepth {
		return false
	}
	if owned == nil && !atomic && !isEmpty(desired) && !mergesParts(n, desired) && !isIdentity(p.path) {
		return false
	}
	switch d := desired.(type) {
	case object.Map:
		l, ok := live.(object.Map)
		return ok && d != nil && n.Fields != nil && p.fields(n, d, l, owned, atomic || !n.MergesFields)
	case []any:
		l, ok := live.([]any)
		if ok = ok && d != nil; ok && n.MergesItems && !atomic {
			return p.members(n, d, l, owned)
		}
		return ok && p.items(n, d, l)
	}
	return object.Equal(desired, live) || n.Quantity && spelledAs(desired, live, false)
}

// spelledAs reports whether the server would store the desired quantity as the live one.
func spelledAs(desired, live any, round bool) bool {
	quantity, ok := shape.ParseQuantity(desired)
	if round {
		quantity.RoundUp(resource.Milli)
	}
	return ok && quantity.String() == live
}

func (p *proof) fields(n *shape.Node, desired, live, owned object.Map, atomic bool) bool {
	stillOwned := 0
	for name, d := range desired {
		p.key = append(append(p.key[:0], "f:"...), name...)
		below, isOwned := owned[string(p.key)].(object.Map)
		if isOwned {
			stillOwned++
		}
		p.enter(object.Step{Field: name})
		l, isLive := live[name]
		if !p.leave(p.notOurs() || p.field(n, name, d, l, isLive, below, atomic)) {
			return false
		}
	}
	if atomic {
		return p.onlyDefaults(n, desired, live)
	}
	return stillOwned == ownedCount(owned) || p.dropsNothing(desired, live, owned)
}

func (p *proof) field(n *shape.Node, name string, desired, live any, isLive bool, owned object.Map, atomic bool) bool {
	field := n.Fields[name]
	switch {
	case n.RoundsQuantities:
		return isLive && (owned != nil || atomic) && (object.Equal(desired, live) || spelledAs(desired, live, true))
	case field == nil:
		return isLive && p.value(n.Other, desired, live, owned, atomic)
	case desired == nil && field.DropsNull, field.DropsZero && isZero(desired):
		if live == nil || desired == nil && owned == nil && !atomic {
			return true
		}
		if field.Default != nil && (owned != nil || atomic) && ownedCount(owned) == 0 && object.Equal(field.Default, live) {
			return true
		}
		// Null is merged as an empty object is, unless there is nothing live for it to leave alone.
		if l, ok := live.(object.Map); ok && desired == nil && field.MergesFields && !atomic && (len(l) > 0 || field.DropsZero) {
			return p.fields(field.Node, nil, l, owned, false)
		}
	}
	return isLive && p.value(field.Node, desired, live, owned, atomic)
}

// onlyDefaults proves that the server would put back each live field that an atomic value does not state.
func (p *proof) onlyDefaults(n *shape.Node, desired, live object.Map) bool {
	for name, l := range live {
		if _, stated := desired[name]; stated {
			continue
		}
		p.enter(object.Step{Field: name})
		if !p.leave(p.isDefault(n.Fields[name], l)) {
			return false
		}
	}
	return true
}

func (p *proof) isDefault(field *shape.Field, live any) bool {
	switch {
	case field == nil:
		return false
	case live == nil:
		return field.DropsNull
	case field.Default != nil:
		return object.Equal(field.Default, live)
	}
	fields, isObject := live.(object.Map)
	return field.DropsZero && (isZero(live) || isObject && p.onlyDefaults(field.Node, nil, fields))
}

// dropsNothing proves that whatever is owned and no longer stated is kept by the writer, or was never stored,
// as an empty string is not.
func (p *proof) dropsNothing(desired, live, owned object.Map) bool {
	for key, below := range owned {
		name, isField := strings.CutPrefix(key, "f:")
		if _, stated := desired[name]; key == "." || isField && stated {
			continue
		}
		if _, isLive := live[name]; isField && !isLive && len(desired) > 0 {
			continue
		}
		p.enter(object.Step{Field: name})
		children, _ := below.(object.Map)
		kept := p.notOurs() || len(p.path) <= keptParentDepth && ownedCount(children) > 0 && p.dropsNothing(nil, nil, children)
		if !p.leave(kept) || !isField {
			return false
		}
	}
	return true
}

// items proves an atomic list.
func (p *proof) items(n *shape.Node, desired, live []any) bool {
	if n.Item == nil || len(desired) != len(live) {
		return false
	}
	for i := range desired {
		p.enter(object.Step{IsItem: true, Index: i})
		if !p.leave(p.value(n.Item, desired[i], live[i], nil, true)) {
			return false
		}
	}
	return true
}

// members proves a keyed list or a set, between whose items others may have put theirs.
func (p *proof) members(n *shape.Node, desired, live []any, owned object.Map) bool {
	stillOwned, next := 0, 0
	for i, d := range desired {
		for next < len(live) && !n.SameItem(d, live[next]) {
			next++
		}
		if next == len(live) || !p.spellKey(n, d) {
			return false
		}
		below, isOwned := owned[string(p.key)].(object.Map)
		if isOwned {
			stillOwned++
		}
		p.enter(object.Step{IsItem: true, Index: i})
		if !p.leave(p.value(n.Item, d, live[next], below, false)) {
			return false
		}
		next++
	}
	// An owned list without owned items was applied as null, and is pruned whole.
	return stillOwned == ownedCount(owned) && (owned == nil || stillOwned > 0) && !repeatsKey(n, live)
}

// repeatsKey reports whether two items have one key, in which case an apply leaves only one of them.
func repeatsKey(n *shape.Node, list []any) bool {
	// Comparing all pairs allocates nothing, which is quicker for the short lists that are usual.
	const short = 16
	if len(list) > short {
		return len(indexItems(n, list)) < len(list)
	}
	for i := range list {
		for _, earlier := range list[:i] {
			if n.SameItem(list[i], earlier) {
				return true
			}
		}
	}
	return false
}

// spellKey writes into p.key the name that fieldsV1 has for a list item. A name that is spelled
// differently there is not found, which only ends the proof.
func (p *proof) spellKey(n *shape.Node, item any) bool {
	if len(n.Keys) == 0 {
		p.key = append(p.key[:0], "v:"...)
		return p.spell(item)
	}
	fields, _ := item.(object.Map)
	p.key = append(p.key[:0], "k:{"...)
	for _, name := range n.Keys {
		p.key = append(append(append(p.key, '"'), name...), `":`...)
		if !p.spell(n.KeyValue(fields, name)) {
			return false
		}
		p.key = append(p.key, ',')
	}
	p.key[len(p.key)-1] = '}'
	return true
}

func (p *proof) spell(scalar any) bool {
	if text, ok := scalar.(string); ok {
		p.key = append(append(append(p.key, '"'), text...), '"')
		return !strings.ContainsAny(text, `"\`)
	}
	n, ok := object.Int(scalar)
	p.key = strconv.AppendInt(p.key, n, 10)
	return ok
}

func (p *proof) enter(step object.Step) { p.path = append(p.path, step) }

// leave steps back out. What could not be proved is let pass if it is ignored.
func (p *proof) leave(proved bool) bool {
	proved = proved || p.ignore.Covers(p.path)
	p.path = p.path[:len(p.path)-1]
	return proved
}

// notOurs reports whether the walk is at a field that no apply can change.
func (p *proof) notOurs() bool {
	switch len(p.path) {
	case 1:
		return p.separateStatus && p.path[0].Field == "status"
	case 2:
		return p.path[0].Field == "metadata" && serverMetadata[p.path[1].Field]
	}
	return false
}

func ownedCount(owned object.Map) int {
	if _, self := owned["."]; self {
		return len(owned) - 1
	}
	return len(owned)
}

func isZero(value any) bool {
	n, isInt := object.Int(value)
	return isEmpty(value) || value == "" || value == false || isInt && n == 0
}
