// Package commandkey finds the key with which the example commands seal saved plans and digests of secrets.
package commandkey

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reconplan/reconplan/plan/saved"
)

// Variable names the environment variable that holds the key, as text.
const Variable = "RECONPLAN_KEY"

// ErrTooShort is the fault of a key with fewer than [saved.MinKeySize] bytes.
var ErrTooShort = errors.New("the key is too short")

// Load returns the key in [Variable]. If that is not set, it returns the one in the file reconplan/key of the
// user's configuration folder, which it makes on first use. The text of that file is a valid value for the variable.
func Load() ([]byte, error) {
	if text, ok := os.LookupEnv(Variable); ok {
		return parse(text, "$"+Variable)
	}
	folder, err := os.UserConfigDir()
	if err != nil {
		return nil, fmt.Errorf("there is no folder to keep a key in, so set %s: %w", Variable, err)
	}
	path := filepath.Join(folder, "reconplan", "key")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = create(path); err == nil {
			text, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep a key, so set %s: %w", Variable, err)
	}
	return parse(string(text), path)
}

func parse(text, source string) ([]byte, error) {
	key := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if len(key) < saved.MinKeySize {
		return nil, fmt.Errorf("%s: %w: it has %d bytes, and needs %d", source, ErrTooShort, len(key), saved.MinKeySize)
	}
	return []byte(key), nil
}

// create links a finished file into place. So nobody reads half a key, and of two first runs one wins for both.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "key-") // with mode 0600
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(draft, rand.Text())
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		if err = os.Link(draft.Name(), path); errors.Is(err, fs.ErrExist) {
			err = nil
		}
	}
	return errors.Join(err, os.Remove(draft.Name()))
}
