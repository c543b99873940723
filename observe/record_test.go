package observe_test

import (
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

// Users have these stored. Every later release must read them so: add to this
// table, and never change it.
var version1 = map[string]observe.Record{
	`r1{}`: {},
	`r1{o=shop;d=v1-abc;h=rules123;p;r}`: {
		Owner: "shop", Digest: "v1-abc", RulesID: "rules123", Protect: true, Retain: true,
	},
	`r1{c=port:80;c=name:web;u=config/prod/app;a=network//net/n1;b=pod//db/c41/2;b=pod//x//3}`: {
		Claims: []string{"port:80", "name:web"},
		Links: []observe.Link{
			{On: desired.Key{Kind: "config", Scope: "prod", Name: "app"}},
			{On: desired.Key{Kind: "network", Name: "net"}, Link: desired.Attached, ID: "n1"},
			{On: desired.Key{Kind: "pod", Name: "db"}, Link: desired.Bound, ID: "c41", Ordinal: 2},
			{On: desired.Key{Kind: "pod", Name: "x"}, Link: desired.Bound, Ordinal: 3},
		},
	},
	`r1{d=v1-abc;f=abcd}`: {Digest: "v1-abc", Unfollowed: "abcd"},
	`r1{t=config//a/abcd.1;t=config//b/abcd.2}`: {
		Content: map[desired.Key]string{{Kind: "config", Name: "b"}: "abcd.2", {Kind: "config", Name: "a"}: "abcd.1"},
	},
	`r1{o=%25%2F%3B%3D%7B%7D%22%27%5C%20%0A%FF%C3%A9}`: {Owner: "%/;={}\"'\\ \n\xffé"},
}

func TestRecordsOfVersion1(t *testing.T) {
	var got observe.Record // used again, as the planner does
	for text, want := range version1 {
		assert.Equal(t, text, want.String())
		for _, saved := range []string{text, text + "\n", " " + text + "\r\n"} {
			require.NoError(t, got.Parse(saved))
			assert.Empty(t, cmp.Diff(want, got, cmpopts.EquateEmpty()), saved)
		}
	}
}

func TestFieldsInCapitalsArePassedOver(t *testing.T) {
	var got observe.Record
	require.NoError(t, got.Parse("r1{X=a/b;o=us;Y}"))
	assert.Equal(t, "r1{o=us}", got.String())
}

var unreadable = map[string]error{
	"":                    observe.ErrBadRecord,
	"garbage":             observe.ErrBadRecord,
	"2{}":                 observe.ErrBadRecord,
	"r0{}":                observe.ErrBadRecord,
	"r1{o=us;p":           observe.ErrBadRecord,
	"r1{o=us;}":           observe.ErrBadRecord,
	"r1{o=us;o=them}":     observe.ErrBadRecord,
	"r1{o=a/b}":           observe.ErrBadRecord,
	"r1{o=a b}":           observe.ErrBadRecord,
	"r1{o=%4}":            observe.ErrBadRecord,
	"r1{o=%+4}":           observe.ErrBadRecord,
	"r1{p=no}":            observe.ErrBadRecord,
	"r1{7=1}":             observe.ErrBadRecord,
	"r1{x=1}":             observe.ErrNewerRecord,
	"r1{b=k//n/id/-1}":    observe.ErrBadRecord,
	"r1{b=k//n/id/1/6th}": observe.ErrBadRecord,
	"r1{}r1{}":            observe.ErrBadRecord,
	"r2{anything}":        observe.ErrNewerRecord,
	"r10":                 observe.ErrNewerRecord,
}

func TestUnreadableRecords(t *testing.T) {
	for text, want := range unreadable {
		r := observe.Record{Owner: "before"}
		assert.ErrorIs(t, r.Parse(text), want, text)
		assert.Equal(t, "r1{}", r.String(), text)
	}
}

func FuzzRecord(f *testing.F) {
	for text := range version1 {
		f.Add(text)
	}
	for text := range unreadable {
		f.Add(text)
	}
	printable := regexp.MustCompile(`^[!-~]+$`)
	roundTrip := func(t *testing.T, r observe.Record) {
		var again observe.Record
		require.NoError(t, again.Parse(r.String()))
		require.Empty(t, cmp.Diff(r, again, cmpopts.EquateEmpty()))
		require.Regexp(t, printable, r.String())
	}
	f.Fuzz(func(t *testing.T, text string) {
		var r observe.Record
		if r.Parse(text) == nil {
			roundTrip(t, r)
		}
		key := desired.Key{Kind: text, Scope: text[len(text)/2:], Name: text[:len(text)/2]}
		roundTrip(t, observe.Record{
			Owner: text, Claims: []string{text}, Links: []observe.Link{{On: key, ID: text}}, Content: map[desired.Key]string{key: text},
		})
		parsed, err := desired.ParseKey(key.String())
		require.NoError(t, err)
		require.Equal(t, key, parsed)
	})
}
