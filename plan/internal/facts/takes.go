package facts

import (
	"fmt"
	"strconv"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/sealed"
)

// A Take is an output that a replica takes, with what its kind says of the field that it fills.
type Take struct {
	catalog.Take
	Path   diff.Path
	Impact diff.Impact // of a change at Path
}

// Matters reports whether an instance is written again when the output moves.
func (t *Take) Matters() bool { return t.Impact > diff.Deferred }

var diffs = sealed.Open(new(diff.Rules))

// addTakes prices the outputs that a spec's resources take.
func (d *digests) addTakes(spec *Spec) (errs []error) {
	if spec.Takes != nil {
		d.takes = make(map[catalog.Replica][]Take, len(spec.Takes))
	}
	for replica, takes := range spec.Takes {
		key := spec.Resources[replica.Resource].Key
		for _, declared := range takes {
			t := Take{Take: declared}
			var err error
			if t.Path, t.Impact, err = diffs.Field(d.kinds.Of(key.Kind).Rules, t.Pattern); err != nil {
				errs = append(errs, &desired.Error{Key: key, Err: fmt.Errorf("%w: the path of the output %q: %w", desired.ErrInvalidField, t.Output, err)})
			}
			d.takes[replica] = append(d.takes[replica], t)
		}
	}
	for replica, patterns := range spec.Secrets {
		if d.secrets == nil {
			d.secrets = map[catalog.Replica]*diff.Rules{}
		}
		var err error
		if d.secrets[replica], err = diff.Compile(diff.Sensitive(patterns...)); err != nil {
			errs = append(errs, &desired.Error{Key: spec.Resources[replica.Resource].Key, Err: fmt.Errorf("%w: %w", desired.ErrInvalidField, err)})
		}
	}
	return errs
}

// Secrets returns the rules that hide the fields of a replica which take sensitive outputs, or nil.
func (w *World) Secrets(g *Group, member Member) *diff.Rules {
	return w.digests.secrets[replicaOf(g, member)]
}

func replicaOf(g *Group, member Member) catalog.Replica {
	return catalog.Replica{Resource: g.Index, Member: int32(member)}
}

// TakesOutputs reports whether any resource of the spec takes an output.
func (w *World) TakesOutputs() bool { return w.digests.takes != nil }

// Takes returns the outputs that a replica takes.
func (w *World) Takes(g *Group, member Member) []Take { return w.digests.takes[replicaOf(g, member)] }

// markTemplates finds the groups that take outputs, or track content which does.
func (w *World) markTemplates() {
	if !w.TakesOutputs() {
		return
	}
	for _, i := range w.Spec.Order {
		g := &w.Groups[i]
		if w.Fault(g) != nil {
			continue
		}
		for n := range w.allNeeds(g) {
			g.IsTemplate = g.IsTemplate || n.Is(catalog.Takes) || n.Is(catalog.Content) && w.Groups[n.To].IsTemplate
			w.Groups[n.To].Provides = w.Groups[n.To].Provides || n.Is(catalog.Takes)
		}
	}
}

// Lineage stands for the desired values and bindings of all that can pass a change on to a
// resource. It rests on the spec alone, so it is the same once outputs have moved.
func (w *World) Lineage(g *Group) string {
	return (*w.lineages.Get(func() []string {
		lineages := make([]string, len(w.Spec.Resources))
		for _, i := range w.Spec.Order {
			var parts []string
			for member := range w.Groups[i].Members() {
				parts = append(parts, string(w.Identity(&w.Groups[i], member)))
				for _, n := range w.Needs(&w.Groups[i], member) {
					if n.Is(catalog.Takes|catalog.Content) || LinkOf(n) == desired.Bound {
						parts = append(parts, w.Groups[n.To].Key.String(), strconv.FormatBool(LinkOf(n) == desired.Bound), lineages[n.To])
					}
				}
			}
			lineages[i] = ShortDigest(parts, 32)
		}
		return lineages
	}))[g.Index]
}

// Output returns one of the outputs of an instance with an id, if it has that.
func Output(name, id string, outputs *desired.Outputs) (_ any, found bool) {
	if outputs != nil {
		if output, found := (*sealed.Open(outputs))[name]; found {
			return output, true
		}
	}
	return id, name == catalog.OutputID && id != ""
}
