// Package planfile keeps a saved plan together with the flags of the command that made it.
package planfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/reconplan/reconplan/examples/internal/commandkey"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/saved"
)

// The flags have no seal: whatever plan they lead to is checked against the one that was saved.
type file[Flags any] struct {
	Flags Flags           `json:"flags"`
	Plan  json.RawMessage `json:"plan"`
}

// Write saves a plan, and flags that encoding/json can write.
func Write[Flags any](path string, p *plan.Plan, flags Flags, options saved.Options) error {
	sealed, err := saved.Marshal(p, options)
	if err != nil {
		return err
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(file[Flags]{flags, sealed}); err != nil {
		return err
	}
	return os.WriteFile(path, data.Bytes(), 0o666)
}

// Read returns what [Write] has saved with the same key.
func Read[Flags any](path string, key []byte) (_ *saved.Plan, flags Flags, _ error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, flags, err
	}
	var f file[Flags]
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &f); err != nil {
		return nil, flags, fmt.Errorf("%s: %w: %w", path, saved.ErrDamaged, err)
	}
	if f.Plan == nil {
		return nil, flags, fmt.Errorf("%s: %w, or is not from plan --out", path, saved.ErrDamaged)
	}
	reviewed, err := saved.Unmarshal(f.Plan, key)
	switch {
	case errors.Is(err, saved.ErrKey):
		return nil, flags, fmt.Errorf("%s: %w\nset %s to the key of the command that saved it", path, err, commandkey.Variable)
	case err != nil:
		return nil, flags, fmt.Errorf("%s: %w", path, err)
	}
	return reviewed, f.Flags, nil
}
