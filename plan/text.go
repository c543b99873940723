package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/text"
	"github.com/reconplan/reconplan/plan/internal/cause"
)

// String returns the plan for people: an aligned line for each operation, hold
// and warning. Its layout and sentences may change between releases.
func (p *Plan) String() string {
	var rows [][]string
	for i := range int32(p.Len()) {
		op, after := p.outline(i, nil), ""
		if len(op.After) > 0 {
			after = "after " + joinIDs(op.After) + " "
		}
		message := op.Reason.Message
		if op.Until == UntilGone {
			message = "until gone"
		} else if len(op.Unknown) > 0 && !slices.ContainsFunc(op.Reason.Changes, func(c diff.Change) bool { return c.Unknown }) {
			message += "; known after apply: " + joinPaths(op.Unknown)
		}
		rows = append(rows, []string{strconv.Itoa(op.ID), op.Action.String(), p.name(i, &op) + op.detail(), after, message})
	}
	for _, h := range p.holds() {
		message := h.Code.String() + ": " + h.sentence()
		if h.Remedy != "" && h.Cause == nil {
			message += " (" + h.Remedy + ")"
		}
		rows = append(rows, []string{"-", "held", h.Target.String(), "", message})
	}

	var b strings.Builder
	writeAligned(&b, rows)
	if len(rows) == 0 {
		b.WriteString("nothing to do\n")
	}
	for _, w := range p.warnings {
		b.WriteString("warning: " + w.String() + "\n")
	}
	return b.String()
}

func writeAligned(b *strings.Builder, rows [][]string) {
	const widest = 48 // one long cell does not push all the others aside
	var widths [5]int
	for _, row := range rows {
		for i, cell := range row {
			if n := utf8.RuneCountInString(cell); n <= widest {
				widths[i] = max(widths[i], n)
			}
		}
	}
	for _, row := range rows {
		line := ""
		for i, cell := range row[:len(row)-1] {
			if widths[i] > 0 || cell != "" {
				line += cell + strings.Repeat(" ", max(widths[i]-utf8.RuneCountInString(cell), 0)+2)
			}
		}
		b.WriteString(strings.TrimRight(line+text.Line(row[len(row)-1]), " ") + "\n")
	}
}

func joinIDs(ids []int) string {
	var b []byte
	for _, id := range ids {
		b = append(strconv.AppendInt(b, int64(id), 10), ',')
	}
	return strings.TrimSuffix(string(b), ",")
}

// name returns the target of operation i, with the instance's id if another
// instance was observed in its place.
func (p *Plan) name(i int32, op *Operation) string {
	in := p.graph.Step(i).On
	if in == nil {
		return ""
	}
	if id := in.Seen.ID; id != "" {
		for range in.Neighbours() {
			return op.Target.String() + "#" + text.Word(id, "")
		}
	}
	return op.Target.String()
}

// label returns operation i in a few stable words.
func (p *Plan) label(i int32, op *Operation) string {
	label := strings.TrimSpace(op.Action.String()+" "+p.name(i, op)) + op.detail()
	if op.Action == Await {
		label += " " + op.Until.String()
	}
	return label
}

// Compact returns the plan for tests, in a form that is stable between
// releases: a line for each operation and hold, with codes and no sentences.
//
//	1 create container/db: missing
//	2 await container/db ready after 1: needed
//	held volume/data: needs-approval
//	held container/app: blocked by volume/data
func (p *Plan) Compact() string {
	var b strings.Builder
	for i := range int32(p.Len()) {
		op := p.outline(i, nil)
		fmt.Fprintf(&b, "%d %s", op.ID, p.label(i, &op))
		if len(op.After) > 0 {
			b.WriteString(" after " + joinIDs(op.After))
		}
		if op.Action != Join {
			b.WriteString(": " + op.Reason.Code.String())
		}
		b.WriteByte('\n')
	}
	for _, h := range p.held {
		fmt.Fprintf(&b, "held %v: %v", h.Target, h.Code)
		if h.Cause != nil {
			b.WriteString(" by " + h.Cause.Target.String())
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// Summary returns one line, such as "2 to create, 1 to replace, 1 held".
func (p *Plan) Summary() string {
	var (
		outcomes [OutcomeReplace + 1]int
		counts   [Join + 1]int
		parts    []string
	)
	for _, e := range p.effects {
		if !e.held {
			outcomes[e.outcome]++
		}
	}
	for i := range int32(p.Len()) {
		if s := p.graph.Step(i); s.Reason == cause.StaleRecord {
			counts[Stamp]++
		} else {
			counts[actions[s.Action].action]++
		}
	}
	count := func(n int, what string) {
		if n > 0 {
			parts = append(parts, strconv.Itoa(n)+" "+what)
		}
	}
	for _, o := range []Outcome{OutcomeCreate, OutcomeUpdate, OutcomeRestart, OutcomeReplace, OutcomeDelete} {
		count(outcomes[o], "to "+o.String())
	}
	for _, a := range []Action{Stamp, Forget, Run} {
		count(counts[a], "to "+a.String())
	}
	if len(parts) == 0 && p.status == HasWork {
		count(p.Len()-counts[Join], "operations")
	} else if p.status == Waiting {
		count(counts[Await], "to await")
	}
	if count(len(p.held), "held"); len(parts) == 0 {
		return "nothing to do"
	}
	return strings.Join(parts, ", ")
}
