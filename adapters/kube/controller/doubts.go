package controller

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/desired"
)

// This file has the cases in which a pass does less than the function's words would call for.

// lacksInput reports whether the function has run on an empty object in place of an input. Any child may
// then have a blank for a value, and any may be left out. So children are created, but none is changed or pruned.
func (c *Children) lacksInput() bool {
	return slices.ContainsFunc(c.inputs, func(in *Input) bool { return in.live == nil && !isAbsent(in) })
}

// waitForInputs has the children wait whose blanks could not be mended later: a set may have lost members.
func (c *Children) waitForInputs() {
	if !c.lacksInput() {
		return
	}
	for _, child := range c.children {
		if child.waitsFor == "" && (child.set != nil || child.runsOnce && child.live == nil) {
			child.Wait("an input is missing")
		}
	}
}

// awaitsSuccessor reports whether a child waits while one is not made yet. That one may be
// the successor, under a new name, of any child that the function has left out.
func (c *Children) awaitsSuccessor() bool {
	return slices.ContainsFunc(c.children, func(child *Child) bool { return !child.isKnown() }) &&
		slices.ContainsFunc(c.children, func(child *Child) bool { return child.live == nil })
}

// spareOrphans takes out of a teardown the children that are retained, or have lost their controller references. If
// all have lost them, the owner was deleted with its children orphaned, and the others stay too. The garbage collector
// takes its own finalizer off at once, so a controller that was down sees no other sign of that.
func (p *pass) spareOrphans() {
	orphans, controlled := 0, 0
	maps.DeleteFunc(p.live, func(key desired.Key, obj client.Object) bool {
		if obj == nil {
			return false
		}
		switch in, ours := p.instanceOf(obj); {
		case metav1.IsControlledBy(obj, p.owner):
			controlled++
		case ours && in.Retained:
			return true // with its marks, by which a new owner of the same name knows it
		case ours && p.canControl(key) && metav1.GetControllerOfNoCopy(obj) == nil:
			orphans++
			return true
		}
		return false
	})
	if orphans > 0 && controlled == 0 {
		clear(p.live)
	}
}
