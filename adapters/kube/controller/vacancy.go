package controller

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/internal/custom"
	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

// Deleting a Namespace or a CRD takes along all that lives in it. So a teardown
// deletes one only if the server shows that nothing of a stranger's does.

// approveWhatIsVacant lifts the holds of a teardown on such objects. If it may not look, they stay.
func (r *reconciler) approveWhatIsVacant(ctx context.Context, p *pass) (err error) {
	var tokens []plan.Approval
	for _, h := range p.plan.Held() {
		if h.Code != plan.HoldNeedsApproval || h.Key.Kind != namespaceKind && h.Key.Kind != definitionKind || !p.isSurelyOurs(h.Key) {
			continue
		}
		occupant, err := r.firstOccupant(ctx, p, h.Key)
		switch {
		case err != nil:
			p.occupants[h.Key] = "the objects inside cannot be listed: " + err.Error()
		case occupant != "":
			p.occupants[h.Key] = occupant + " is inside"
		default:
			tokens = append(tokens, h.Approval)
		}
	}
	p.plan, err = p.plan.Approved(tokens...)
	return err
}

const namespaceKind = "Namespace"

var definitionKind = custom.DefinitionKind.String()

func (p *pass) isSurelyOurs(key desired.Key) bool {
	for in := range p.snapshot.All() {
		if in.Key == key {
			return in.Doubt == ""
		}
	}
	return false
}

// firstOccupant names an object in a Namespace or of a CRD that the pass does not know, if there is one. The plan answers for the others.
func (r *reconciler) firstOccupant(ctx context.Context, p *pass, container desired.Key) (string, error) {
	if r.server == nil {
		return "", errors.New("there is no discovery without a manager")
	}
	lists, err := discovery.ServerPreferredResources(r.server)
	if err != nil {
		return "", err
	}
	looked := false
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list"}}, lists) {
		version, _ := schema.ParseGroupVersion(list.GroupVersion) // FilteredBy has read it
		for _, resource := range list.APIResources {
			var namespace string
			if container.Kind == namespaceKind && resource.Namespaced {
				namespace = container.Name
			} else if container.Kind != definitionKind || resource.Name+"."+version.Group != container.Name {
				continue
			}
			objects := &metav1.PartialObjectMetadataList{}
			objects.SetGroupVersionKind(version.WithKind(resource.Kind + "List"))
			if err := r.uncached.List(ctx, objects, client.InNamespace(namespace)); err != nil {
				return "", err
			}
			looked = true
			for i := range objects.Items {
				obj := &objects.Items[i]
				key := keyOf(kind{GroupVersionKind: version.WithKind(resource.Kind)}, obj)
				if p.live[key] == nil && (namespace == "" || !isByproduct(key, obj)) {
					return key.String(), nil
				}
			}
		}
	}
	if !looked {
		return "", errors.New("the server does not serve its objects")
	}
	return "", nil
}

// isByproduct reports whether an object in a Namespace is the cluster's own, or goes with an owner and holds no data.
func isByproduct(key desired.Key, obj client.Object) bool {
	return len(obj.GetOwnerReferences()) > 0 && !kinds.HoldsData(schema.ParseGroupKind(key.Kind)) ||
		slices.Contains([]string{"Event", "Event.events.k8s.io", "Endpoints", "Lease.coordination.k8s.io"}, key.Kind) ||
		slices.Contains([]string{"ServiceAccount/default", "ConfigMap/kube-root-ca.crt"}, key.Kind+"/"+key.Name)
}
