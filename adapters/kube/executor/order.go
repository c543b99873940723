package executor

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/internal/dryrun"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// noteOrder stores on the result of an apply, if admission has reordered one of the manifest's lists, that this order
// is no drift. It updates the result.
func (e *Executor) noteOrder(ctx context.Context, manifest, result *unstructured.Unstructured) error {
	note := dryrun.OrderNote(dryrun.Request{Desired: manifest.Object, Live: result.Object, Manager: e.adapter.Config().FieldManager})
	if note == object.String(result.Object, "metadata", "annotations", dryrun.OrderAnnotation) {
		return nil
	}
	annotations := object.Map{dryrun.OrderAnnotation: nil}
	if note != "" {
		annotations[dryrun.OrderAnnotation] = note
	}
	// It needs no version, as it holds only for the order that it describes.
	patch, err := json.Marshal(object.Map{"metadata": object.Map{"uid": result.GetUID(), "annotations": annotations}})
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(e.client.Patch(ctx, result, client.RawPatch(types.MergePatchType, patch), e.fieldOwner()))
}
