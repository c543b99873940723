package kube

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

// Planner returns a planner for all Kubernetes kinds. The given kinds, best made by [Adapter.Kind], take the
// place of the adapter's own.
func (a *Adapter) Planner(own ...plan.Kind) (*plan.Planner, error) {
	all := slices.Clone(own)
	names := []string{"", secretKind}
	for _, kind := range kinds.DataHolders() {
		names = append(names, kind.String())
	}
	for _, name := range names {
		if !slices.ContainsFunc(own, func(k plan.Kind) bool { return k.Name == name }) {
			all = append(all, a.Kind(name))
		}
	}
	return plan.New(all...)
}

const secretKind = "Secret"

// Kind returns how the objects of a kind behave. name is the Kind of their keys, such as "Pod" or
// "Deployment.apps", or empty for all kinds that are not otherwise named.
//
// The kind is judged by its Checks alone, and has one, which predicts a server-side apply. Append to them, or
// put others in their place. Give rules here rather than in the Kind, so that this check obeys them too:
//
//	diff.CreateOnly("spec.replicas")              an autoscaler owns it; updates keep it as it is live
//	diff.AppliedOnly("spec.containers[*].image")  a webhook rewrites it
//	diff.Costs(diff.Replace, "spec.storage")      the server would accept the change, but it needs a new object
//	diff.Sensitive("spec.password")               it is never printed
func (a *Adapter) Kind(name string, rules ...diff.Rule) plan.Kind {
	kind := plan.Kind{
		Name: name, ChecksOnly: true, Stamps: true,
		Rules:     append([]diff.Rule{diff.Ignore(a.unhashed()...)}, rules...),
		HoldsData: kinds.HoldsData(schema.ParseGroupKind(name)),
	}
	if name == secretKind {
		// Tools copy whole manifests into annotations.
		kind.Rules = append(kind.Rules, diff.Sensitive("data.*", "stringData.*", "metadata.annotations.*"))
		kind.DigestKey = a.config.DigestKey
	}
	kind.Checks = []plan.Check{plan.NewCheck("apply", newJudge(a, kind.Rules, len(rules) > 0).check)}
	return kind
}

// unhashed lists what is no part of a desired value: its key, what the server maintains, and our marks.
// Every record stands for this very list, so nothing can join it: see withoutObjectMark.
func (a *Adapter) unhashed() []string {
	patterns := []string{
		"apiVersion", "kind", "status",
		"metadata.annotations[" + strconv.Quote(RecordAnnotation) + "]",
		"metadata.labels[" + strconv.Quote(a.config.OwnerLabel) + "]",
	}
	for _, field := range append([]string{"name", "namespace"}, serverMetadata...) {
		patterns = append(patterns, "metadata."+field)
	}
	return patterns
}

var serverMetadata = []string{
	"uid", "resourceVersion", "generation", "selfLink", "managedFields",
	"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
}
