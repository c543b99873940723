package plantest_test

// Small models of bugs in public operators, written from their reports. Each
// has the logic as it was, and as it could be mended.

import (
	"errors"
	"fmt"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// The input of an operator is one number: replicas, gigabytes, a zone or a revision.
type (
	operator = plantest.Controller[int]
	pass     = plantest.Pass[int]
)

var (
	statefulSet = desired.Key{Kind: "statefulset", Name: "server"}
	status      = desired.Key{Kind: "status", Name: "server"}
	config      = desired.Key{Kind: "config", Name: "server"}
	pods        = desired.Key{Kind: "pod", Name: "server"}
)

func pod(i int) desired.Key { return desired.Key{Kind: "pod", Name: fmt.Sprint("server-", i)} }
func pvc(i int) desired.Key { return desired.Key{Kind: "pvc", Name: fmt.Sprint("data-", i)} }

// careful returns options that own by the owner's id, and fence off old inputs.
func careful(p pass) plan.Options {
	return plan.Options{Owner: p.Generation.ID, Generation: p.Generation, Prune: true, Destroy: p.Deleting}
}

func intend(options plan.Options, resources ...desired.Resource) (plantest.Intent, error) {
	spec, err := desired.New(resources...)
	return plantest.Intent{Spec: spec, Options: options}, err
}

func instancesOf(p pass, key desired.Key) (found []observe.Instance) {
	for in := range p.World.All() {
		if in.Key == key {
			found = append(found, in)
		}
	}
	return found
}

// live returns the value under a key, or else a fallback.
func live[T any](p pass, key desired.Key, fallback T) T {
	if found := instancesOf(p, key); len(found) > 0 {
		return found[0].Value.(T)
	}
	return fallback
}

func isTerminating(p pass, key desired.Key) bool {
	found := instancesOf(p, key)
	return len(found) > 0 && found[0].Phase == observe.Terminating
}

func claims(n int) (resources []desired.Resource) {
	for i := 1; i <= n; i++ {
		resources = append(resources, desired.Resource{Key: pvc(i)})
	}
	return resources
}

func operate(kinds []plan.Kind, inputs []int, describe func(pass) (plantest.Intent, error)) operator {
	return operator{Case: plantest.Case{Kinds: append(kinds, plan.Kind{SyncDelete: true})}, Inputs: inputs, Describe: describe}
}

// The finalizer deletes the StatefulSet that has the cluster's name, whichever cluster that belongs to.
func rabbitmq648(faulty bool) operator {
	return operate(nil, []int{1}, func(p pass) (plantest.Intent, error) {
		options := careful(p)
		if faulty {
			options.Owner = "rabbitmq"
		}
		return intend(options, desired.Resource{Key: statefulSet, Value: p.Input})
	})
}

// Scaling down is refused by comparing with what is live, so the outcome depends on which inputs were seen.
func rabbitmq758(faulty bool) operator {
	return operate(nil, []int{1, 3, 2}, func(p pass) (plantest.Intent, error) {
		replicas := p.Input
		if faulty {
			replicas = max(replicas, len(instancesOf(p, pods)))
		}
		return intend(careful(p), desired.Resource{Key: pods, Replicas: &desired.Replicas{Count: replicas}})
	})
}

// A StatefulSet's claim template cannot be changed in place.
var fixedTemplate = []plan.Kind{{Name: "statefulset", Impact: diff.Replace, SyncDelete: true}}

func storage(options plan.Options, template, claim int) (plantest.Intent, error) {
	return intend(options, desired.Resource{Key: statefulSet, Value: template, Needs: []desired.Need{{On: pvc(1)}}}, desired.Resource{Key: pvc(1), Value: claim})
}

// Only the StatefulSet's template tells that the claim must grow, and the StatefulSet is deleted on the way.
func rabbitmq782(faulty bool) operator {
	return operate(fixedTemplate, []int{10, 15}, func(p pass) (plantest.Intent, error) {
		size := p.Input
		if faulty && live(p, statefulSet, p.Input) == p.Input {
			size = live(p, pvc(1), p.Input)
		}
		return storage(careful(p), p.Input, size)
	})
}

// Any size but the live one has the StatefulSet deleted, even a size from an old version of the cluster.
func rabbitmq653(faulty bool) operator {
	return operate(fixedTemplate, []int{10, 15}, func(p pass) (plantest.Intent, error) {
		options := careful(p)
		if faulty {
			options.Generation = observe.Generation{}
		}
		return storage(options, p.Input, p.Input)
	})
}

// The finalizer lists the claims by the cluster's name, and not by its UID.
func zookeeper312(faulty bool) operator {
	return operate(nil, []int{1}, func(p pass) (plantest.Intent, error) {
		options := careful(p)
		options.OwnsAll = faulty && p.Deleting
		return intend(options, claims(p.Input)...)
	})
}

// Claims beyond the count are deleted, however old the count is.
func zookeeper314(faulty bool) operator {
	return operate(nil, []int{2, 1, 2}, func(p pass) (plantest.Intent, error) {
		options := careful(p)
		if faulty {
			options.Generation = observe.Generation{}
		}
		return intend(options, append(claims(p.Input), desired.Resource{Key: statefulSet, Value: p.Input, Needs: []desired.Need{{On: pvc(p.Input)}}})...)
	})
}

// A decommission keeps its stage in the status, which is written after the StatefulSet.
func casskop370(faulty bool) operator {
	return operate(nil, []int{2, 1}, func(p pass) (plantest.Intent, error) {
		replicas, volumes, stage := p.Input, p.Input, "done"
		switch running, was := live(p, statefulSet, p.Input), live(p, status, "done"); {
		case !faulty:
		case was == "ongoing" && running <= p.Input:
			return plantest.Intent{}, errors.New("the decommissioned pod is not found")
		case was == "ongoing":
			volumes, stage = running, "finalizing"
		case running > p.Input:
			replicas, volumes, stage = running, running, "ongoing"
		}
		return intend(careful(p), append(claims(volumes),
			desired.Resource{Key: statefulSet, Value: replicas, Needs: []desired.Need{{On: pvc(replicas)}}},
			desired.Resource{Key: status, Value: stage, Needs: []desired.Need{{On: statefulSet}}})...)
	})
}

// A pod that is not ready is not rolled, though only rolling it can make it ready. The operator is CloudNativePG.
func acto282(faulty bool) operator {
	const goodZone, missingZone = 1, 9
	o := operate([]plan.Kind{{Name: "pod", Impact: diff.Replace, SyncDelete: true}}, []int{goodZone, missingZone}, func(p pass) (plantest.Intent, error) {
		set := desired.Resource{Key: pods, Value: p.Input, Replicas: &desired.Replicas{Count: 2, Rollout: &desired.Rollout{MaxUnavailable: desired.Number(1)}}}
		for _, in := range instancesOf(p, pods) {
			if faulty && !p.Deleting && !in.Ready() && in.Value != p.Input {
				set.Leave = &desired.Leave{Reason: "a pod is not ready", Blocks: true}
			}
		}
		return intend(careful(p), set)
	})
	o.NeverReady = func(in observe.Instance) bool { return in.Value == missingZone }
	return o
}

// A pod takes a while to go.
var slowPods = []plan.Kind{{Name: "pod"}}

// nodes returns the pods of a Cassandra cluster, and the claims of those for which keep says so.
func nodes(p pass, keep func(node int) bool) (resources []desired.Resource) {
	const most = 2
	for i := 1; i <= most; i++ {
		if i <= p.Input {
			resources = append(resources, desired.Resource{Key: pod(i), Needs: []desired.Need{{On: pvc(i), Optional: true}}})
		}
		if keep(i) {
			resources = append(resources, desired.Resource{Key: pvc(i)})
		}
	}
	return resources
}

// A claim is deleted only by a pass that happens to see its pod terminating.
func cassandra398(faulty bool) operator {
	return operate(slowPods, []int{2, 1}, func(p pass) (plantest.Intent, error) {
		return intend(careful(p), nodes(p, func(i int) bool {
			return i <= p.Input || faulty && len(instancesOf(p, pvc(i))) > 0 && !isTerminating(p, pod(i))
		})...)
	})
}

// Claims are labelled with the names of the data center and the cluster, which a new data center can have too.
func cassandra402(faulty bool) operator {
	return operate(slowPods, []int{1}, func(p pass) (plantest.Intent, error) {
		options := careful(p)
		if options.Destroy = false; faulty { // the finalizer deletes the claims, and leaves the rest to the garbage collector
			options.Owner = "cluster/dc1"
		}
		return intend(options, nodes(p, func(i int) bool { return i <= p.Input && !p.Deleting })...)
	})
}

// Whenever a pod is seen terminating, the claim with its name is deleted, whichever pod has that by now.
func cassandra407(faulty bool) operator {
	return operate(slowPods, []int{2, 1, 2}, func(p pass) (plantest.Intent, error) {
		options := careful(p)
		options.PruneEagerly = true
		return intend(options, nodes(p, func(i int) bool { return i <= p.Input && (!faulty || !isTerminating(p, pod(i))) })...)
	})
}

// The pod is restarted if the status says so, and the status is written after the config, by the pass that changes that.
func nifikop130(faulty bool) operator {
	return operate([]plan.Kind{{Name: "pod", Impact: diff.Replace, SyncDelete: true}}, []int{1, 2}, func(p pass) (plantest.Intent, error) {
		loaded, state := p.Input, "in-sync"
		switch {
		case !faulty:
		case live(p, config, p.Input) != p.Input:
			loaded, state = live(p, pods, p.Input), "out-of-sync"
		case live(p, status, state) == state:
			loaded = live(p, pods, p.Input)
		}
		return intend(careful(p),
			desired.Resource{Key: config, Value: p.Input},
			desired.Resource{Key: pods, Value: loaded, Needs: []desired.Need{{On: config}}},
			desired.Resource{Key: status, Value: state, Needs: []desired.Need{{On: pods}}})
	})
}
