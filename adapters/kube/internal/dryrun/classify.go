package dryrun

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// classify raises the effect of each change that the server refuses.
func (s *simulation) classify(changes []Change, next object.Map) {
	locks := s.t.Locks(s.old, next, s.req.Minor)
	slices.SortStableFunc(locks, func(a, b rule.Lock) int { return cmp.Compare(a.Broken, b.Broken) })
	for _, lock := range locks {
		if lock.Broken != "" {
			blame(changes, lock.Broken, lock.Effect, lock.Reason)
			continue
		}
		for i, change := range changes {
			if s.breaks(change, lock) {
				changes[i].raise(lock.Effect, lock.Reason)
			}
		}
	}

	// A replacement starts from the manifest alone, so what the merge left behind is no obstacle to it.
	if !slices.ContainsFunc(changes, func(c Change) bool { return c.Effect == rule.Replace }) {
		for _, fault := range s.newFaults(next) {
			blame(changes, fault.Field, rule.Forbidden, describe(fault))
		}
	} else if obstacle := s.obstacleToCreate(); obstacle != "" {
		for i, change := range changes {
			if change.Effect == rule.Replace {
				changes[i].raise(rule.Forbidden, change.Reason+", and the manifest cannot be created afresh: "+obstacle)
			}
		}
	}
}

func (c *Change) raise(effect rule.Effect, reason string) {
	if effect > c.Effect {
		c.Effect, c.Reason = effect, reason
	}
}

func (s *simulation) breaks(change Change, lock rule.Lock) bool {
	if n := s.t.Shape.At(change.Path); n != nil && n.Quantity && sameAmount(change.Old, change.New) {
		return false // The server stores the new spelling, but does not count it as a change of value.
	}
	switch change.Op {
	case Added:
		return touches(lock, change.Path, change.New)
	case Removed:
		return touches(lock, change.Path, change.Old)
	}
	return lock.Paths.Covers(change.Path) && !lock.Except.Covers(change.Path)
}

func sameAmount(a, b any) bool {
	x, ok := shape.ParseQuantity(a)
	y, alsoOK := shape.ParseQuantity(b)
	return ok && alsoOK && x.Equal(y)
}

// touches reports whether a value that comes or goes whole has a part that is locked.
func touches(lock rule.Lock, at object.Path, value any) bool {
	if !lock.Paths.Overlaps(at) || lock.Except.Covers(at) {
		return false
	}
	if lock.Paths.Covers(at) && !lock.Except.Overlaps(at) {
		return true
	}
	for name, child := range object.Child(value) {
		if touches(lock, at.Field(name), child) {
			return true
		}
	}
	for i, item := range object.List(value) {
		if touches(lock, at.Item(i), item) {
			return true
		}
	}
	return false
}

// newFaults leaves out what was wrong before: the server accepted that, so it is more lenient than we are.
func (s *simulation) newFaults(next object.Map) field.ErrorList {
	faults := sorted(s.t.Validate(next, false))
	if len(faults) == 0 {
		return nil
	}
	before := s.t.Validate(s.old, false)
	return slices.DeleteFunc(faults, func(fault *field.Error) bool {
		return slices.ContainsFunc(before, func(known *field.Error) bool { return describe(known) == describe(fault) })
	})
}

// obstacleToCreate says why the server would refuse the manifest as a new object, or is empty.
func (s *simulation) obstacleToCreate() string {
	if len(s.unknown) > 0 {
		first := slices.MinFunc(s.unknown, func(a, b Change) int { return comparePaths(a.Path, b.Path) })
		return first.Path.String() + " is not in the schema"
	}
	manifest := maps.Clone(s.desired)
	s.keepServerFields(manifest)
	if s.t.SeparateStatus {
		delete(manifest, "status")
	}
	fresh, err := s.t.Store(manifest, nil)
	if err != nil {
		return s.redact(err).Error()
	}
	if faults := sorted(s.t.Validate(fresh, true)); len(faults) > 0 {
		return describe(faults[0])
	}
	return ""
}

func sorted(faults field.ErrorList) field.ErrorList {
	slices.SortFunc(faults, func(a, b *field.Error) int { return cmp.Compare(describe(a), describe(b)) })
	return faults
}

// describe words a fault without the value at fault.
func describe(fault *field.Error) string {
	return strings.TrimPrefix(fault.Field+": ", "<nil>: ") + cmp.Or(fault.Detail, fault.Type.String())
}

// blame raises the changes nearest to a field that the server names. The field itself need not have
// changed: a change of strategy is refused at the rollingUpdate that it leaves behind.
func blame(changes []Change, serverPath string, effect rule.Effect, reason string) {
	target := words(serverPath)
	distances := make([]int, len(changes))
	for i, change := range changes {
		distances[i] = len(target) - nearness(change.Path, target)
	}
	least := slices.Min(distances)
	for i := range changes {
		if distances[i] == least {
			changes[i].raise(effect, reason)
		}
	}
}

// nearness counts the words that a path has in common with one of the server's, from the start.
func nearness(at object.Path, target []string) (n int) {
	var path []string
	for _, step := range at {
		path = append(path, words(step.Token())...)
	}
	for n < min(len(path), len(target)) && path[n] == target[n] {
		n++
	}
	return n
}

func words(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
}

// Verdict returns how a stored object differs from the next, and why the server would refuse that update, if it would.
func Verdict(t *rule.Type, old, next object.Map, minor int) (changes []Change, refusal string) {
	if changes = compare(t.Shape, old, next); len(changes) > 0 {
		s := simulation{req: Request{Minor: minor}, t: t, desired: next, live: old, old: old}
		s.classify(changes, next)
	}
	for _, c := range changes {
		if c.Effect > rule.Update {
			return changes, c.Path.String() + ": " + c.Reason
		}
	}
	return changes, ""
}
