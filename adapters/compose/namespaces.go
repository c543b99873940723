package compose

import (
	"slices"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

// owners returns the listed containers whose namespaces a container shares.
func (e *engine) owners(c *container.InspectResponse) (found []*container.InspectResponse) {
	if c.HostConfig == nil {
		return nil
	}
	for _, n := range namespaces {
		id, shared := strings.CutPrefix(n.observed(c.HostConfig), types.ContainerPrefix)
		if !shared {
			continue
		}
		if owner := e.byID[id]; owner != nil {
			found = append(found, owner)
		} else if i := slices.IndexFunc(e.containers, func(o *container.InspectResponse) bool { return containerName(o) == id }); i >= 0 {
			found = append(found, e.containers[i])
		}
	}
	return found
}

// pins returns a container's links to the owners of its namespaces, if the engine
// removes no owner while the container exists. That is Podman, which calls every runtime "oci".
func (t *translation) pins(c *container.InspectResponse) (links []observe.Link) {
	if c.HostConfig == nil || c.HostConfig.Runtime != "oci" {
		return nil
	}
	for _, owner := range t.engine.owners(c) {
		link := observe.Link{On: desired.Key{Kind: KindContainer, Name: containerName(owner)}, Link: desired.Bound, ID: owner.ID}
		if name, isReplica := t.serviceOf(owner); isReplica {
			link.On = desired.Key{Kind: KindService, Name: name}
		}
		links = withLink(links, link)
	}
	return links
}

// pinNamedOwners keeps the owners that a replica names with "container:". The replica cannot have
// such a link itself, as a plan replaces what is bound to anything that its service does not need.
func (t *translation) pinNamedOwners(in *observe.Instance, c *container.InspectResponse) {
	links := slices.DeleteFunc(t.pins(c), func(pin observe.Link) bool { return slices.Contains(in.Links, pin) })
	if t.options.Command == Down {
		in.Links = append(in.Links, links...)
	} else if len(links) > 0 {
		t.instances = append(t.instances, observe.Instance{
			Key: desired.Key{Kind: KindContainer, Name: containerName(c)}, Controller: in.Key.String(), Links: links,
		})
	}
}

// leftBehindBy returns the name of an owner whose old namespaces a running replica is in, or is once the
// plan has run: an owner gets new ones at each start. The depth ends a circle, which no engine reports.
func (t *translation) leftBehindBy(s *service, c *container.InspectResponse, depth int) string {
	if !s.starts || !hasProcess(c) || depth > len(t.services) {
		return ""
	}
	for _, owner := range t.engine.owners(c) {
		if hasProcess(owner) && startedAfter(owner, c) {
			return containerName(owner)
		}
		name, _ := t.serviceOf(owner)
		if theirs := t.services[name]; theirs != nil && s.needs[theirs.key] {
			if phase, _ := t.standingOf(theirs, owner); phase == observe.Stopped || t.leftBehindBy(theirs, owner, depth+1) != "" {
				return containerName(owner)
			}
		}
	}
	return ""
}

func hasProcess(c *container.InspectResponse) bool {
	return c.State.Status == container.StateRunning || c.State.Status == container.StatePaused
}

// startedAfter is false unless both times are known.
func startedAfter(c, other *container.InspectResponse) bool {
	late, _ := time.Parse(time.RFC3339Nano, c.State.StartedAt)
	early, _ := time.Parse(time.RFC3339Nano, other.State.StartedAt)
	return !early.IsZero() && late.After(early)
}
