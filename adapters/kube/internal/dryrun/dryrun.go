// Package dryrun answers offline what a dry run of a forced server-side apply would: whether the apply
// changes a live object, where, and whether the server refuses it.
//
// It follows the server's steps. The manifest is merged into the live object, and what the manager
// applied before and no longer states is pruned. The result is stored as the kind's strategy would store
// it, compared with the live object, and each difference is held against the kind's rules. Most objects
// have not changed, so a quick walk first tries to prove that without any of it.
//
// A plain apply does not always leave an object as it would make a new one. So the apply is that of a writer
// who first sends the patch of Prepare, and then applies what Manifest returns.
package dryrun

import (
	"errors"
	"fmt"

	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

// Request is one apply. Nothing in it is ever changed.
type Request struct {
	Desired, Live object.Map
	// Manager is the field manager that applies.
	Manager string
	// Former are the managers whose fields it takes over.
	Former []string
	// Written says that the manager's last write to the live object was of this very manifest, and Edited that it was
	// of another. Both are false if that is not known.
	Written, Edited bool
	// Catalog supplies the schemas of custom kinds.
	Catalog kinds.Catalog
	// Ignore selects paths that the writer keeps as they are live.
	Ignore object.Patterns
	// Minor is the server's minor release: 36 for 1.36. Later releases let a few more fields change.
	// Zero stands for 1.34 and before.
	Minor int
}

// Result is the server's answer, as far as it can be known.
type Result struct {
	// Changes are in the order of their paths.
	Changes []Change
	// Doubt, unless it is empty, says why there may be more changes than these.
	Doubt Doubt
	// Transfer, unless it is empty, says why the apply is needed even if it changes no value.
	Transfer string
	// MovesOwnership says that the apply changes no value, but makes the manager gain or give up a field.
	MovesOwnership bool
	// Warnings say where the object stays unlike its manifest. Each follows the object's name.
	Warnings []string
}

// Effect returns the greatest effect of any change.
func (r Result) Effect() rule.Effect {
	effect := rule.None
	for _, change := range r.Changes {
		effect = max(effect, change.Effect)
	}
	return effect
}

// Doubt is a reason why an answer cannot be complete.
type Doubt string

const (
	// NoManagedFields means that the live object does not say who owns what. The changes to stated
	// fields are all there, but fields that have left the manifest cannot be seen.
	NoManagedFields Doubt = "the live object has no managedFields"
	// UnknownFields means that the manager states, or used to state, fields that the schema lacks.
	// The changes to all other fields are there.
	UnknownFields Doubt = "the schema lacks some of the fields"
	// DisabledFields means that the server has dropped stated fields, as their feature gate is off.
	// The changes to all other fields are there.
	DisabledFields Doubt = "the server drops some of the fields"
	// NoSchema means that the kind, or this version of it, is not known. No changes are given.
	NoSchema Doubt = "there is no schema for this kind"
	// OtherVersion means that the live object was read, or last applied, in a version that only the
	// server can convert. No changes are given.
	OtherVersion Doubt = "the live object is in another API version"
)

// Op says what happens to a value.
type Op string

// The ways in which a value can change.
const (
	Added   Op = "added"
	Removed Op = "removed"
	Changed Op = "changed"
	// Reordered is the change of a keyed list or a set whose items move. Old and New name the items
	// that are in both, in order.
	Reordered Op = "reordered"
)

// Change is one difference between the live object and what the apply would make of it.
type Change struct {
	Path     object.Path
	Op       Op
	Old, New any
	Effect   rule.Effect
	// Reason says why the server refuses the change, or else is empty.
	Reason string
	// Remedy says what to do about that, if another manager is the cause.
	Remedy string
	// Sensitive says that Old and New have been left out, as they may hold a secret.
	Sensitive bool
}

// Error reports an object that cannot be judged. It never quotes a value of a Secret.
type Error struct {
	Object object.ID
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("%v: %v", e.Object, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// The causes that an Error may wrap.
var (
	ErrRequest = errors.New("invalid request")
	ErrDesired = errors.New("invalid manifest")
	ErrLive    = errors.New("invalid live object")
)

// Apply predicts a forced server-side apply. A manifest that does not fit its schema, such as one with
// text where a number belongs, is an error that wraps ErrDesired.
func Apply(req Request) (Result, error) {
	t, err := req.lookup()
	var result Result
	switch {
	case err != nil:
	case t == nil:
		result.Doubt = NoSchema
		result.MovesOwnership = len(req.entries()) > 0 && !Applied(req, nil)
	case req.Edited || !provablyUnchanged(req, t):
		result, err = simulate(req, t, nil)
	}
	if err != nil {
		return Result{}, err
	}
	if t != nil && len(req.entries()) == 0 {
		result = req.withUntracked(t, result)
	}
	result.Transfer = req.transfer()
	if t == nil {
		result.Warnings = req.leftovers(nil, Withdrawn(req))
	} else if result.Effect() < rule.Replace {
		result.Warnings = append(result.Warnings, req.leftovers(t, result.Changes)...)
	}
	return result, nil
}

// EffectAt tells what it takes to bring one path of the live object to its desired state, for a caller
// that has learned in some other way that the path differs. If the manifest does not state the path, it is
// taken to be removed. Where nothing is known against it, the answer is rule.Update.
func EffectAt(req Request, path object.Pattern) (_ rule.Effect, reason string, _ error) {
	t, err := req.lookup()
	if err != nil || t == nil {
		return rule.Update, "", err
	}
	result, err := simulate(req, t, path)
	effect := rule.Update
	for _, change := range result.Changes {
		if change.Effect > effect && path.Overlaps(change.Path) {
			effect, reason = change.Effect, change.Reason
		}
	}
	return effect, reason, err
}

func (req Request) lookup() (*rule.Type, error) {
	gvk := object.GVK(req.Desired)
	switch live := object.GVK(req.Live); {
	case req.Manager == "":
		return nil, req.fail(ErrRequest, errors.New("no field manager"))
	case gvk.Kind == "" || gvk.Version == "":
		return nil, req.fail(ErrDesired, errors.New("apiVersion and kind are required"))
	case live.GroupKind() != gvk.GroupKind():
		return nil, req.fail(ErrLive, fmt.Errorf("its kind is %q", live.GroupKind()))
	}
	return req.Catalog.Lookup(gvk), nil
}

func (req Request) fail(cause, detail error) error {
	return &Error{Object: object.IDOf(req.Desired), Err: fmt.Errorf("%w: %w", cause, detail)}
}
