package dryrun

import (
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

func isSecret(obj object.Map) bool {
	gvk := object.GVK(obj)
	return gvk.Group == "" && gvk.Kind == "Secret"
}

// public is all that may be shown of a Secret. Annotations are not: tools copy whole manifests into them.
var public = object.Patterns{{"type"}, {"immutable"}, {"metadata", "labels"}, {"metadata", "finalizers"}, {"metadata", "ownerReferences"}}

func conceal(changes []Change) {
	for i := range changes {
		if c := &changes[i]; !public.Covers(c.Path) {
			c.Old, c.New, c.Sensitive = nil, nil, true
		}
	}
}

func (s *simulation) fail(cause, err error) error { return s.req.fail(cause, s.redact(err)) }

// redact rewords an error of a library, which may quote values and lists its findings in any order.
func (s *simulation) redact(err error) error {
	var mismatches typed.ValidationErrors
	secret := isSecret(s.req.Desired)
	if !errors.As(err, &mismatches) {
		if secret {
			return errors.New("a value is malformed; those under data must be base64")
		}
		return err
	}
	findings := make([]string, len(mismatches))
	for i, mismatch := range mismatches {
		// What follows ", got" is the value, in Go syntax.
		problem, _, _ := strings.Cut(mismatch.ErrorMessage, ", got")
		if secret && !strings.HasPrefix(problem, "expected ") {
			problem = "does not fit the schema"
		}
		findings[i] = strings.TrimPrefix(mismatch.Path, ".") + ": " + problem
	}
	slices.Sort(findings)
	return errors.New(strings.Join(findings, "; "))
}
