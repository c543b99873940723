package facts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
)

// A content is what a record says of a resource whose content it tracks: a few
// letters for that resource's rules and the keys that it tracks in turn, a dot,
// and more letters for its values and theirs. Two contents can be compared only
// if their first parts are equal.
const (
	contentRulesSize  = 4
	contentValuesSize = 20

	// unknownContent is under rules like no other, so nothing is compared with it.
	unknownContent = "----."
)

// contents has the facts about content, by the index of a group. It is empty if no need tracks any.
type contents struct {
	wanted []string // "" if it is not tracked, or what it will hold is not known

	// The first release took what a set with no replicas tracks to be unknown, and
	// its records say so. This is wanted in that way, if there is such a set.
	ofFirstRelease []string

	unrecorded []bool           // some tracker's record cannot tell whether it has changed
	unfollowed map[int32]string // its own record says that such a tracker is yet to follow
}

// TracksContent reports whether any need in the spec tracks content.
func (w *World) TracksContent() bool { return w.contents.wanted != nil }

// HasContentOfFirstRelease reports whether what some content is depends on who else tracks it.
func (w *World) HasContentOfFirstRelease() bool { return w.contents.ofFirstRelease != nil }

// Content returns the wanted content of the group with an index, or "" if that is not known.
func (w *World) Content(group int32) string { return w.contents.wanted[group] }

func (w *World) hashContents() {
	if w.Spec.Flags&catalog.Content == 0 {
		return
	}
	w.contents.wanted = w.contentsTrackedBy(func(*Group) bool { return true })
	w.contents.unrecorded = make([]bool, len(w.Groups))
	isEmpty := func(g *Group) bool { return g.Set != nil && (g.Size() == 0 || len(g.Instances) == 0) }
	if flat.Any(w.Groups, func(g *Group) bool { return isEmpty(g) && g.Wanted && w.Content(g.Index) != "" }) {
		w.contents.ofFirstRelease = w.contentsTrackedBy(func(g *Group) bool { return !isEmpty(g) })
	}
}

// contentsTrackedBy returns the content of each resource that one of some trackers tracks.
func (w *World) contentsTrackedBy(isTracker func(*Group) bool) []string {
	tracked := make([]bool, len(w.Spec.Resources))
	for g := range flat.Each(w.Groups[:len(tracked)]) {
		for n := range w.allNeeds(g) {
			tracked[n.To] = tracked[n.To] || n.Is(catalog.Content) && g.Wanted && isTracker(g)
		}
	}
	contents := make([]string, len(tracked))
	for _, i := range w.Spec.Order {
		if tracked[i] {
			contents[i] = w.contentOf(&w.Groups[i], contents, new(Filler))
		}
	}
	return contents
}

// contentOf returns the content of g, given that of all that it tracks, and what outputs have filled.
func (w *World) contentOf(g *Group, contents []string, outputs *Filler) string {
	r := g.Resource
	if r.Leave != nil || g.Policy == Keep || w.Fault(g) != nil {
		return ""
	}
	rules, values := []string{g.Kind.WholeID}, []string(nil)
	for member := range g.Members() {
		filled := outputs.Filled(g, member)
		digest := w.identity(Replica{Group: g, Member: member, Filled: filled})
		if r.Mode == desired.External && r.Value == nil {
			if len(g.Instances) == 0 || g.Instances[0].Seen.Value == nil {
				return ""
			}
			digest, _ = g.Kind.Whole.Sum(g.Instances[0].Seen.Value)
		}
		values = append(values, string(digest))
		for _, n := range w.Needs(g, member) {
			if n.Is(catalog.Content) {
				content, key := cmp.Or(filled.content(n, contents).text, unknownContent), w.Groups[n.To].Key // the key decides the order of the values
				rules, values = append(rules, key.Kind, key.Scope, key.Name, content[:contentRulesSize]), append(values, content)
			}
		}
	}
	return ShortDigest(rules, contentRulesSize) + "." + ShortDigest(values, contentValuesSize)
}

// content returns what a need tracks: as the outputs make it, or else as it is in contents.
func (f *Filled) content(n Need, contents []string) filledContent {
	if f != nil {
		if c, isTemplate := f.contents[n.To]; isTemplate {
			return c
		}
	}
	return filledContent{text: contents[n.To]}
}

// RecordedContents returns what a write to a replica records of the content that
// it tracks, given what its record said before.
func (w *World) RecordedContents(r Replica, before map[desired.Key]string) (record map[desired.Key]string) {
	for _, n := range w.Needs(r.Group, r.Member) {
		if !n.Is(catalog.Content) {
			continue
		}
		if record == nil {
			record = map[desired.Key]string{}
		}
		key := *w.Groups[n.To].Key
		record[key] = cmp.Or(r.Filled.content(n, w.contents.wanted).text, before[key], unknownContent)
	}
	return record
}

// A tracking is the content of one need, as an instance's record has it and as it is wanted.
type tracking struct {
	had, want      string
	outlook        Outlook // of the outputs that want rests on
	underFormerKey bool
	comparable     bool
}

func (w *World) tracking(in *Instance, record *observe.Record, n Need) (t tracking) {
	g, wanted := &w.Groups[n.To], in.Filled.content(n, w.contents.wanted)
	if t.had, t.want, t.outlook = record.Content[*g.Key], wanted.text, wanted.outlook; t.had == "" {
		for _, former := range g.Resource.Formerly {
			if t.had = record.Content[former]; t.had != "" {
				t.underFormerKey = true
				break
			}
		}
	}
	alike := func(want string) bool { return want != "" && strings.HasPrefix(t.had, want[:contentRulesSize]) }
	if old := w.contents.ofFirstRelease; old != nil && t.want != "" && !alike(t.want) && alike(old[n.To]) {
		t.want = old[n.To]
	}
	t.comparable = t.want != "" && in.Record.Found && (t.had == "" || alike(t.want))
	return t
}

// HasContent reports whether an instance's record shows the wanted content of a need.
func (w *World) HasContent(in *Instance, n Need) bool {
	t := w.tracking(in, new(in.ReadRecord()), n)
	return t.had == t.want && t.outlook == Stands
}

// judgeContent compares the content that an instance tracks with its record.
func (w *World) judgeContent(in *Instance, record *observe.Record) {
	recorded := 0
	for _, n := range w.Needs(in.Group, in.Member) {
		if !n.Is(catalog.Content) {
			continue
		}
		t := w.tracking(in, record, n)
		if in.Record.Stale = in.Record.Stale || t.underFormerKey; t.had != "" {
			recorded++
		}
		switch {
		case t.want == "" || t.want == t.had && t.outlook == Stands:
		case t.comparable && t.outlook == MayMove:
			certain := cmp.Or(in.Verdict, new(Verdict)).Certain
			in.Verdict = w.WithContentChange(in, in.Verdict, n)
			in.Verdict.SetCertain(max(certain, diff.Update))
		case t.comparable:
			in.Verdict = w.WithContentChange(in, in.Verdict, n)
		default:
			in.ContentUnrecorded, in.Record.Stale = true, true
		}
	}
	in.Record.Stale = in.Record.Stale || recorded != len(record.Content)
}

// WithContentChange returns a copy of an instance's verdict that also says that the content of a need has changed.
func (w *World) WithContentChange(in *Instance, v *Verdict, n Need) *Verdict {
	impact := min(in.Group.Kind.UntracedImpact(), diff.Replace)
	if n.Is(catalog.Restart) {
		impact = max(impact, diff.Restart)
	}
	var with Verdict
	if v != nil {
		if len(v.Contents) > 0 && min(v.OfValue, v.Certain) >= impact {
			return v // one is reason enough
		}
		with = *v
	}
	if with.Impact <= diff.Deferred {
		with.Reason = cause.ContentChanged
	}
	with.Contents = append(slices.Clip(with.Contents), ContentChange{&w.Groups[n.To], impact})
	with.Raise(impact)
	return &with
}
