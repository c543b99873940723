package commandkey

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newHome returns where the key of a new user will be.
func newHome(t *testing.T) string {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv(Variable, "") // to have it restored
	require.NoError(t, os.Unsetenv(Variable))
	folder, err := os.UserConfigDir()
	require.NoError(t, err)
	return filepath.Join(folder, "reconplan", "key")
}

func TestFirstRunsAgreeOnOnePrivateKey(t *testing.T) {
	path := newHome(t)
	keys := make([][]byte, 16)
	var runs sync.WaitGroup
	for i := range keys {
		runs.Go(func() {
			var err error
			keys[i], err = Load()
			assert.NoError(t, err)
		})
	}
	runs.Wait()

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, key := range keys {
		assert.Equal(t, string(text), string(key)+"\n")
	}
	files, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, files, 1)
	info, err := files[0].Info()
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	newHome(t)
	other, err := Load()
	require.NoError(t, err)
	assert.NotEqual(t, keys[0], other)
}

func TestLoad(t *testing.T) {
	const a, b = "aaaaaaaaaaaaaaaa", "bbbbbbbbbbbbbbbb"
	for name, c := range map[string]struct {
		variable   *string
		file, want string
	}{
		"the variable comes first":          {new(a + "\n"), b, a},
		"a file that an editor has saved":   {nil, "\ufeff" + b + "\r\n", b},
		"an empty variable is not left out": {new(""), b, ""},
		"a short file is not replaced":      {nil, b[1:], ""},
	} {
		t.Run(name, func(t *testing.T) {
			path := newHome(t)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
			require.NoError(t, os.WriteFile(path, []byte(c.file), 0o600))
			if c.variable != nil {
				t.Setenv(Variable, *c.variable)
			}
			key, err := Load()
			assert.Equal(t, c.want, string(key))
			if c.want == "" {
				assert.ErrorIs(t, err, ErrTooShort)
			}
		})
	}
}
