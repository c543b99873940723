//go:build e2e

package histories

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

const (
	manager    = "planner"
	ownerLabel = "owner.reconplan/" + manager
	// other is the name of another manager, and of each field that it adds.
	other = "other"
)

// A world is one owner's objects, all of which have the owner's name.
type world struct {
	*server
	ctx              context.Context
	owner, namespace string

	former   []string
	rules    []diff.Rule
	noSchema bool
	moreCRDs []kube.Object
	// staleDefaults are fields that the server may have derived from another writer's manifest.
	staleDefaults []string
	// kinds are listed for pruning.
	kinds []kube.Object
	// writesLeft, if it is positive, counts down to a write that is never sent.
	writesLeft int
}

var errCrash = errors.New("the process has ended")

func (w *world) crashes() bool {
	w.writesLeft--
	return w.writesLeft == 0
}

// interruptible is the executor's client.
type interruptible struct{ *world }

func (c interruptible) Apply(ctx context.Context, obj runtime.ApplyConfiguration, options ...client.ApplyOption) error {
	if c.crashes() {
		return errCrash
	}
	return c.Client.Apply(ctx, obj, options...)
}

func (c interruptible) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	if c.crashes() {
		return errCrash
	}
	return c.Client.Patch(ctx, obj, patch, options...)
}

// place gives a manifest the world's name and namespace.
func (w *world) place(obj *unstructured.Unstructured) *unstructured.Unstructured {
	if obj.GetName() == "" {
		obj.SetName(w.owner)
	}
	if namespaced, _ := w.IsObjectNamespaced(obj); namespaced {
		obj.SetNamespace(w.namespace)
	}
	return obj
}

// plan remembers nothing of earlier passes, as after a restart. It approves all that asks for that.
func (w *world) plan(manifests ...*unstructured.Unstructured) (*plan.Plan, *executor.Executor) {
	config := kube.Config{FieldManager: manager, FormerManagers: w.former, ServerMinor: w.minor}
	if !w.noSchema {
		config.CRDs = slices.Concat(w.crds, w.moreCRDs)
	}
	adapter := must(kube.New(config))
	e := executor.New(interruptible{w}, adapter)
	var objects []kube.Object
	var kinds []plan.Kind
	for _, m := range manifests {
		if objects = append(objects, m); w.rules != nil {
			kinds = append(kinds, adapter.Kind(m.GroupVersionKind().GroupKind().String(), w.rules...))
		}
	}
	spec := must(adapter.Spec(must(adapter.Resources(objects...))...))
	snapshot := must(adapter.Snapshot(must(e.List(w.ctx, executor.Query{Owner: kube.Owner{Name: w.owner}, Namespace: w.namespace, Kinds: w.kinds, Spec: spec}))))
	planner, options := must(adapter.Planner(kinds...)), plan.Options{Owner: w.owner, Adopt: true, Prune: true, AllowEmpty: true}
	p := must(planner.Build(spec, snapshot, options))
	for _, hold := range p.Held() {
		if hold.Approval != "" {
			options.Approve = append(options.Approve, hold.Approval)
		}
	}
	if len(options.Approve) > 0 {
		p = must(planner.Build(spec, snapshot, options))
	}
	return p, e
}

// converge returns the first plan that has no work. That must be the second, but for one more after a replacement.
func (w *world) converge(manifests ...*unstructured.Unstructured) (*plan.Plan, error) {
	for passes := 1; ; passes-- {
		p, e := w.plan(manifests...)
		if p.Status() != plan.HasWork {
			return p, nil
		}
		if passes == 0 {
			return p, fmt.Errorf("there is still work after a pass:\n%v", p)
		}
		result := p.Run(w.ctx, e.Do)
		if result.Err != nil {
			return p, fmt.Errorf("%w\n%v", result.Err, p)
		}
		if len(result.Pending) > 0 && w.ctx.Err() == nil {
			passes++
		}
	}
}

func (w *world) live(like *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(like.GroupVersionKind())
	return obj, w.Get(w.ctx, client.ObjectKeyFromObject(like), obj)
}

// unlikeFresh returns how a live object differs from what a plain create of its manifest makes, or "".
func (w *world) unlikeFresh(manifest *unstructured.Unstructured) string {
	fresh := manifest.DeepCopy()
	if fresh.GetNamespace() == "" {
		fresh.SetName(fresh.GetName() + freshSuffix)
	} else {
		fresh.SetNamespace(w.namespace + freshSuffix)
	}
	labels := map[string]string{ownerLabel: w.owner} // or a Job would be given those of its template
	maps.Copy(labels, fresh.GetLabels())
	fresh.SetLabels(labels)
	must(fresh, w.Create(w.ctx, fresh, client.DryRunAll))
	stated := string(must(json.Marshal(manifest)))
	exempt := slices.Concat(incidental, slices.DeleteFunc(slices.Clone(w.staleDefaults), func(name string) bool { return strings.Contains(stated, name) }))
	live, err := w.live(manifest)
	if err != nil {
		return err.Error()
	}
	return cmp.Diff(essence(fresh, exempt), essence(live, exempt))
}

// essence leaves out what the server maintains or allocates, the record, and what another manager has added.
func essence(obj *unstructured.Unstructured, exempt []string) object.Map {
	metadata := object.Child(obj.Object, "metadata")
	maps.DeleteFunc(metadata, func(name string, _ any) bool { return name != "labels" && name != "annotations" })
	delete(obj.Object, "status")
	if spec := object.Child(obj.Object, "spec"); spec["clusterIP"] != corev1.ClusterIPNone {
		delete(spec, "clusterIP")
	}
	var walk func(value any)
	walk = func(value any) {
		maps.DeleteFunc(object.Child(value), func(name string, child any) bool {
			had := len(object.Child(child))
			walk(child)
			return slices.Contains(exempt, name) || had > 0 && len(object.Child(child)) == 0
		})
		for _, item := range object.List(value) {
			walk(item)
		}
	}
	walk(obj.Object)
	return obj.Object
}

var incidental = []string{
	other, kube.RecordAnnotation, kube.ObjectAnnotation, "reconplan/order", "clusterIPs", "nodePort", "healthCheckNodePort", "creationTimestamp",
	"controller-uid", "batch.kubernetes.io/controller-uid", "job-name", "batch.kubernetes.io/job-name",
	"deprecated.daemonset.template.generation", corev1.LastAppliedConfigAnnotation,
}

// applyAs is a plain, forced server-side apply.
func (w *world) applyAs(name string, obj *unstructured.Unstructured) error {
	return w.Apply(w.ctx, client.ApplyConfigurationFromUnstructured(obj.DeepCopy()), client.FieldOwner(name), client.ForceOwnership)
}

func (w *world) patchAs(name string, obj *unstructured.Unstructured, patch object.Map) error {
	return w.Patch(w.ctx, obj.DeepCopy(), client.RawPatch(types.MergePatchType, must(json.Marshal(patch))), client.FieldOwner(name))
}

// applyClientSide sends what kubectl apply does, by way of the same libraries.
func (w *world) applyClientSide(manifest *unstructured.Unstructured) error {
	obj, owner := manifest.DeepCopy(), client.FieldOwner(kube.ClientSideApply)
	annotations := map[string]string{corev1.LastAppliedConfigAnnotation: string(must(json.Marshal(manifest)))}
	maps.Copy(annotations, obj.GetAnnotations())
	obj.SetAnnotations(annotations)
	live, err := w.live(obj)
	if apierrors.IsNotFound(err) {
		return w.Create(w.ctx, obj, owner)
	} else if err != nil {
		return err
	}
	last, next, current := []byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), must(json.Marshal(obj)), must(json.Marshal(live))
	var patch []byte
	patchType := types.StrategicMergePatchType
	if typed, notBuiltIn := w.Scheme().New(obj.GroupVersionKind()); notBuiltIn == nil {
		patch, err = strategicpatch.CreateThreeWayMergePatch(last, next, current, must(strategicpatch.NewPatchMetaFromStruct(typed)), true)
	} else {
		patchType = types.MergePatchType
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(last, next, current)
	}
	if err != nil {
		return err
	}
	return w.Patch(w.ctx, obj, client.RawPatch(patchType, patch), owner)
}

// notices returns the warnings and holds of a plan.
func notices(p *plan.Plan) string {
	var lines []string
	for _, warning := range p.Warnings() {
		lines = append(lines, warning.String())
	}
	for _, hold := range p.Held() {
		lines = append(lines, hold.String()+" ("+hold.Remedy+")")
	}
	return strings.Join(lines, "\n")
}
