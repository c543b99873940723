package saved

import (
	"bytes"
	"crypto/hmac"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/plan"
)

// Version 1 of the file. People keep these, so nothing in it may change its
// meaning. docs/formats.md specifies it.
const (
	formatName    = "reconplan saved plan"
	formatVersion = 1
)

type file struct {
	Format         string      `json:"format"`
	Version        int         `json:"version"`
	Text           []string    `json:"text"`
	KeyID          seal        `json:"key,omitzero"`
	IgnoreVersions bool        `json:"ignoreVersions,omitzero"`
	Options        seal        `json:"options,omitzero"`
	Approvals      []seal      `json:"approvals,omitzero"` // sorted
	Held           []place     `json:"held,omitzero"`
	Operations     []operation `json:"operations,omitzero"`
	Seal           seal        `json:"seal,omitzero"` // of all the rest
}

type place struct {
	Key     desired.Key `json:"key,omitzero"`
	Ordinal int         `json:"ordinal,omitzero"`
}

type instance struct {
	place
	ID string `json:"instance,omitzero"` // as a word; empty if the plan creates it
}

type link struct {
	Link string `json:"link"`
	instance
}

type operation struct {
	Action plan.Action    `json:"action"`
	Until  plan.Condition `json:"until,omitzero"`
	instance
	Peer  instance      `json:"peer,omitzero"`
	After []int         `json:"after,omitzero"`
	Links []link        `json:"links,omitzero"`
	Seals map[Part]seal `json:"seals,omitzero"` // one that is left out was not known, and fits anything
}

// A seal is a digest under the caller's key. Digests never change between releases.
type seal = hash.Digest

type sealer struct{ key []byte }

// seal returns the seal of some values for one purpose, or "" if one cannot be read.
func (s sealer) seal(purpose string, values ...any) seal {
	digest, _ := hash.Hasher{Key: s.key}.Sum(append([]any{formatName, purpose}, values...))
	return digest
}

// token hides an approval, which is a short digest of a value under no key.
func (s sealer) token(token string) seal { return s.seal("approval", token) }

func (s sealer) keyID() seal {
	if len(s.key) == 0 {
		return ""
	}
	return s.seal("key")
}

// The last seal is that of the decoded JSON, and so covers fields that this release does not know.
func (f *file) encode(s sealer) ([]byte, error) {
	f.Format, f.Version, f.KeyID = formatName, formatVersion, s.keyID()
	unsealed, err := json.Marshal(f)
	if err != nil {
		return nil, err
	}
	f.Seal = s.seal("file", json.RawMessage(unsealed))
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(f)
	return b.Bytes(), err
}

func (f *file) decode(data []byte, s sealer) error {
	var fields map[string]any // so that what is read is what was sealed, whatever names are repeated
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &fields); err != nil {
		return fmt.Errorf("%w: it is cut short, or is no JSON object: %w", ErrDamaged, err)
	}
	claimed, _ := fields["seal"].(string)
	keyID, _ := fields["key"].(string)
	delete(fields, "seal")
	switch version, _ := fields["version"].(float64); {
	case fields["format"] != formatName:
		return fmt.Errorf("%w: its format is not %q", ErrDamaged, formatName)
	case version > formatVersion:
		return fmt.Errorf("%w: version %v", ErrNewer, version)
	case keyID == "" && len(s.key) > 0:
		return fmt.Errorf("%w: it was saved without one", ErrKey)
	case keyID != "" && len(s.key) == 0:
		return fmt.Errorf("%w: it was saved with one, and none is given", ErrKey)
	case keyID != string(s.keyID()):
		return fmt.Errorf("%w: it was saved with another", ErrKey)
	case !hmac.Equal([]byte(claimed), []byte(s.seal("file", fields))):
		return fmt.Errorf("%w: it has been edited since it was saved", ErrDamaged)
	}
	sealed, err := json.Marshal(fields)
	if err == nil {
		err = json.Unmarshal(sealed, f)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNewer, err) // it is whole, so it has an action that is not known here
	}
	for i, op := range f.Operations {
		if slices.ContainsFunc(op.After, func(id int) bool { return id < 1 || id > i }) {
			return fmt.Errorf("%w: operation %d comes after one that is not before it", ErrDamaged, i+1)
		}
	}
	return nil
}
