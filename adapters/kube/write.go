package kube

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconplan/reconplan/adapters/kube/internal/dryrun"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/plan"
)

// Manifest returns what to apply for an operation, with force and as [Config.FieldManager]: a copy of its
// value with the record and the other marks, with create-only paths as they are live, and without what the
// server maintains. It has no preconditions.
func (a *Adapter) Manifest(op plan.Operation) (*unstructured.Unstructured, error) {
	obj, _ := op.Value.(Object)
	if obj == nil {
		return nil, invalid(op.Key, fmt.Errorf("its value is a %T", op.Value))
	}
	req := dryrun.Request{Catalog: a.catalog, Ignore: patternsOf(op.KeepPaths)}
	var err error
	if req.Desired, err = a.stated(obj, nil); err != nil {
		return nil, err
	}
	if len(op.KeepPaths) > 0 {
		if req.Live, err = a.content(observed(op), nil); err != nil {
			return nil, err
		}
	}
	content, err := dryrun.KeepLive(req)
	if err != nil {
		return nil, invalid(op.Key, errors.Unwrap(err))
	}
	if t := a.catalog.Lookup(object.GVK(content)); t != nil && t.SeparateStatus {
		delete(content, "status")
	}
	metadata := object.Child(content, "metadata")
	if metadata == nil {
		return nil, invalid(op.Key, errors.New("it has no metadata"))
	}
	for _, field := range serverMetadata {
		delete(metadata, field)
	}
	if err := a.mark(metadata, obj, op.Record); err != nil {
		return nil, invalid(op.Key, err)
	}
	return &unstructured.Unstructured{Object: content}, nil
}

func observed(op plan.Operation) Object {
	if op.Observed == nil {
		return nil
	}
	live, _ := op.Observed.Value.(Object)
	return live
}
