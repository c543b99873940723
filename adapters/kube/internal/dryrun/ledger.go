package dryrun

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// A ledger is an object's managedFields, as the writer leaves them just before it applies. An apply removes what
// its manager owns and no longer states. So to claim a field is to have the apply remove it, in the same write
// as all other changes, and to release one is to have it stay. No method changes its receiver.
type ledger struct {
	ours   holding
	others []holding
	// edited says that it is no longer as it is live.
	edited bool
}

// A holding is an entry of managedFields. Its fields have the names of the manifest's version, where those are known.
type holding struct {
	entry  object.Map
	fields *fieldpath.Set
	edited bool
}

func (h holding) version() string { return object.String(h.entry, "apiVersion") }

// ledger reads the live object's managedFields, and takes over those of the former managers.
func (req Request) ledger() (l ledger, _ error) {
	l.ours.fields = fieldpath.NewSet()
	gvk := object.GVK(req.Desired)
	version := gvk.GroupVersion().String()
	renames, _ := req.Catalog.Renames(gvk)
	for _, entry := range req.entries() {
		h := holding{entry: object.Child(entry), fields: fieldpath.NewSet()}
		text, err := json.Marshal(fieldsOf(entry))
		if err == nil {
			err = h.fields.FromJSON(bytes.NewReader(text))
		}
		if err != nil {
			return l, req.fail(ErrLive, fmt.Errorf("metadata.managedFields: %w", err))
		}
		if h.version() != version {
			h.fields = renamed(h.fields, renames)
		}
		if isOurs(entry, req.Manager) {
			l.ours = h
		} else {
			l.others = append(l.others, h)
		}
	}
	l = l.takeOver(req.Manager, req.isFormer)

	// The server prunes in the version of the entry, and not at all once that version is gone. Only behind a
	// conversion webhook does the entry keep its version while it can, as its fields may have any other names.
	if l.ours.entry != nil && l.ours.version() != version {
		served, known := req.Catalog.Versions(gvk.GroupKind())
		if known && (!req.Catalog.ConvertsByWebhook(gvk.GroupKind()) || !slices.Contains(served, path.Base(l.ours.version()))) {
			l.ours.entry = maps.Clone(l.ours.entry)
			l.ours.entry["apiVersion"], l.edited = version, true
		}
	}
	return l, nil
}

func renamed(fields *fieldpath.Set, renames []builtin.Rename) *fieldpath.Set {
	gone, come := fieldpath.NewSet(), fieldpath.NewSet()
	for _, r := range renames {
		if from := fieldpath.NewSet(fieldPath(r.From)); !fields.RecursiveDifference(from).Equals(fields) {
			gone = gone.Union(from)
			come.Insert(fieldPath(r.To))
		}
	}
	return fields.RecursiveDifference(gone).Union(come)
}

// takeOver makes the fields of some entries the manager's. client-go's csaupgrade does that too, but passes over
// entries of applies, and forgets the fields of an entry in another version.
func (l ledger) takeOver(manager string, selects func(entry any) bool) ledger {
	l.others = slices.DeleteFunc(slices.Clone(l.others), func(h holding) bool {
		if !selects(h.entry) {
			return false
		}
		if l.ours.entry == nil {
			l.ours.entry = maps.Clone(h.entry)
			l.ours.entry["manager"], l.ours.entry["operation"] = manager, "Apply"
		}
		l.ours.fields, l.edited = l.ours.fields.Union(h.fields), true
		return true
	})
	return l
}

// claim makes some fields ours alone.
func (l ledger) claim(paths []fieldpath.Path) ledger {
	claimed := fieldpath.NewSet(paths...)
	l.ours.fields, l.others, l.edited = l.ours.fields.Union(claimed), slices.Clone(l.others), l.edited || len(paths) > 0
	for i, h := range l.others {
		if rest := h.fields.RecursiveDifference(claimed); !rest.Equals(h.fields) {
			l.others[i].fields, l.others[i].edited = rest, true
		}
	}
	return l
}

// release gives up some fields.
func (l ledger) release(paths []fieldpath.Path) ledger {
	l.ours.fields, l.edited = l.ours.fields.Difference(fieldpath.NewSet(paths...)), l.edited || len(paths) > 0
	return l
}

// owned returns all that has an owner.
func (l ledger) owned() *fieldpath.Set {
	all := l.ours.fields
	for _, h := range l.others {
		all = all.Union(h.fields)
	}
	return all
}

// applied returns all that some manager has applied.
func (l ledger) applied() *fieldpath.Set {
	l.others = slices.DeleteFunc(slices.Clone(l.others), func(h holding) bool { return h.entry["operation"] != "Apply" })
	return l.owned()
}

// managedFields writes the ledger back.
func (l ledger) managedFields(manager, version string) ([]any, error) {
	if l.ours.edited = true; l.ours.entry == nil {
		l.ours.entry = object.Map{"manager": manager, "operation": "Apply", "apiVersion": version, "fieldsType": "FieldsV1"}
	}
	var entries []any
	for _, h := range append([]holding{l.ours}, l.others...) {
		if h.edited {
			text, err := h.fields.ToJSON()
			if err != nil {
				return nil, err
			}
			h.entry = maps.Clone(h.entry)
			h.entry["fieldsV1"] = json.RawMessage(text)
		}
		entries = append(entries, h.entry)
	}
	return entries, nil
}
