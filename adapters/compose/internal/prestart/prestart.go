// Package prestart reads pre_start hooks as Compose 5.5 does. The loader of
// compose-go 2.16 copies a service's attributes into its hooks, where that of
// 2.15, which Compose 5.5 has, copies only the image.
package prestart

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
)

// A Hook has the attributes that Compose 5.5 knows, in the order in which it hashes them.
type Hook struct {
	Command     types.ShellCommand      `json:"command"`
	Image       string                  `json:"image,omitempty"`
	User        string                  `json:"user,omitempty"`
	Privileged  bool                    `json:"privileged,omitempty"`
	WorkingDir  string                  `json:"working_dir,omitempty"`
	Environment types.MappingWithEquals `json:"environment,omitempty"`
	PerReplica  bool                    `json:"per_replica,omitempty"`

	// Newer names the hook's other attributes, for which Compose 5.5 refuses the file.
	Newer []string `json:"-"`
}

var known = []string{"command", "image", "user", "privileged", "working_dir", "environment", "per_replica"}

// extension is where a loaded hook keeps its declaration.
const extension = "x-reconplan-declared"

// A declaration says what the file has in a hook.
type declaration struct {
	attributes []string
	variables  map[string]bool // whether each has a value
}

// Mark notes in a hook of a Compose file's model what it declares, before the loader adds to that.
func Mark(hook map[string]any) {
	d := declaration{attributes: slices.Collect(maps.Keys(hook)), variables: map[string]bool{}}
	var environment types.MappingWithEquals
	if environment.DecodeMapstructure(hook["environment"]) == nil { // the loader reports what is wrong with it
		for name, value := range environment {
			d.variables[name] = value != nil
		}
	}
	hook[extension] = d
}

// Of returns a service's hooks without what they have inherited. Where a hook
// has no mark, whatever it has in common with the service counts as inherited.
func Of(service *types.ServiceConfig) (hooks []Hook, _ error) {
	if len(service.PreStart) == 0 {
		return nil, nil
	}
	var inherited map[string]json.RawMessage
	if err := recode(service.ContainerSpec, &inherited); err != nil {
		return nil, err
	}
	for i := range service.PreStart {
		hook, err := own(&service.PreStart[i], inherited, service.Environment)
		if err != nil {
			return nil, err
		}
		hooks = append(hooks, hook)
	}
	return hooks, nil
}

func own(loaded *types.PreStartHook, inherited map[string]json.RawMessage, environment types.MappingWithEquals) (hook Hook, _ error) {
	var attributes map[string]json.RawMessage
	if err := recode(loaded, &attributes); err != nil {
		return hook, err
	}
	declared, _ := loaded.Extensions[extension].(declaration)
	maps.DeleteFunc(attributes, func(name string, value json.RawMessage) bool {
		return string(value) == "null" || bytes.Equal(value, inherited[name]) && !slices.Contains(declared.attributes, name)
	})
	if err := recode(attributes, &hook); err != nil {
		return hook, err
	}
	hook.Image, hook.Environment = loaded.Image, declared.ownVariables(loaded.Environment, environment)
	hook.Newer = slices.DeleteFunc(slices.Sorted(maps.Keys(attributes)), func(name string) bool { return slices.Contains(known, name) })
	return hook, nil
}

func (d declaration) ownVariables(loaded, inherited types.MappingWithEquals) types.MappingWithEquals {
	variables := types.MappingWithEquals{}
	for name, value := range loaded {
		other, shared := inherited[name]
		shared = shared && (value == other || value != nil && other != nil && *value == *other)
		switch hasValue, declared := d.variables[name]; {
		case declared && !hasValue:
			variables[name] = nil
		case declared || !shared:
			variables[name] = value
		}
	}
	return variables
}

func recode[From, To any](from From, to *To) error {
	document, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(document, to)
}
