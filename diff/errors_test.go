package diff_test

import (
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/diff"
)

type marshaler func() ([]byte, error)

func (m marshaler) MarshalJSON() ([]byte, error) { return m() }

func nested(depth int, leaf any) any {
	for range depth {
		leaf = []any{leaf}
	}
	return leaf
}

type (
	appender struct {
		Shown  int
		hidden string
	}
	streamer   appender
	quotedText struct {
		S string `json:",string"`
	}
)

func (a appender) AppendText(b []byte) ([]byte, error) { return append(b, a.hidden...), nil }

func (s *streamer) MarshalJSONTo(w io.StringWriter) error {
	_, err := w.WriteString(s.hidden)
	return err
}

func TestUnreadableValues(t *testing.T) {
	loop := object{}
	loop["self"] = loop
	for name, tc := range map[string]struct {
		value any
		cause error
		path  string
	}{
		"func":     {func() {}, diff.ErrUnsupported, ""},
		"channel":  {[]any{1, make(chan int)}, diff.ErrUnsupported, "/1"},
		"NaN":      {math.NaN(), diff.ErrUnsupported, ""},
		"map keys": {map[bool]int{}, diff.ErrUnsupported, ""},
		"opaque":   {struct{ hidden string }{"hunter2"}, diff.ErrOpaque, ""},
		"appends":  {appender{1, "hunter2"}, diff.ErrOpaque, ""},
		"streams":  {&streamer{1, "hunter2"}, diff.ErrOpaque, ""},
		"quoted":   {quotedText{"\xff"}, diff.ErrUnsupported, "/S"},
		"cycle":    {loop, diff.ErrCycle, "/self"},
		"too deep": {nested(1000, 1), diff.ErrTooDeep, strings.Repeat("/0", 999)},
		"fails":    {marshaler(func() ([]byte, error) { return nil, errors.New("hunter2") }), diff.ErrMarshal, ""},
		"panics":   {marshaler(func() ([]byte, error) { panic("hunter2") }), diff.ErrMarshal, ""},
		"not JSON": {marshaler(func() ([]byte, error) { return []byte("{hunter2"), nil }), diff.ErrMarshal, ""},
	} {
		t.Run(name, func(t *testing.T) {
			v := object{"v": tc.value}
			failures := func(rules *diff.Rules) []error {
				_, compared := rules.Compare(v, v)
				_, added := rules.Compare(v, nil)
				_, encoded := internals.AppendCanonical(rules, nil, v)
				return []error{compared, added, encoded}
			}
			for _, err := range failures(nil) {
				var e *diff.ValueError
				require.ErrorAs(t, err, &e)
				assert.ErrorIs(t, err, tc.cause)
				assert.Equal(t, "/v"+tc.path, e.Path.Pointer())
			}
			for _, err := range failures(compile(t, diff.Sensitive("v"))) {
				require.ErrorIs(t, err, tc.cause)
				assert.ErrorContains(t, err, "cannot read v: ")
				assert.NotContains(t, err.Error(), "hunter2")
			}
			assert.NoError(t, errors.Join(failures(compile(t, diff.Ignore("v")))...))
		})
	}

	_, err := diff.Compare(nested(1000, 1), nested(1000, 2))
	assert.NoError(t, err, "the limit itself")
	_, err = compile(t, diff.Normalize("**", func(int) int { panic("no") })).Compare(1, 1)
	assert.ErrorIs(t, err, diff.ErrMarshal)
}

func TestBadRules(t *testing.T) {
	for _, tc := range []struct {
		rule   diff.Rule
		offset int
		reason string
	}{
		{diff.Ignore(""), 0, "want a name"},
		{diff.Ignore("a..b"), 2, "want a name"},
		{diff.Ignore("a[0]"), 2, "want [*]"},
		{diff.Ignore("a[*"), 3, `want "]"`},
		{diff.Ignore("a[*]b"), 4, `want "."`},
		{diff.Ignore("a.b*"), 3, "this character"},
		{diff.Ignore(`a["b`), 2, "does not end"},
		{diff.Ignore("[\"\xff\"]"), 1, "not UTF-8"},
		{diff.Ignore("**.a" + strings.Repeat(".*", 15)), 0, "too many ways"},
		{diff.Costs(diff.None, "a"), 0, "cannot cost none"},
		{diff.Keyed("a"), 0, "at least one field"},
		{diff.Normalize[int]("a", nil), 0, "needs a function"},
		{diff.Default[any]("a", nil), 0, "is null"},
		{diff.Default("a", math.NaN()), 0, "unusable"},
		{diff.Default("**.a", object{"b": object{"a": 1}}), 0, "without end"},
		{diff.Default("**[*]", []any{nil}), 0, "without end"},
	} {
		_, err := diff.Compile(diff.Default("**.fine", object{"x": 1}), tc.rule)
		var e *diff.PatternError
		require.ErrorAs(t, err, &e, tc.reason)
		assert.Equal(t, tc.offset, e.Offset, e)
		assert.ErrorContains(t, e, tc.reason)
	}
	_, err := diff.Compile(diff.Ignore(".", "["), diff.Keyed("a"))
	assert.Len(t, strings.Split(err.Error(), "\n"), 3, "all faults at once")
}

func FuzzPattern(f *testing.F) {
	for _, seed := range []string{"a.b", `l["a.b/c"][*].*`, "**.a.**", "", "a[", `["\xff\u00e9"]`, "\xff", "a\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if len(source) > 200 || strings.Count(source, "*") > 10 {
			t.Skip("slow to compile, and no news to the parser")
		}
		// Any text can be a name, and the path to it is a pattern for it.
		for _, at := range []string{"[" + strconv.Quote(source) + "]", diff.Path{{Name: source}}.String()} {
			changes, err := compile(t, diff.Ignore(at)).Compare(object{source: 1, source + "x": 1}, object{})
			require.NoError(t, err)
			require.Len(t, changes, 1)
			require.Equal(t, source+"x", changes[0].Path[0].Name)
		}

		rules, err := diff.Compile(diff.Ignore(source))
		if err != nil {
			var e *diff.PatternError
			require.ErrorAs(t, err, &e)
			require.True(t, e.Offset >= 0 && e.Offset <= len(source), e)
			return
		}
		spelling := strings.TrimPrefix(internals.Text(rules), "skip ")
		require.Equal(t, internals.Text(rules), internals.Text(compile(t, diff.Ignore(spelling))))
	})
}
