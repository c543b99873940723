package dryrun

import (
	"cmp"
	"errors"
	"slices"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

// simulation holds private copies of a request's objects on their way through the server's steps.
type simulation struct {
	req Request
	t   *rule.Type
	// desired and live have only fields that the schema knows; unknown holds the others that differ.
	desired, live object.Map
	unknown       []Change
	entries       []any
	doubt         Doubt
}

// errOtherVersion ends a simulation with the doubt of that name.
var errOtherVersion = errors.New(string(OtherVersion))

// simulate goes through the whole of an apply. If the manifest does not state the path dropped, that
// path is removed, whoever owns it.
func simulate(req Request, t *rule.Type, dropped object.Pattern) (Result, error) {
	s := &simulation{req: req, t: t}
	changes, err := s.run(dropped)
	if errors.Is(err, errOtherVersion) {
		return Result{Doubt: OtherVersion}, nil
	}
	if err != nil {
		return Result{}, err
	}
	if isSecret(req.Desired) {
		conceal(changes)
	}
	return Result{Changes: changes, Doubt: s.doubt}, nil
}

func (s *simulation) run(dropped object.Pattern) ([]Change, error) {
	if err := s.read(); err != nil {
		return nil, err
	}
	old, err := s.t.Store(s.live, nil)
	if err != nil {
		return nil, s.fail(ErrLive, err)
	}
	merged, err := s.merge()
	if err != nil {
		return nil, err
	}
	if len(dropped) > 0 {
		merged = withoutUnstated(merged, s.desired, dropped).(object.Map)
	}
	s.keepServerFields(merged)
	next, err := s.t.Store(merged, old)
	if err != nil {
		return nil, s.fail(ErrDesired, err)
	}
	if s.t.SeparateStatus {
		// Whatever the strategy notes in the status is needed to validate, but is not our change.
		s.req.Ignore = append(slices.Clip(s.req.Ignore), object.Pattern{"status"})
	}
	changes := append(compare(s.t.Shape, old, next), s.unknown...)
	changes = slices.DeleteFunc(changes, func(c Change) bool { return s.req.Ignore.Covers(c.Path) })
	changes, untried := s.setGatedAside(changes)
	if len(changes) > 0 {
		s.classify(changes, old, next)
	}
	changes = append(changes, untried...)
	slices.SortStableFunc(changes, func(a, b Change) int { return comparePaths(a.Path, b.Path) })
	return changes, nil
}

// read copies the two objects into the form in which the server would merge them.
func (s *simulation) read() (err error) {
	if s.desired, err = object.Clone(s.req.Desired); err != nil {
		return s.req.fail(ErrDesired, err)
	}
	if s.live, err = object.Clone(s.req.Live); err != nil {
		return s.req.fail(ErrLive, err)
	}
	version := object.GVK(s.desired).Version
	if object.GVK(s.live).Version != version && !s.req.Catalog.Convert(s.live, version) {
		return errOtherVersion
	}
	s.entries = object.List(s.live, "metadata", "managedFields")
	delete(object.Child(s.live, "metadata"), "managedFields")
	for name := range serverMetadata {
		delete(object.Child(s.desired, "metadata"), name)
	}
	if s.t.SeparateStatus {
		delete(s.desired, "status")
	}
	keepIgnored(s.t.Shape, s.req.Ignore, nil, s.desired, s.live)
	s.setUnknownAside()
	if len(s.entries) == 0 {
		s.doubt = NoManagedFields
	}
	return nil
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
