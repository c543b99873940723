package plantest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

// Check plans the case, compares the plan with Want and Order, and returns it.
func Check(t testing.TB, c Case) *plan.Plan {
	t.Helper()
	p, err := c.Plan()
	if err != nil {
		t.Fatalf("plantest: %v", err)
		return new(plan.Plan)
	}
	got := lines(p.Compact())
	if c.Want != "" || len(c.Order) == 0 {
		if d := gocmp.Diff(lines(c.Want), got); d != "" {
			t.Errorf("plantest: wrong plan (-want +got):\n%s\nThe plan is:\n%s", d, p.Compact())
		}
	}
	g := newOrdering(&c, p, got)
	for _, assertion := range c.Order {
		if err := g.assert(assertion); err != nil {
			t.Errorf("plantest: %q: %v\nThe plan is:\n%s", assertion, err, p.Compact())
		}
	}
	return p
}

func lines(text string) (found []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			found = append(found, line)
		}
	}
	return found
}

// An ordering is a plan's operations by index, and what each comes after.
type ordering struct {
	names []string
	keys  []desired.Key
	after [][]int
	known map[string]bool // the keys of the case
}

func newOrdering(c *Case, p *plan.Plan, compact []string) ordering {
	g := ordering{known: map[string]bool{}}
	for op := range p.Operations() {
		_, name, _ := strings.Cut(compact[op.ID-1], " ")
		g.names, g.keys, g.after = append(g.names, name), append(g.keys, op.Key), append(g.after, op.After)
		g.known[op.Key.String()] = true
	}
	for _, r := range slices.Concat(c.Previous, c.Desired) {
		g.known[r.Key.String()] = true
	}
	for _, in := range c.Observed {
		g.known[in.Key.String()] = true
	}
	return g
}

func (g ordering) assert(assertion string) error {
	if name, ok := strings.CutPrefix(assertion, "no "); ok {
		if strings.Contains(name, " < ") || strings.Contains(name, " | ") {
			return errors.New(`"no" takes one operation; write an assertion for each`)
		}
		found, err := g.find(name)
		if len(found) > 0 {
			return fmt.Errorf("there is %q", g.names[found[0]])
		}
		return err
	}
	ordered, parts := true, strings.Split(assertion, " < ")
	if len(parts) == 1 {
		ordered, parts = false, strings.Split(assertion, " | ")
	}
	var earlier []int
	for _, name := range parts {
		found, err := g.find(name)
		if len(found) == 0 {
			return cmp.Or(err, fmt.Errorf("there is no %q", name))
		}
		var faults []error
		for _, a := range earlier {
			for _, b := range found {
				faults = append(faults, g.compare(a, b, ordered))
			}
		}
		if err := errors.Join(faults...); err != nil {
			return err
		}
		earlier = append(earlier, found...)
	}
	return nil
}

func (g ordering) compare(a, b int, ordered bool) error {
	switch {
	case ordered && !g.precedes(a, b):
		return fmt.Errorf("%q does not wait for %q", g.names[b], g.names[a])
	case !ordered && (g.precedes(a, b) || g.precedes(b, a)):
		return fmt.Errorf("%q and %q are ordered", g.names[a], g.names[b])
	}
	return nil
}

// find returns the operations whose lines start with the words of name. A key
// stands for each of its replicas and instances; a kind, a scope or "kind/scope"
// for each key that has it.
func (g ordering) find(name string) (found []int, _ error) {
	name = strings.TrimSpace(name)
	action, target, _ := strings.Cut(name, " ")
	if known := actions(); !slices.Contains(known, action) {
		return nil, fmt.Errorf("%q is no action: want one of %s", action, strings.Join(known, ", "))
	}
	isKey := g.known[target[:strings.IndexAny(target+" ", endOfWord)]]
	for i, line := range g.names {
		key := g.keys[i]
		under := func(alias string) bool {
			return alias != "" && startsWith(strings.Replace(line, " "+key.String(), " "+alias, 1), name)
		}
		if startsWith(line, name) || !isKey && (under(key.Kind) || under(key.Scope) || under(key.Kind+"/"+key.Scope)) {
			found = append(found, i)
		}
	}
	return found, nil
}

const endOfWord = " :[#"

func startsWith(line, words string) bool {
	rest, ok := strings.CutPrefix(line, words)
	return ok && (rest == "" || strings.ContainsAny(rest[:1], endOfWord))
}

func actions() (names []string) {
	for action := plan.Create; action <= plan.Join; action++ {
		names = append(names, action.String())
	}
	return names
}

func (g ordering) precedes(a, b int) bool {
	reached := map[int]bool{b: true}
	for i := b; i > a; i-- { // an operation comes only after lower ones
		for _, id := range g.after[i] {
			reached[id-1] = reached[id-1] || reached[i]
		}
	}
	return a != b && reached[a]
}
