package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

const (
	podKind   = "Pod"
	claimKind = "PersistentVolumeClaim"
)

var errInvalidCluster = errors.New("invalid cluster")

var leaderPolicies = map[PrimaryUpdate]desired.LeaderPolicy{
	"":         desired.HandOver,
	Switchover: desired.HandOver,
	InPlace:    desired.InPlace,
	OnApproval: desired.OnApproval,
}

// A model is the pure half of the controller: it says what a Cluster wants and what it has.
type model struct {
	adapter        *kube.Adapter
	bootstrapImage string
}

func newModel(bootstrapImage string) (model, error) {
	adapter, err := kube.New(kube.Config{FieldManager: controllerName, OwnerLabel: clusterLabel})
	return model{adapter, bootstrapImage}, err
}

// spec returns the volume claims, and the Pods as one set that loses one member at a time.
func (m model) spec(c *Cluster) (*desired.Spec, error) {
	if _, known := leaderPolicies[c.Spec.UpdatePolicy.Primary]; !known {
		return nil, fmt.Errorf("%w: unknown updatePolicy.primary %q", errInvalidCluster, c.Spec.UpdatePolicy.Primary)
	}
	names, err := instanceNames(c)
	if err != nil {
		return nil, err
	}
	var objects []kube.Object
	for _, name := range names {
		more, err := instanceObjects(c, name, m.bootstrapImage)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	resources, err := m.adapter.Resources(objects...)
	if err != nil {
		return nil, err
	}
	return m.adapter.Spec(podSet(c).Gather(resources)...)
}

// instanceNames returns the primary, and the lowest ordinals beside it: scaling down never takes the primary.
func instanceNames(c *Cluster) ([]string, error) {
	names := slices.Compact([]string{c.currentPrimary(), c.targetPrimary()})
	for _, name := range names {
		if n, _ := strconv.Atoi(strings.TrimPrefix(name, c.Name+"-")); n < 1 || name != c.instanceName(n) {
			return nil, fmt.Errorf("%w: its status names %q as the primary, which is no name of an instance", errInvalidCluster, name)
		}
	}
	for n := 1; len(names) < c.Spec.Instances; n++ {
		if name := c.instanceName(n); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

func podSet(c *Cluster) kube.Set {
	return kube.Set{
		Key:     desired.Key{Kind: podKind, Scope: c.Namespace, Name: c.Name},
		Rollout: &desired.Rollout{MaxUnavailable: desired.Number(1), Leader: leaderPolicies[c.Spec.UpdatePolicy.Primary]},
	}
}

// snapshot returns what was listed, with the part that each Pod plays, and when the last of them became ready.
func (m model) snapshot(c *Cluster, listing kube.Listing) (_ *observe.Snapshot, lastReady time.Time, _ error) {
	set := podSet(c)
	snapshot, err := m.adapter.Snapshot(listing, kube.Edit(func(in *observe.Instance, pod *corev1.Pod) {
		if !set.Place(in) {
			return
		}
		in.Role, in.Lag = roleOf(c, pod)
		// In a switchover, two instances are changing roles and the rest are changing whom they follow.
		in.Fenced = c.fences(pod.Name) || c.switchingOver()
		if since, ready := readySince(pod); !ready {
			in.Health = observe.NotReady
		} else if in.Health = observe.Ready; since.After(lastReady) {
			lastReady = since
		}
	}))
	return snapshot, lastReady, err
}

// roleOf takes a follower that reports no lag to be the furthest behind, and unfit to lead.
func roleOf(c *Cluster, pod *corev1.Pod) (_ observe.Role, lag int64) {
	if pod.Name == c.currentPrimary() {
		return observe.Leader, 0
	}
	lag, err := strconv.ParseInt(strings.TrimSpace(pod.Annotations[lagAnnotation]), 10, 64)
	if err != nil || lag < 0 {
		return observe.Ineligible, math.MaxInt64
	}
	return observe.Follower, lag
}

// readySince counts a Pod as down from the moment that it is asked to restart, before its probe can tell.
func readySince(pod *corev1.Pod) (_ time.Time, ready bool) {
	if _, restarting := pod.Annotations[restartingAnnotation]; restarting || pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning {
		return time.Time{}, false
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			return condition.LastTransitionTime.Time, true
		}
	}
	return time.Time{}, false
}

// pausedUntil returns when the next instance may be taken down. It rests on the Pods alone, so a new controller
// keeps the pause that the last one began.
func pausedUntil(c *Cluster, lastReady time.Time) time.Time {
	delay := time.Duration(c.Spec.UpdatePolicy.DelaySeconds) * time.Second
	if delay <= 0 || lastReady.IsZero() {
		return time.Time{}
	}
	return lastReady.Add(delay + time.Second) // the server drops fractions of a second
}

// kinds has Pods judged by the Cluster's checks alone, and volume claims by the adapter's too.
func (m model) kinds(c *Cluster) []plan.Kind {
	pods, claims := m.adapter.Kind(podKind), m.adapter.Kind(claimKind)
	pods.Checks = podChecks(c)
	claims.Checks = append(claims.Checks, plan.NewCheck("size", claimShrinks))
	return []plan.Kind{pods, claims}
}

func (m model) build(c *Cluster, spec *desired.Spec, snapshot *observe.Snapshot) (*plan.Plan, error) {
	planner, err := plan.New(m.kinds(c)...)
	if err != nil {
		return nil, err
	}
	return planner.Build(spec, snapshot, optionsOf(c))
}

func optionsOf(c *Cluster) plan.Options {
	options := plan.Options{Owner: c.Name, Prune: true}
	for _, token := range c.annotationList(approveAnnotation) {
		options.Approve = append(options.Approve, plan.Approval(token))
	}
	return options
}

func ownerOf(c *Cluster) kube.Owner { return kube.Owner{Name: c.Name, UID: c.UID} }
