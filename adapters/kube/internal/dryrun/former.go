package dryrun

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

const (
	// ClientSideApply is the manager of kubectl apply.
	ClientSideApply = "kubectl-client-side-apply"
	// Preparer is the manager of the patches that Prepare returns. It is always a former one.
	Preparer = "reconplan-preparation"
	// lastAppliedKeeper is given the annotation of client-side apply when kubectl moves to server-side apply.
	lastAppliedKeeper = "kubectl-last-applied"
)

// installers write whole manifests. "kubectl" is the manager of kubectl apply --server-side.
var installers = []string{
	ClientSideApply, "kubectl", "kubectl-create", "kubectl-replace", "before-first-apply",
	"helm", "helm-controller", "kustomize-controller", "argocd-controller",
}

// lastApplied is where client-side apply keeps its own books.
var lastApplied = object.Fields("metadata", "annotations", corev1.LastAppliedConfigAnnotation)

func managerOf(entry any) string { return object.String(entry, "manager") }

// isRival reports whether an entry is of someone else's writes to the object itself, and not to its status or scale.
func (req Request) isRival(entry any) bool {
	return object.String(entry, "subresource") == "" && !isOurs(entry, req.Manager)
}

// isFormer reports whether the writer takes over an entry.
func (req Request) isFormer(entry any) bool {
	if !req.isRival(entry) {
		return false
	}
	if name := managerOf(entry); name == Preparer || slices.Contains(req.Former, name) || builtin.Obsolete(name, req.Desired) {
		return true
	}
	// As kubectl does, know client-side apply by its annotation too: create --save-config goes by another name.
	keepsBooks := object.String(entry, "operation") == "Update" || managerOf(entry) == lastAppliedKeeper
	return slices.Contains(req.Former, ClientSideApply) && keepsBooks && names(fieldsOf(entry), lastApplied)
}

// transfer says why the manager has to write even if no value changes, or is empty.
func (req Request) transfer() string {
	var formers []string
	var moved string
	for _, entry := range req.entries() {
		if req.isFormer(entry) {
			formers = append(formers, managerOf(entry))
		} else if version := object.String(entry, "apiVersion"); isOurs(entry, req.Manager) && version != object.String(req.Desired, "apiVersion") {
			moved = "it was last applied as " + version
		}
	}
	if len(formers) > 0 {
		return "the fields of " + quoteAll(formers) + " are taken over"
	}
	return moved
}

// looksFormer reports whether an entry that the writer does not take over is of someone who wrote a manifest of
// this object, and not of someone who only added to it.
func (req Request) looksFormer(entry any) bool {
	if !req.isRival(entry) || req.isFormer(entry) {
		return false
	}
	if slices.Contains(installers, managerOf(entry)) {
		return true
	}
	if object.String(entry, "operation") != "Update" {
		return false
	}
	for name, below := range fieldsOf(entry) {
		field, owned := strings.TrimPrefix(name, "f:"), object.Child(below)
		if field != "metadata" && req.Desired[field] != nil && (owned["."] != nil || req.shares(object.Fields(field), owned, req.Desired[field], req.Live[field])) {
			return true
		}
	}
	return false
}

// shares reports whether fieldsV1 has a value that the manifest states too.
func (req Request) shares(at object.Path, owned object.Map, desired, live any) bool {
	if desired == nil || req.Ignore.Covers(at) || len(at) > object.MaxDepth {
		return false
	}
	if len(owned) == 0 {
		return object.Equal(desired, live)
	}
	for part := range parts(at, owned, desired, live) {
		if req.shares(part.at, part.owned, part.desired, part.live) {
			return true
		}
	}
	return false
}

// leftovers warns of the fields that a new object would not have, and that stay after an apply with the given changes.
func (req Request) leftovers(t *rule.Type, changes []Change) (warnings []string) {
	var suspects []string
	for _, entry := range req.entries() {
		if req.looksFormer(entry) {
			suspects = append(suspects, managerOf(entry))
		}
	}
	if len(suspects) > 0 {
		if left := req.leftBy(suspects, t, changes); len(left) > 0 {
			warnings = append(warnings, keepsFieldsOf(suspects, left))
		}
	}
	orphans := slices.DeleteFunc(builtin.Lingering(req.Desired, req.Live), func(at object.Path) bool {
		return len(req.entries()) == 0 || req.Ignore.Covers(at) || hasChangeAt(changes, at) || req.hasOwner(at)
	})
	if len(orphans) > 0 {
		warnings = append(warnings, fmt.Sprintf("keeps %s, which the manifest does not state and no manager owns; to remove that, state it in one apply and drop it in the next", listPaths(orphans)))
	}
	return warnings
}

func keepsFieldsOf(managers []string, left []Change) string {
	return fmt.Sprintf("keeps %s, which the manifest does not state; to remove that, %s", listPaths(pathsOf(left)), nameAsFormer(managers))
}

// hasOwner reports whether any manager owns a live field, also under another name: that of another version or,
// in a Secret, stringData.
func (req Request) hasOwner(at object.Path) bool {
	var aliases []object.Path
	if len(at) == 2 && at[0].Field == "data" {
		aliases = append(aliases, object.Fields("stringData", at[1].Field))
	}
	renames, _ := req.Catalog.Renames(object.GVK(req.Desired))
	for _, r := range renames {
		if isPrefix(r.To, at) {
			aliases = append(aliases, r.From)
		}
	}
	return len(req.owningEntries(at)) > 0 || slices.ContainsFunc(req.entries(), func(entry any) bool {
		return slices.ContainsFunc(aliases, func(alias object.Path) bool { return names(fieldsOf(entry), alias) })
	})
}

// leftBy returns what else would change if some managers were former ones too.
func (req Request) leftBy(managers []string, t *rule.Type, changes []Change) (left []Change) {
	req.Former = slices.Concat(req.Former, managers)
	var all []Change
	if t == nil {
		all = Withdrawn(req)
	} else if result, err := simulate(req, t, nil); err == nil {
		all = result.Changes
	}
	for _, c := range all {
		if !hasChangeAt(changes, c.Path) && !isLastApplied(c.Path) && !isPrefix(c.Path, lastApplied) {
			left = append(left, c)
		}
	}
	return left
}

func isLastApplied(at object.Path) bool { return isPrefix(lastApplied, at) }

func hasChangeAt(changes []Change, at object.Path) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return isPrefix(c.Path, at) && c.Op != Reordered })
}

// isPrefix reports whether a path is another, or leads to it. Items with keys are compared by those.
func isPrefix(prefix, path object.Path) bool {
	return len(prefix) <= len(path) && slices.EqualFunc(prefix, path[:len(prefix)], func(a, b object.Step) bool {
		if len(a.Key) > 0 {
			return slices.EqualFunc(a.Key, b.Key, func(x, y object.KeyField) bool { return object.Equal(x.Value, y.Value) })
		}
		return a.Token() == b.Token()
	})
}

func nameAsFormer(managers []string) string {
	return "name " + quoteAll(managers) + " as a former manager"
}

func quoteAll(names []string) string {
	quoted := slices.Compact(slices.Sorted(slices.Values(names)))
	for i, name := range quoted {
		quoted[i] = fmt.Sprintf("%q", name)
	}
	return strings.Join(quoted, " and ")
}

func listPaths(paths []object.Path) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = path.String()
	}
	return List(names)
}

// List joins the first few of some names, for people.
func List(names []string) string {
	const shown = 5
	if more := len(names) - shown; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), more)
	}
	return strings.Join(names, ", ")
}
