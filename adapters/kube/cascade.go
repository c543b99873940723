package kube

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

// The server takes some objects along with others: what lives in a Namespace or a CRD, and what has an owner.

// protectOwnersOfData protects each instance that owns data, directly or not. It returns which instances have
// an owner among the others, in their own namespace.
func protectOwnersOfData(instances []observe.Instance) (owned []bool) {
	var byID map[string]int
	owned, ownersOf := make([]bool, len(instances)), map[int][]int{}
	var holders []int
	for i := range instances {
		in := &instances[i]
		for _, reference := range in.Value.(Object).GetOwnerReferences() {
			if byID == nil {
				byID = indexByID(instances)
			}
			owner, listed := byID[string(reference.UID)]
			owned[i] = owned[i] || listed && instances[owner].Key.Scope == in.Key.Scope
			if listed && instances[owner].Key.Kind != "Pod" { // a claim that a Pod owns is scratch space
				ownersOf[i] = append(ownersOf[i], owner)
			}
		}
		if ownersOf[i] != nil && (in.Protected || kinds.HoldsData(schema.ParseGroupKind(in.Key.Kind))) {
			holders = append(holders, i)
		}
	}
	for ; len(holders) > 0; holders = holders[1:] {
		for _, owner := range ownersOf[holders[0]] {
			if !instances[owner].Protected {
				instances[owner].Protected, holders = true, append(holders, owner)
			}
		}
	}
	return owned
}

func indexByID(instances []observe.Instance) map[string]int {
	byID := make(map[string]int, len(instances))
	for i := range instances {
		if id := instances[i].ID; id != "" {
			byID[id] = i
		}
	}
	return byID
}

// linkToContainers has each instance hold the Namespace and the CRD that it lives in, whoever's it is and
// whatever its record says, so that neither is deleted while it stays. One that goes with its owner leaves
// the Namespace to that.
func linkToContainers(instances []observe.Instance, owned []bool, definedKind func(crd Object) schema.GroupKind) {
	namespaces, definitions := map[string]desired.Key{}, map[schema.GroupKind][]observe.Link{}
	for i := range instances {
		switch in := &instances[i]; in.Key.Kind {
		case "Namespace":
			namespaces[in.Key.Name] = in.Key
		case definitionKind:
			kind := definedKind(in.Value.(Object))
			definitions[kind] = append(definitions[kind], observe.Link{On: in.Key})
		}
	}
	for i := range instances {
		in := &instances[i]
		if kind := schema.ParseGroupKind(in.Key.Kind); len(definitions) > 0 && kind.Group != "" {
			in.Links = slices.Concat(definitions[kind], definitions[schema.GroupKind{Group: kind.Group}])
		}
		if key, ok := namespaces[in.Key.Scope]; ok && (!owned[i] || in.Record != "") {
			in.Links = append(in.Links, observe.Link{On: key})
		}
	}
}

// A custom object may have a finalizer that only its operator takes off. So of what a plan deletes, custom objects
// are gone before anything that an operator runs on. What a workload mounts follows the workload, by its links.
const (
	customWave = iota + 1
	operatorWave
)

func waveOf(kind schema.GroupKind) int8 {
	_, isBuiltin := builtin.Namespaced(kind)
	_, runsPods := builtin.PodSpecPath(kind)
	switch {
	case !isBuiltin:
		return customWave
	case runsPods, kind.Group == rbacv1.GroupName, kind == schema.GroupKind{Kind: serviceKind}: // a Service leads to its webhooks
		return operatorWave
	}
	return 0
}
