package dryrun

import (
	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// setGatedAside takes out the additions that the server drops unless a feature gate is on: those that it has
// dropped before, and those that are worth a try. These cost an update at most, as a new object would most likely lose them too.
func (s *simulation) setGatedAside(changes []Change) (rest, dropped, untried []Change) {
	gated := builtin.Gated(object.GVK(s.desired).GroupKind(), s.req.Minor)
	// Whoever removes a field ends its ownership too, so one that we own and that is not live was dropped.
	dropped, changes = splitAdditions(changes, func(at object.Path) bool {
		return gated.Covers(at) && Applied(s.req, at)
	})
	untried, rest = splitAdditions(changes, gated.Covers)
	return rest, dropped, untried
}

// splitAdditions picks out the changes that add nothing but selected fields.
func splitAdditions(changes []Change, selects func(object.Path) bool) (picked, rest []Change) {
	// An image volume is dropped whole, along with its mounts.
	volumes := map[string]bool{}
	isVolume := func(at object.Path, volume any) bool {
		name := object.String(volume, "name")
		volumes[name] = holdsOnly(selects, at.Field("image"), object.Get(volume, "image"))
		return volumes[name]
	}
	isMount := func(_ object.Path, mount any) bool { return volumes[object.String(mount, "name")] }
	addsVolumes := make([]bool, len(changes))
	for i, c := range changes {
		addsVolumes[i] = addsOnly(c, "volumes", isVolume)
	}
	for i, c := range changes {
		if addsVolumes[i] || addsOnly(c, "volumeMounts", isMount) || c.Op == Added && holdsOnly(selects, c.Path, c.New) {
			picked = append(picked, c)
		} else {
			rest = append(rest, c)
		}
	}
	return picked, rest
}

// holdsOnly reports whether a value is selected, or is an object of nothing but such values.
func holdsOnly(selects func(object.Path) bool, at object.Path, value any) bool {
	if value != nil && selects(at) {
		return true
	}
	fields := object.Child(value)
	for name, child := range fields {
		if !holdsOnly(selects, at.Field(name), child) {
			return false
		}
	}
	return len(fields) > 0
}

// addsOnly reports whether a change adds to the named list, or adds that list, and all the new items match.
func addsOnly(c Change, list string, matches func(at object.Path, item any) bool) bool {
	last := len(c.Path) - 1
	switch {
	case c.Op != Added:
		return false
	case c.Path[last].IsItem:
		return c.Path[last-1].Field == list && matches(c.Path, c.New)
	case c.Path[last].Field != list:
		return false
	}
	for i, item := range object.List(c.New) {
		if !matches(c.Path.Item(i, object.KeyField{Name: "name", Value: object.Get(item, "name")}), item) {
			return false
		}
	}
	return true
}
