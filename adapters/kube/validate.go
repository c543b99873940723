package kube

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconplan/reconplan/adapters/kube/internal/dryrun"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

// Validate checks an object's kind and name, and that it fits the schema of its kind, as one with text in place of a
// number does not. It lets pass unknown custom kinds and fields, which the server may have, and is no full validation.
// The error wraps [ErrInvalidObject].
func (a *Adapter) Validate(obj Object) error {
	key, err := a.Key(obj)
	if err != nil {
		return err
	}
	stated, err := a.stated(obj, nil)
	if err != nil {
		return err
	}
	// The group of a custom kind has a dot.
	if kind := object.GVK(stated).GroupKind(); !strings.Contains(kind.Group, ".") {
		if _, known := a.catalog.Namespaced(kind); !known {
			return invalid(key, fmt.Errorf("%q has no kind %q", stated["apiVersion"], kind.Kind))
		}
	}
	if faults := a.nameFaults(key); len(faults) > 0 {
		return invalid(key, fmt.Errorf("its name: %s", faults[0]))
	}
	if faults := validation.IsDNS1123Label(key.Scope); key.Scope != "" && len(faults) > 0 {
		return invalid(key, fmt.Errorf("its namespace: %s", faults[0]))
	}
	blank := object.Map{"apiVersion": stated["apiVersion"], "kind": stated["kind"], "metadata": object.Map{"name": key.Name}}
	_, err = dryrun.Apply(dryrun.Request{Desired: stated, Live: blank, Manager: a.config.FieldManager, Catalog: a.catalog})
	if errors.Is(err, dryrun.ErrDesired) {
		return invalid(key, errors.Unwrap(err))
	}
	return nil
}

// ValidateStrictly is [Adapter.Validate], and also refuses a field or a version that the adapter's schemas lack. It
// still lets pass a custom kind without a CRD. A server that is newer than this module may have more fields; the
// Validator of package executor asks the server.
func (a *Adapter) ValidateStrictly(obj Object) error {
	if err := a.Validate(obj); err != nil {
		return err
	}
	key, _ := a.Key(obj) // Validate has checked that
	manifest, err := a.Manifest(plan.Operation{Target: plan.Target{Key: key}, Value: obj})
	if err != nil {
		return err
	}
	gvk := manifest.GroupVersionKind()
	if served, known := a.catalog.Versions(gvk.GroupKind()); known && !slices.Contains(served, gvk.Version) {
		return invalid(key, dryrun.Unserved(gvk, served))
	}
	if t := a.catalog.Lookup(gvk); t != nil {
		if err := dryrun.Undeclared(t.Shape, manifest.Object); err != nil {
			return invalid(key, err)
		}
	}
	return nil
}

// nameFaults asks for a DNS subdomain where all of a group's kinds do. Others allow more, as roles do.
func (a *Adapter) nameFaults(key desired.Key) []string {
	kind := schema.ParseGroupKind(key.Kind)
	_, isCustom := a.catalog.Definition(kind)
	if isCustom || slices.Contains([]string{"", "apps", "autoscaling", "batch"}, kind.Group) && kind.Kind != "Event" {
		return validation.IsDNS1123Subdomain(key.Name)
	}
	return content.IsPathSegmentName(key.Name)
}
