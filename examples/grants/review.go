package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"github.com/reconplan/reconplan/examples/internal/commandkey"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/saved"
)

// A planFile has the flags that are needed to build the plan again. They need no seal: whatever plan they lead to
// is checked against the one that was saved.
type planFile struct {
	permissions
	Plan json.RawMessage `json:"plan"`
}

func savePlan(path string, p *plan.Plan, given permissions, key []byte) error {
	sealed, err := saved.Marshal(p, saved.Options{Key: key})
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(planFile{given, sealed}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o666)
}

func loadPlan(path string, key []byte) (*saved.Plan, permissions, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, permissions{}, err
	}
	var f planFile
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &f); err != nil {
		return nil, permissions{}, fmt.Errorf("%s: %w, or is not from plan --out: %w", path, saved.ErrDamaged, err)
	}
	reviewed, err := saved.Unmarshal(f.Plan, key)
	if err != nil {
		return nil, permissions{}, fmt.Errorf("%s: %w", path, commandkey.Explain(err))
	}
	return reviewed, f.permissions, nil
}
