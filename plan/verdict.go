package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// A Verdict says how an instance has diverged from its resource.
type Verdict struct {
	Impact diff.Impact // the highest among the findings

	// Findings has that of the digest and the field diff first, with no Check,
	// and then those of the checks, in order.
	Findings []Finding
}

// String returns the findings as one sentence.
func (v Verdict) String() string {
	parts := make([]string, 0, 4)
	for _, f := range v.Findings {
		switch {
		case f.Message != "" && len(f.Changes) > 0:
			parts = append(parts, f.Message+" ("+summarize(f.Changes)+")")
		case f.Message != "" || f.Impact > diff.None || f.Warning == "":
			parts = append(parts, cmp.Or(f.Message, summarize(f.Changes), f.Check))
		}
	}
	return strings.Join(parts, "; ")
}

// summarize names the few changes that cost the most.
func summarize(changes diff.Changes) string {
	const shown = 3
	if len(changes) == 1 {
		return changes[0].String()
	}
	costliest := slices.SortedStableFunc(slices.Values(changes), func(x, y diff.Change) int { return cmp.Compare(y.Impact, x.Impact) })
	var parts []string
	for _, c := range costliest[:min(len(costliest), shown)] {
		parts = append(parts, c.String())
	}
	if more := len(changes) - shown; more > 0 {
		parts = append(parts, fmt.Sprintf("%d more", more))
	}
	return strings.Join(parts, "; ")
}

// Changes returns the field changes of all findings.
func (v Verdict) Changes() (changes diff.Changes) {
	for _, f := range v.Findings {
		changes = append(changes, f.Changes...)
	}
	return changes
}

// Compare judges one instance against one resource, as a plan would, but for
// what its dependencies add. If checks fail, the error joins their errors and
// the Verdict still has what the others found.
func (p *Planner) Compare(resource desired.Resource, instance observe.Instance) (Verdict, error) {
	instance.Value, instance.Applied = catalog.Known(instance.Value, instance.Applied)
	v, err := facts.Compare(p.set().Of(resource.Key.Kind), &resource, &instance)
	return Verdict{v.Impact, appendFindings(nil, &facts.Verdict{Verdict: v})}, cmp.Or(err, v.Err)
}

// verdictOf puts a verdict in words.
func verdictOf(v *facts.Verdict) Verdict {
	return Verdict{v.Impact, appendFindings(make([]Finding, 0, 2), v)}
}

func appendFindings(all []Finding, v *facts.Verdict) []Finding {
	for _, f := range v.Findings {
		if f.Check == "" {
			f.Message = describeUnseen(f.Changes, f.Impact, v.Unread)
		}
		all = append(all, Finding(f))
	}
	for _, c := range v.Contents {
		all = append(all, Finding{Impact: c.Impact, Message: "the content of " + c.Of.Key.String() + " has changed"})
	}
	return all
}

// describeUnseen says what has changed, or may have, beside the changes that a comparison found.
func describeUnseen(changes diff.Changes, impact diff.Impact, unread []diff.Path) string {
	switch list, visible := joinPaths(unread), changes.Impact() > diff.Deferred; {
	case visible && list != "":
		return list + " may have changed too"
	case visible && impact >= diff.Replace && impact > changes.Impact():
		return "a field that takes a replacement may have been added or removed"
	case visible || impact <= changes.Impact():
		return ""
	case list != "":
		return "the desired value has changed, perhaps at " + list
	}
	return "the desired value has changed"
}

func joinPaths(paths []diff.Path) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = cmp.Or(path.String(), "the whole value")
	}
	return strings.Join(names, ", ")
}

// failureOf says why an instance could not be fully judged.
func failureOf(v *facts.Verdict) string {
	if v.NoDigest {
		return "its digest: " + v.Err.Error()
	}
	return v.Err.Error()
}
