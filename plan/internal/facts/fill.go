package facts

import (
	"errors"
	"fmt"
	"iter"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

// Which instance provides an output is a decision, so a value that takes one is
// filled and judged later: by package decide, and again by a walk. This file does
// that for them, and writes nothing to the World.

// A Reading is what is known of an output.
type Reading struct {
	Value    any // as it was last seen, if Found
	Found    bool
	Provider string // the id of the instance that has it
	Outlook  Outlook
}

// Outlook says what becomes of an output while a plan runs.
type Outlook uint8

// The outlooks, from the surest.
const (
	Stands  Outlook = iota // if it is not found, its provider is optional and absent
	MayMove                // its instance is written to or started
	Moves                  // a new instance provides it
	Missing                // it is not observed, and nothing in the plan brings it
)

// A Filled is a replica's desired value once it has taken its outputs, as far as those are known.
type Filled struct {
	Value    any
	Digest   hash.Digest // unless the kind has its own
	Readings []Reading   // of each of its takes

	// Failed is the take that is missing, or else has Err. The rest then counts for nothing.
	Failed *Take
	Err    error

	takes    []Take
	contents map[int32]filledContent // of the templates that it tracks
}

type filledContent struct {
	text    string // "" if it is not known
	outlook Outlook
}

// Unknown yields the takes whose outputs are known only once the plan has run that far.
func (f *Filled) Unknown() iter.Seq2[*Take, Reading] {
	return func(yield func(*Take, Reading) bool) {
		if f == nil {
			return
		}
		for i, r := range f.Readings {
			if r.Outlook != Stands && !yield(&f.takes[i], r) {
				return
			}
		}
	}
}

// IsKnown reports whether a value, and the content that it tracks, are final. Nil is.
func (f *Filled) IsKnown() bool {
	for range f.Unknown() {
		return false
	}
	return f == nil || f.Failed == nil && f.outlook() == Stands
}

// outlook returns the least sure among the outputs that the digest and the tracked content rest on.
func (f *Filled) outlook() (o Outlook) {
	for t, r := range f.Unknown() {
		if t.Matters() {
			o = max(o, r.Outlook)
		}
	}
	for _, c := range f.contents {
		o = max(o, c.outlook)
	}
	return o
}

// A Filler fills each replica once, with the outputs that Read gives.
type Filler struct {
	World *World
	Read  func(*Take) Reading

	filled map[catalog.Replica]*Filled
}

// Filled returns what Fill has returned for a replica, or nil. It writes nothing.
func (f *Filler) Filled(g *Group, member Member) *Filled { return f.filled[replicaOf(g, member)] }

// Fill returns the value of a replica of a template.
func (f *Filler) Fill(g *Group, member Member) *Filled {
	if filled := f.Filled(g, member); filled != nil {
		return filled
	}
	filled := f.fillValue(g, member)
	for _, n := range f.World.Needs(g, member) {
		if to := &f.World.Groups[n.To]; n.Is(catalog.Content) && to.IsTemplate && g.Wanted {
			if filled.contents == nil {
				filled.contents = map[int32]filledContent{}
			}
			filled.contents[n.To] = f.content(to)
		}
	}
	if f.filled == nil {
		f.filled = map[catalog.Replica]*Filled{}
	}
	f.filled[replicaOf(g, member)] = filled
	return filled
}

func (f *Filler) fillValue(g *Group, member Member) *Filled {
	filled := &Filled{Value: g.Value(member), takes: f.World.Takes(g, member)}
	for t := range flat.Each(filled.takes) {
		r := f.Read(t)
		if filled.Readings = append(filled.Readings, r); r.Found {
			filled.Err = filled.take(g.Kind, t, r.Value)
		} else if r.Outlook == Moves { // so that a wrong path shows before anything is made
			if err := (&Filled{Value: filled.Value}).take(g.Kind, t, t.Sample); errors.Is(err, errStrays) {
				filled.Err = err
			}
		}
		if r.Outlook == Missing || filled.Err != nil {
			filled.Failed = t
			return filled
		}
	}
	if g.Kind.Digest == nil {
		filled.Digest, _ = g.Kind.Recorded.Sum(filled.Value) // take has read all that is new
	}
	return filled
}

var errStrays = errors.New("its function may write to")

// take fills in one output. What a plan prices and hides is the take's path, so nothing else may change.
func (f *Filled) take(k *kinds.Kind, t *Take, output any) error {
	value, err := t.Fill(f.Value, output)
	if err != nil {
		return err
	}
	changes, err := k.Rules.CompareApplied(value, f.Value, f.Value)
	if err == nil {
		_, err = k.Whole.Sum(value)
	}
	stray := flat.Find(changes, func(c *diff.Change) bool { return !diffs.Overlap(c.Path, t.Path) })
	switch {
	case stray != nil && t.Sensitive: // a path can hold the output too, as a key
		return fmt.Errorf("%w %s, and nowhere else", errStrays, t.Pattern)
	case stray != nil:
		return fmt.Errorf("%w %s, but writes to %v", errStrays, t.Pattern, stray.Path)
	case err != nil && t.Sensitive:
		return errors.New("its function makes a value that cannot be read")
	case err == nil:
		f.Value = value
	}
	return err
}

func (f *Filler) content(g *Group) (c filledContent) {
	if f.World.Content(g.Index) == "" {
		return c
	}
	for member := range g.Members() {
		filled := f.Fill(g, member)
		if c.outlook = max(c.outlook, filled.outlook()); filled.Failed != nil {
			return filledContent{}
		}
	}
	c.text = f.World.contentOf(g, f.World.contents.wanted, f)
	return c
}
