package compose

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/image"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/volume"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// State is what an engine has. It may include what belongs to other projects,
// and is better for it: their containers take names and ports, and hold
// networks and volumes. Of two entries for one thing, the later counts.
type State struct {
	Containers []container.InspectResponse
	Networks   []network.Inspect
	Volumes    []volume.Volume

	// Images say what each image name resolves to now. A container whose image
	// is not among them is taken to have the right one.
	Images []image.InspectResponse

	// InSwarm says that the engine is a node of a Swarm, as does any network with
	// the scope "swarm". A worker lists an overlay network only while it uses it,
	// so an external network that is not listed is then taken to exist.
	InSwarm bool
}

// Add adds the output of `docker inspect` to s: containers, networks, volumes
// and images in any mix. It takes any sequence of JSON arrays and objects, in
// UTF-8 or, with a byte-order mark, UTF-16. Of an entry that the API's types
// cannot hold, as some from earlier engines, it keeps only what a plan reads.
//
// Anything else, an empty file included, gives an error that wraps
// [ErrNotInspect], and leaves s as it was.
func (s *State) Add(inspectOutput []byte) error {
	entries, err := splitEntries(inspectOutput)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotInspect, err)
	}
	var read State
	for i, entry := range entries {
		if err := read.addEntry(entry); err != nil {
			return fmt.Errorf("%w: entry %d: %w", ErrNotInspect, i+1, err)
		}
	}
	if err := read.check(); err != nil {
		return err
	}
	*s = State{
		Containers: slices.Concat(s.Containers, read.Containers),
		Networks:   slices.Concat(s.Networks, read.Networks),
		Volumes:    slices.Concat(s.Volumes, read.Volumes),
		Images:     slices.Concat(s.Images, read.Images),
		InSwarm:    s.InSwarm,
	}
	return nil
}

func splitEntries(output []byte) (entries []json.RawMessage, err error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), output)
	if err != nil {
		return nil, err
	}
	// Files that were joined keep their byte-order marks.
	text = bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n"))
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("the input is empty; write [] for an empty engine")
	}
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF):
			return entries, nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errors.New("the input is cut short")
		case err != nil:
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				line := 1 + bytes.Count(text[:min(int(syntax.Offset), len(text))], []byte("\n"))
				return nil, fmt.Errorf("line %d is not JSON: %w", line, err)
			}
			return nil, err
		}
		items := []json.RawMessage{value}
		if value[0] == '[' {
			items = nil
			if err := json.Unmarshal(value, &items); err != nil {
				return nil, err
			}
		}
		entries = append(entries, items...)
	}
}

// check refuses entries that lack what a plan must not guess.
func (s *State) check() error {
	var faults []error
	flag := func(format string, args ...any) {
		faults = append(faults, fmt.Errorf("%w: %s", ErrNotInspect, fmt.Sprintf(format, args...)))
	}
	for i := range s.Containers {
		if c := &s.Containers[i]; c.ID == "" || containerName(c) == "" || c.State == nil || c.Config == nil {
			flag("container %d (%q) lacks its Id, Name, State or Config", i+1, c.Name)
		}
	}
	for i, n := range s.Networks {
		if n.ID == "" || n.Name == "" {
			flag("network %d (%q) lacks its Id or Name", i+1, n.Name)
		}
	}
	for i, v := range s.Volumes {
		if v.Name == "" {
			flag("volume %d lacks its Name", i+1)
		}
	}
	for i := range s.Images {
		if s.Images[i].ID == "" {
			flag("image %d lacks its Id", i+1)
		}
	}
	return errors.Join(faults...)
}
