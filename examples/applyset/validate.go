package main

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

// validate checks each manifest against the schemas of a world. With faults, nothing may be applied. Doubts are
// what the world cannot tell for sure, and the faults of objects that a plan already holds as forbidden.
func (s *set) validate(w world, held []plan.Hold) (doubts, faults error) {
	check, mayGainKinds := w.validator(s.adapter), s.mayInstallKinds()
	var allDoubts, allFaults []error
	for r := range s.spec.All() {
		obj, ok := r.Value.(kube.Object)
		if !ok {
			continue
		}
		err := check(obj)
		if err == nil {
			continue
		}
		isFault := errors.Is(err, kube.ErrInvalidObject)
		if meta.IsNoMatchError(err) {
			isFault, err = !mayGainKinds, fmt.Errorf("the server has no kind %s in %s, and no manifest is its CRD", kindOf(obj).Kind, obj.GetObjectKind().GroupVersionKind().GroupVersion())
		}
		err = fmt.Errorf("%v: %w", s.sources[r.Key], err)
		if isFault && !slices.ContainsFunc(held, func(h plan.Hold) bool { return h.Key == r.Key && h.Code == plan.HoldForbidden }) {
			allFaults = append(allFaults, err)
		} else {
			allDoubts = append(allDoubts, err)
		}
	}
	return errors.Join(allDoubts...), errors.Join(allFaults...)
}

// installers are the built-in kinds whose objects can give a server new kinds, as an operator does that brings its CRDs.
var installers = []string{deploymentKind, daemonSetKind, statefulSetKind, jobKind, "Pod", "APIService.apiregistration.k8s.io"}

// mayInstallKinds also counts on whatever an object is told to wait for, such as a custom object that installs a chart.
func (s *set) mayInstallKinds() bool {
	for r := range s.spec.All() {
		if slices.Contains(installers, r.Key.Kind) ||
			slices.ContainsFunc(r.Needs, func(n desired.Need) bool { return n.Ready && n.On.Kind != definitionKind.String() }) {
			return true
		}
	}
	return false
}
