package kube

// This file has what the judge makes of field ownership.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/dryrun"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

// ClientSideApply is the field manager of kubectl apply. In [Config.FormerManagers] it also stands for whoever wrote
// the last-applied annotation in another way, as kubectl create --save-config does.
const ClientSideApply = dryrun.ClientSideApply

var recordPath = object.Fields("metadata", "annotations", RecordAnnotation)

// rewrite asks for an apply that changes no value, but who owns what or in which version. Later removals depend on it.
func (h *hearing) rewrite(f plan.Finding, result dryrun.Result) plan.Finding {
	switch {
	case f.Impact > diff.None || len(f.Changes) > 0 || h.overlooked:
		// An apply would make those changes too, so the ownership waits for one that is meant to.
	case result.Transfer != "":
		f.Rewrite, f.Message = true, result.Transfer
	case result.MovesOwnership && (!h.written || !dryrun.Applied(h.request, recordPath)):
		// Once this very manifest has been applied, another apply would move nothing more.
		f.Rewrite, f.Message = true, "the ownership of its fields is out of date"
	}
	return f
}

// atRest judges a written manifest again, as the server took it. What differs only in the first finding is the
// work of admission, which would do the same to a new object.
func (h *hearing) atRest(first plan.Finding) (_ plan.Finding, err error) {
	if h.request.Desired, err = dryrun.Admitted(h.request); err != nil {
		return plan.Finding{}, err
	}
	f, err := h.predict()
	if err != nil {
		return plan.Finding{}, err
	}
	// A field that another manager's leftover fills in passes for admitted too, and must not hide that leftover.
	f.Warning = cmp.Or(f.Warning, first.Warning)
	var rewritten []string
	for _, c := range absentFrom(f.Changes, first.Changes) {
		// A digest leaves out deferred changes, and so does not show that they have been written.
		if c.Impact == diff.Deferred {
			f.Changes, f.Rewrite = append(f.Changes, c), false
		} else {
			rewritten = append(rewritten, c.Path.String())
		}
	}
	if len(rewritten) > 0 {
		f = warn(f, "differs from its manifest where the server rewrote or dropped what was applied: "+dryrun.List(rewritten))
	}
	return f, nil
}

// keepsClaims warns that the replacement of a StatefulSet does not reach the claims that it has made.
func (h *hearing) keepsClaims(f plan.Finding) plan.Finding {
	if f.Changes.Impact() == diff.Replace {
		if names := builtin.OutdatedClaims(h.request.Live, h.request.Desired); len(names) > 0 {
			return warn(f, "gets a new claim template for "+strings.Join(names, ", ")+", but existing claims keep their size and class; edit those claims yourself")
		}
	}
	return f
}

// guardCreateOnlyText holds the removal of a Secret's key that a rule makes create-only as stringData. An update
// keeps only the paths that are stated or live, and this one is neither.
func (h *hearing) guardCreateOnlyText(f plan.Finding) (plan.Finding, error) {
	for _, c := range f.Changes {
		if h.exact == nil || len(c.Path) != 2 || c.Path[0].Name != "data" || object.GVK(h.request.Live).GroupKind().String() != secretKind {
			continue
		}
		key := c.Path[1].Name
		kept, err := h.rules.CreateOnlyPaths(object.Map{"stringData": object.Map{key: ""}})
		if err != nil {
			return plan.Finding{}, err
		}
		if len(kept) > 0 && object.Get(h.request.Desired, "data", key) == nil {
			f.Impact, f.Message = diff.Forbidden, c.Path.String()+" would be removed, though it is create-only as stringData"
			f.Remedy = "make " + c.Path.String() + " create-only too"
		}
	}
	return f, nil
}

// keptPatterns selects the paths that an update leaves as they are live. A Secret keeps its stringData as data.
func keptPatterns(paths []diff.Path, manifest object.Map) object.Patterns {
	patterns := patternsOf(paths)
	if object.GVK(manifest).GroupKind().String() == secretKind {
		for key := range object.Child(manifest, "stringData") {
			if slices.ContainsFunc(patterns, func(p object.Pattern) bool { return p.Covers(object.Fields("stringData", key)) }) {
				patterns = append(patterns, object.Pattern{"data", key})
			}
		}
	}
	return patterns
}

func warn(f plan.Finding, warnings ...string) plan.Finding {
	for _, warning := range warnings {
		if f.Warning != "" {
			f.Warning += "; and "
		}
		f.Warning += warning
	}
	return f
}
