package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
)

// trackContents works out what a content link to each group records: a part for
// its rules and the keys that it tracks, a dot, and a part for its values and
// theirs. It is empty if what the group will hold is not known.
func (b *builder) trackContents() {
	if b.spec.Flags&catalog.Content == 0 {
		return
	}
	b.contents = b.contentsTrackedBy(func(*group) bool { return true })
	isEmpty := func(g *group) bool { return g.set != nil && (len(g.slots) == 0 || len(g.instances) == 0) }
	for g := range each(b.groups) {
		if isEmpty(g) && b.wanted(g) && b.contents[g.index] != "" {
			b.firstContents = b.contentsTrackedBy(func(g *group) bool { return !isEmpty(g) })
			break
		}
	}
}

// contentsTrackedBy returns the content of each group that one of the trackers tracks.
func (b *builder) contentsTrackedBy(isTracker func(*group) bool) []string {
	tracked := make([]bool, len(b.spec.Resources))
	for g := range each(b.groups[:len(tracked)]) {
		for member := range g.distinctMembers() {
			for _, n := range b.needs(g, member) {
				tracked[n.To] = tracked[n.To] || n.Is(catalog.Content) && b.wanted(g) && isTracker(g)
			}
		}
	}
	contents := make([]string, len(tracked))
	for g := range b.inOrder() {
		if tracked[g.index] {
			contents[g.index] = b.contentOf(g, contents)
		}
	}
	return contents
}

// comparableContent returns the wanted content of g, as a record that says had would put it.
func (b *builder) comparableContent(g *group, had string) string {
	want := b.contents[g.index]
	if first := b.firstContents; first != nil && first[g.index] != "" && !strings.HasPrefix(had, want[:min(len(want), contentRulesSize)]) && strings.HasPrefix(had, first[g.index][:contentRulesSize]) {
		return first[g.index]
	}
	return want
}

func (b *builder) contentOf(g *group, contents []string) string {
	r := g.resource
	if r.Leave != nil || g.policy == keep {
		return ""
	}
	rules, values := []string{g.kind.wholeID}, []string(nil)
	for member := range g.distinctMembers() {
		digest := b.identity(g, member)
		if r.Mode == desired.External && r.Value == nil {
			if len(g.instances) == 0 || g.instances[0].Value == nil {
				return ""
			}
			digest, _ = g.kind.whole.Sum(g.instances[0].Value)
		}
		values = append(values, string(digest))
		for _, n := range b.needs(g, member) {
			if content := contents[n.To]; n.Is(catalog.Content) {
				content = cmp.Or(content, unknownContent)
				key := b.groups[n.To].key // it decides the order of the values
				rules, values = append(rules, key.Kind, key.Scope, key.Name, content[:contentRulesSize]), append(values, content)
			}
		}
	}
	return shortDigest(rules, contentRulesSize) + "." + shortDigest(values, contentValuesSize)
}

const (
	contentRulesSize = 4

	// unknownContent is under rules like no other, so nothing is compared with it.
	unknownContent = "----."
)

// contentRecord returns the content that a write to a slot records.
func (b *builder) contentRecord(s *slot, before map[desired.Key]string) (record map[desired.Key]string) {
	for _, n := range b.needs(s.group, s.member) {
		key := *b.groups[n.To].key
		if !n.Is(catalog.Content) {
			continue
		}
		if record == nil {
			record = map[desired.Key]string{}
		}
		record[key] = cmp.Or(b.contents[n.To], before[key], unknownContent)
	}
	return record
}

// recordedContent returns what a record says of g, and whether under a former key.
func recordedContent(record *observe.Record, g *group) (content string, moved bool) {
	if content = record.Content[*g.key]; content != "" {
		return content, false
	}
	for _, former := range g.resource.Formerly {
		if content = record.Content[former]; content != "" {
			return content, true
		}
	}
	return "", false
}

// canCompare reports whether the content that an instance had can be set beside
// that which is wanted.
func (in *instance) canCompare(had, want string) bool {
	return want != "" && in.is(recorded) && (had == "" || strings.HasPrefix(had, want[:contentRulesSize]))
}

// judgeContent compares the content that an instance tracks with its record.
func (b *builder) judgeContent(in *instance, record *observe.Record) {
	tracked := 0
	for _, n := range b.needs(in.group, in.member) {
		if !n.Is(catalog.Content) {
			continue
		}
		to := &b.groups[n.To]
		had, moved := recordedContent(record, to)
		want := b.comparableContent(to, had)
		if moved {
			in.traits |= staleRecord
		}
		if had != "" {
			tracked++
		}
		switch {
		case want == "" || want == had:
		case !in.canCompare(had, want):
			in.traits |= blindContent | staleRecord
		default:
			in.verdict = in.verdict.withContent(in.group.kind, to, n)
		}
	}
	if tracked != len(record.Content) {
		in.traits |= staleRecord
	}
}

// withContent returns a copy of v that also says that the content of a need changed.
func (v *verdict) withContent(k *kind, to *group, n need) *verdict {
	impact := min(k.unexplained(), diff.Replace)
	if n.Is(catalog.Restart) {
		impact = max(impact, diff.Restart)
	}
	var with verdict
	if v != nil {
		if v.cause != nil && min(v.divergence, v.certain) >= impact {
			return v // one is reason enough
		}
		with = *v
		with.Findings = slices.Clip(with.Findings)
	}
	if with.Impact <= diff.Deferred {
		with.code = ReasonContentChanged
	}
	with.cause = to
	with.add(Finding{Impact: impact, Message: "the content of " + to.key.String() + " has changed"})
	return &with
}
