package planfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/saved"
)

func TestRead(t *testing.T) {
	const key = "0123456789abcdef"
	spec, err := desired.New(desired.Resource{Key: desired.Key{Kind: "role", Name: "<a&b>"}})
	require.NoError(t, err)
	snapshot, err := observe.New()
	require.NoError(t, err)
	p, err := plan.Build(spec, snapshot)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "plan.json")
	require.NoError(t, Write(path, p, []string{"--prune"}, saved.Options{Key: []byte(key)}))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	text := string(data)

	for name, c := range map[string]struct {
		text, key string
		want      error
	}{
		"as it was written": {text, key, nil},
		"from Windows":      {"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), key, nil},
		"cut":               {text[:len(text)/2], key, saved.ErrDamaged},
		"edited":            {strings.Replace(text, "create", "delete", 1), key, saved.ErrDamaged},
		"other JSON":        {`{"version": 1}`, key, saved.ErrDamaged},
		"another key":       {text, key + "!", saved.ErrKey},
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, os.WriteFile(path, []byte(c.text), 0o600))
			reviewed, flags, err := Read[[]string](path, []byte(c.key))
			require.ErrorIs(t, err, c.want)
			if c.want == nil {
				assert.Equal(t, p.String(), reviewed.String())
				assert.Equal(t, []string{"--prune"}, flags)
			}
		})
	}
}
