package dryrun

import (
	"slices"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// Admitted returns a manifest that has been written, as the server took it: with the live value, or none, in each
// stated field that is still the manager's alone. Any other writer who changes or removes a field ends the manager's
// ownership of it. Only admission does not, as it runs after the server has noted who owns what.
func Admitted(req Request) (object.Map, error) {
	return req.admitted(func(object.Path) bool { return true })
}

// admitted is Admitted for the selected fields only.
func (req Request) admitted(selects func(object.Path) bool) (object.Map, error) {
	manifest, err := req.restated()
	if err != nil {
		return nil, err
	}
	live, err := object.Clone(req.Live)
	if err != nil {
		return nil, req.fail(ErrLive, err)
	}
	gvk := object.GVK(manifest)
	if object.GVK(live) != gvk && !req.Catalog.Convert(live, gvk.Version) {
		return manifest, nil
	}
	req.Desired, req.Live = manifest, live
	req.admitOrder()
	renames, known := req.Catalog.Renames(gvk)
	for _, entry := range req.entries() {
		if isOurs(entry, req.Manager) && (object.Get(entry, "apiVersion") == manifest["apiVersion"] || known && len(renames) == 0) {
			req.admit(part{owned: fieldsOf(entry), desired: manifest, live: live}, selects)
		}
	}
	return manifest, nil
}

// admit returns a stated value as the server took it, or nil if the server dropped it. It may change it in place.
func (req Request) admit(p part, selects func(object.Path) bool) any {
	if ownedCount(p.owned) == 0 {
		if len(p.at) == 0 || object.Equal(p.desired, p.live) || !selects(p.at) || len(req.owners(p.at)) > 0 {
			return p.desired
		}
		return p.live
	}
	var dropped []int
	for child := range parts(p.at, p.owned, p.desired, p.live) {
		if child.desired == nil {
			continue
		}
		switch value, step := req.admit(child, selects), child.at[len(p.at)]; {
		case step.IsItem && value == nil:
			dropped = append(dropped, child.statedIndex)
		case step.IsItem: // It has been changed in place, or is a member of a set.
		case value == nil:
			delete(object.Child(p.desired), step.Field)
		default:
			object.Child(p.desired)[step.Field] = value
		}
	}
	slices.Sort(dropped)
	for _, i := range slices.Backward(slices.Compact(dropped)) {
		p.desired = slices.Delete(object.List(p.desired), i, i+1)
	}
	if p.live == nil && isEmpty(p.desired) {
		return nil
	}
	return p.desired
}
