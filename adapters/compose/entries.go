package compose

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The fields that a plan reads of each sort of entry. A "*" is any member.
var (
	containerFields = strings.Fields(`
		Id Name Image Mounts State.Status State.ExitCode State.StartedAt State.Health.Status
		Config.Image Config.Cmd Config.Entrypoint Config.Env Config.Labels Config.User Config.WorkingDir Config.Volumes
		HostConfig.NetworkMode HostConfig.IpcMode HostConfig.PidMode HostConfig.Runtime HostConfig.VolumesFrom HostConfig.PortBindings.*
		NetworkSettings.Ports.* NetworkSettings.Networks.*.NetworkID NetworkSettings.Networks.*.EndpointID`)
	networkFields = strings.Fields(`Id Name Scope Labels Containers.*.Name`)
	volumeFields  = strings.Fields(`Name Labels`)
	imageFields   = strings.Fields(`Id RepoTags RepoDigests Os Architecture Manifests Descriptor.mediaType Config.Volumes`)
)

// addEntry tells the four sorts apart by their fields, as nothing names the sort.
func (s *State) addEntry(entry json.RawMessage) error {
	var fields map[string]json.RawMessage
	if entry[0] != '{' || json.Unmarshal(entry, &fields) != nil {
		return errors.New("it is not a JSON object")
	}
	has := func(names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return fields[name] == nil })
	}
	switch {
	case has("Id", "Name", "State"):
		return appendDecoded(&s.Containers, entry, containerFields)
	case has("Id", "Name", "Labels"), has("Id", "Name", "IPAM"):
		return appendDecoded(&s.Networks, entry, networkFields)
	case has("Id", "RepoTags"):
		return appendDecoded(&s.Images, entry, imageFields)
	case has("Name", "Driver", "Labels") && !has("ID"):
		return appendDecoded(&s.Volumes, entry, volumeFields)
	}
	return errors.New("it is no container, network, volume or image; the listings of `ps` and `ls` say too little")
}

// appendDecoded falls back on the fields that are needed, as the API's types
// refuse addresses and ports that earlier engines write.
func appendDecoded[T any](list *[]T, entry json.RawMessage, needed []string) error {
	item := new(T)
	err := json.Unmarshal(entry, item)
	if err != nil {
		item = new(T)
		err = json.Unmarshal(narrowed(entry, needed), item)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("its field %s cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	*list = append(*list, *item)
	return err
}

// narrowed returns an object with only the members on the paths, unless they are null.
func narrowed(value json.RawMessage, paths []string) json.RawMessage {
	var members map[string]json.RawMessage
	if slices.Contains(paths, "") || json.Unmarshal(value, &members) != nil {
		return value
	}
	for name, member := range members {
		var beneath []string
		for _, path := range paths {
			if first, rest, _ := strings.Cut(path, "."); first == name || first == "*" {
				beneath = append(beneath, rest)
			}
		}
		if len(beneath) == 0 || string(member) == "null" {
			delete(members, name)
		} else {
			members[name] = narrowed(member, beneath)
		}
	}
	object, _ := json.Marshal(members) // each has just been read as JSON
	return object
}
