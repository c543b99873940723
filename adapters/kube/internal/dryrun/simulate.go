package dryrun

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

// simulation holds private copies of a request's objects on their way through the server's steps.
type simulation struct {
	req Request
	t   *rule.Type
	// dropped, if the manifest does not state it, is removed whoever owns it.
	dropped object.Pattern

	// desired and live have only fields that the schema knows; unknown holds the others that differ.
	desired, live           object.Map
	unknown                 []Change
	typedDesired, typedLive *typed.TypedValue
	// stated and present are the paths of desired and live, and nulls those of ours that the manifest has as null.
	stated, present *fieldpath.Set
	nulls           []fieldpath.Path
	// old is live as this package would store it.
	old   object.Map
	doubt Doubt
}

// An attempt is the apply under one ledger.
type attempt struct {
	ledger ledger
	// merged is what the merge leaves, and next what the server stores for that.
	merged, next object.Map
	changes      []Change
	// gated are the stated fields that the server has dropped before.
	gated []Change
	// needsPatch says that the server's own merge would not end in merged.
	needsPatch bool
}

func (a *attempt) effect() rule.Effect { return Result{Changes: a.changes}.Effect() }

// errOtherVersion ends a simulation with the doubt of that name.
var errOtherVersion = errors.New(string(OtherVersion))

// simulate goes through the whole of an apply. If the manifest does not state the path dropped, that
// path is removed, whoever owns it.
func simulate(req Request, t *rule.Type, dropped object.Pattern) (Result, error) {
	s := &simulation{req: req, t: t, dropped: dropped}
	a, err := s.run()
	if errors.Is(err, errOtherVersion) {
		return Result{Doubt: OtherVersion}, nil
	}
	if err != nil {
		return Result{}, err
	}
	if a.effect() >= rule.Replace {
		s.nameCulprits(a)
	}
	if isSecret(req.Desired) {
		conceal(a.changes)
	}
	result := Result{Changes: a.changes, Doubt: s.doubt, MovesOwnership: len(a.changes) == 0 && s.movesOwnership(a.ledger)}
	if len(a.gated) > 0 {
		result.Doubt = DisabledFields
		result.Warnings = append(result.Warnings, "lacks "+listPaths(pathsOf(a.gated))+", which the server drops while a feature gate is off")
	}
	for _, path := range s.nulls {
		if at, _, _ := locate(s.live, path); !req.Written && !a.ledger.ours.fields.Has(path) {
			result.Warnings = append(result.Warnings, "keeps "+at.String()+", which is null in the manifest and cannot be unset")
		}
	}
	return result, nil
}

func pathsOf(changes []Change) []object.Path {
	paths := make([]object.Path, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}

func (s *simulation) run() (*attempt, error) {
	l, err := s.req.ledger()
	if err != nil {
		return nil, err
	}
	if gvk := object.GVK(s.req.Desired); l.ours.entry != nil && l.ours.version() != gvk.GroupVersion().String() && s.req.Catalog.ConvertsByWebhook(gvk.GroupKind()) {
		return nil, errOtherVersion
	}
	if err := s.read(); err != nil {
		return nil, err
	}
	// A null that has been applied as it is makes its writer the owner of whatever the server then fills in.
	if s.nulls = s.ownedNulls(l); s.req.Written {
		l = l.release(slices.DeleteFunc(slices.Clone(s.nulls), func(path fieldpath.Path) bool {
			at, _, _ := locate(s.live, path)
			return !Applied(s.req, at) // It is a former manager's.
		}))
	}
	return s.best(s.claimStringData(l))
}

func (s *simulation) attempt(l ledger) (_ *attempt, err error) {
	a := &attempt{ledger: l}
	if a.merged, err = s.merge(l); err != nil {
		return nil, err
	}
	if len(s.dropped) > 0 {
		a.merged = withoutUnstated(a.merged, s.desired, s.dropped).(object.Map)
	}
	var hadEmptyLists bool
	a.merged, hadEmptyLists = s.withoutEmptyLists(l, a.merged)
	body := maps.Clone(s.live)
	delete(body, "metadata") // Null is as good as {} there.
	emptied := settleEmptied(s.t.Shape, body, s.desired, a.merged)
	a.needsPatch = builtin.Reset(s.live, a.merged) || emptied || hadEmptyLists || s.keepsAcrossVersions(l)
	s.keepServerFields(a.merged)
	if a.next, err = s.t.Store(a.merged, s.old); err != nil {
		return nil, s.fail(ErrDesired, err)
	}
	changes := slices.DeleteFunc(append(compare(s.t.Shape, s.old, a.next), s.unknown...), func(c Change) bool {
		// Whatever the strategy notes in the status is needed to validate, but is not our change.
		return s.req.Ignore.Covers(c.Path) || s.t.SeparateStatus && c.Path[0].Field == "status" || c.Op == Removed && isLastApplied(c.Path)
	})
	var untried []Change
	if a.changes, a.gated, untried = s.setGatedAside(changes); len(a.changes) > 0 {
		s.classify(a.changes, a.next)
	}
	a.changes = append(a.changes, untried...)
	slices.SortStableFunc(a.changes, func(a, b Change) int { return comparePaths(a.Path, b.Path) })
	return a, nil
}

func (s *simulation) keepsAcrossVersions(l ledger) bool {
	gvk := object.GVK(s.desired)
	return builtin.KeepsAcrossVersions(gvk.GroupKind()) &&
		slices.ContainsFunc(l.others, func(h holding) bool { return h.version() != gvk.GroupVersion().String() })
}

// movesOwnership reports whether the apply gains or gives up a live value.
func (s *simulation) movesOwnership(l ledger) bool {
	ours, stated := l.ours.fields.Leaves(), s.stated.Leaves()
	return len(s.req.entries()) > 0 && slices.ContainsFunc(members(ours.Difference(stated).Union(stated.Difference(ours))), func(path fieldpath.Path) bool {
		at, value, _ := locate(s.live, path)
		return value != nil && !isEmpty(value) && !mergesParts(s.t.Shape.At(at), value) && !s.req.Ignore.Covers(at) && !isIdentity(at)
	})
}

// read copies the two objects into the form in which the server would merge them.
func (s *simulation) read() (err error) {
	if s.desired, err = s.req.restated(); err != nil {
		return err
	}
	if s.live, err = object.Clone(s.req.Live); err != nil {
		return s.req.fail(ErrLive, err)
	}
	version := object.GVK(s.desired).Version
	if object.GVK(s.live).Version != version && !s.req.Catalog.Convert(s.live, version) {
		return errOtherVersion
	}
	delete(object.Child(s.live, "metadata"), "managedFields")
	for name := range serverMetadata {
		delete(object.Child(s.desired, "metadata"), name)
	}
	if s.t.SeparateStatus {
		delete(s.desired, "status")
	}
	keepIgnored(s.t.Shape, s.req.Ignore, nil, s.desired, s.live)
	// The writer adds its own labels and annotations, even if the live object has none of them yet.
	for _, name := range []string{"labels", "annotations"} {
		if metadata := object.Child(s.desired, "metadata"); metadata != nil && metadata[name] == nil && s.req.Ignore.Overlaps(object.Fields("metadata", name)) {
			metadata[name] = object.Map{}
		}
	}
	s.setUnknownAside()
	if len(s.req.entries()) == 0 {
		s.doubt = NoManagedFields
	}
	if s.old, err = s.t.Store(s.live, nil); err != nil {
		return s.fail(ErrLive, err)
	}
	if s.typedLive, s.present, err = s.typed(s.live, typed.AllowDuplicates); err != nil {
		return s.fail(ErrLive, err)
	}
	if s.typedDesired, s.stated, err = s.typed(s.desired); err != nil {
		return s.fail(ErrDesired, err)
	}
	return nil
}

func (s *simulation) typed(obj object.Map, options ...typed.ValidationOptions) (*typed.TypedValue, *fieldpath.Set, error) {
	value, err := s.t.Schema.FromUnstructured(obj, options...)
	if err != nil {
		return nil, nil, err
	}
	paths, err := value.ToFieldSet()
	return value, paths, err
}

// isIdentity reports whether a path is to a field that names the object or that the server maintains. Nobody owns those.
func isIdentity(at object.Path) bool {
	return len(at) == 1 && (at[0].Field == "apiVersion" || at[0].Field == "kind") ||
		len(at) == 2 && at[0].Field == "metadata" && serverMetadata[at[1].Field]
}

// serverMetadata lists the fields of metadata that name an object or that the server maintains.
var serverMetadata = map[string]bool{
	"name": true, "namespace": true, "uid": true, "resourceVersion": true, "generation": true, "selfLink": true,
	"creationTimestamp": true, "deletionTimestamp": true, "deletionGracePeriodSeconds": true, "managedFields": true,
}

// keepServerFields gives obj the live value of each field that no apply can change.
func (s *simulation) keepServerFields(obj object.Map) {
	metadata := object.Map{}
	for name, value := range object.Child(obj, "metadata") {
		if !serverMetadata[name] {
			metadata[name] = value
		}
	}
	for name, value := range object.Child(s.live, "metadata") {
		if serverMetadata[name] {
			metadata[name] = value
		}
	}
	obj["metadata"] = metadata
	if status, ok := s.live["status"]; ok && s.t.SeparateStatus {
		obj["status"] = status
	}
}

func comparePaths(a, b object.Path) int {
	return slices.CompareFunc(a, b, func(x, y object.Step) int {
		return cmp.Or(cmp.Compare(x.Field, y.Field), cmp.Compare(x.Index, y.Index))
	})
}
