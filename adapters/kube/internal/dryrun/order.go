package dryrun

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// OrderAnnotation holds an OrderNote. Nobody owns the order of a list, so only the writer can know, from the answer to
// its write, that it was admission that moved the items.
const OrderAnnotation = "reconplan/order"

// OrderNote returns a digest of the live order of each list that the manager has applied in another, or "" if
// there is no such list. It needs no schema.
func OrderNote(req Request) string {
	var moved []string
	req.eachMovedList(func(at object.Path, _ []any, order []int) { moved = append(moved, fmt.Sprint(at, order)) })
	if moved == nil {
		return ""
	}
	digest := sha256.Sum256(fmt.Append(nil, moved))
	return fmt.Sprintf("%x", digest[:8])
}

// admitOrder puts the items of the manifest's lists, in place, in their live order if the writer has noted that.
func (req Request) admitOrder() {
	if note := object.String(req.Live, "metadata", "annotations", OrderAnnotation); note == "" || note != OrderNote(req) {
		return
	}
	req.eachMovedList(func(_ object.Path, stated []any, order []int) {
		before := slices.Clone(stated)
		for i, place := range slices.Sorted(slices.Values(order)) {
			stated[place] = before[order[i]]
		}
	})
}

// eachMovedList visits the stated lists whose items are live in another order, which it gives as their indexes.
func (req Request) eachMovedList(visit func(at object.Path, stated []any, order []int)) {
	var walk func(p part)
	walk = func(p part) {
		var items []part
		for child := range parts(p.at, p.owned, p.desired, p.live) {
			if child.desired == nil || child.live == nil {
				continue
			}
			if walk(child); child.at[len(p.at)].IsItem {
				items = append(items, child)
			}
		}
		slices.SortFunc(items, func(a, b part) int { return comparePaths(a.at, b.at) })
		order := make([]int, len(items))
		for i, item := range items {
			order[i] = item.statedIndex
		}
		if !slices.IsSorted(order) {
			visit(p.at, object.List(p.desired), order)
		}
	}
	for _, entry := range req.entries() {
		if isOurs(entry, req.Manager) {
			walk(part{owned: fieldsOf(entry), desired: req.Desired, live: req.Live})
		}
	}
}
