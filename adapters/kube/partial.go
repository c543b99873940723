package kube

import (
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconplan/reconplan/observe"
)

// A PartialObjectMetadata tells whose an object is, which is enough to prune it. It says nothing of the rest.

// partialKind is what a PartialObjectMetadata calls itself until its reader gives it the object's kind.
const partialKind = "PartialObjectMetadata.meta.k8s.io"

var errNoKind = errors.New("a PartialObjectMetadata needs the apiVersion and the kind of the object that it stands for")

func isPartial(obj Object) bool {
	_, partial := obj.(*metav1.PartialObjectMetadata)
	return partial
}

// checkComparable fails a plan that would compare a whole manifest with the metadata of its live object, and so
// find all the rest missing.
func checkComparable(in *observe.Instance, desired, live Object) error {
	if !isPartial(live) || isPartial(desired) {
		return nil
	}
	return &observe.Error{Key: in.Key, ID: in.ID, Err: fmt.Errorf(
		"%w: it is desired, and was listed as a PartialObjectMetadata; list the whole object", ErrInvalidObject)}
}
