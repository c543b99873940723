package compose

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/image"
	"github.com/moby/moby/api/types/mount"

	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

// A replica is a container of an enabled service. It is its instance's Data.
type replica struct {
	*container.InspectResponse

	image       *image.InspectResponse // that it was made from, if that is listed
	stranded    bool                   // it shares the namespace of a container that is gone
	lostNetwork string                 // a network without which it cannot start, and that will not come back
	strayedTo   string                 // a service to which it is bound through the wrong replica
	leftBy      string                 // the owner of its namespace, if that has or gets a newer one
	mayRestart  bool                   // the caller carries that action out
}

func (t *translation) addContainers() {
	anchors := t.anchors()
	t.instances = slices.Grow(t.instances, len(t.engine.containers))
	for _, c := range t.engine.containers {
		claims := append([]string{nameClaim(containerName(c))}, t.addresses.claims(publishedOn(c))...)
		in := observe.Instance{Key: desired.Key{Kind: KindContainer, Name: containerName(c)}, ID: c.ID, Claims: claims, Fenced: hasUnknownStatus(c)}
		if !isLive(c) {
			in.Claims = claims[:1] // it takes its ports when it starts
		}
		name, isReplica := t.serviceOf(c)
		if isReplica {
			in.Key, in.Ordinal, in.Record = desired.Key{Kind: KindService, Name: name}, numberOf(c), recordOf(c.Config.Labels, claims...)
		}
		if s := t.services[name]; isReplica && s != nil {
			t.observeReplica(&in, s, c, anchors)
			t.pinNamedOwners(&in, c)
		} else {
			t.observeOther(&in, c)
		}
		t.instances = append(t.instances, in)
	}
}

// isOurs reports whether Compose made a container for this project. One that
// only inherits labels from an image that Compose built has no fingerprint.
func (t *translation) isOurs(c *container.InspectResponse) bool {
	labels := c.Config.Labels
	_, fingerprinted := labels[naming.LabelFingerprint]
	return labels[naming.LabelProject] == t.project.Name && labels[naming.LabelService] != "" && fingerprinted && labels[naming.LabelHook] == ""
}

// serviceOf returns the service of which a container is a replica.
func (t *translation) serviceOf(c *container.InspectResponse) (name string, isReplica bool) {
	if !t.isOurs(c) || c.Config.Labels[naming.LabelOneOff] == "True" {
		return "", false
	}
	return c.Config.Labels[naming.LabelService], true
}

func numberOf(c *container.InspectResponse) int {
	number, err := strconv.ParseUint(c.Config.Labels[naming.LabelNumber], 10, 31)
	if err != nil {
		return 0
	}
	return int(number)
}

// An anchor is where a service's dependents belong. Compose binds them to the
// replica whose name sorts first, and a plan to that with the lowest number;
// from ten replicas on, those can differ.
type anchor struct {
	first, lowest *container.InspectResponse
}

func (t *translation) anchors() map[string]anchor {
	anchors := map[string]anchor{}
	for _, c := range t.engine.containers {
		name, isReplica := t.serviceOf(c)
		if !isReplica || c.State.Status == container.StateRemoving {
			continue
		}
		a, seen := anchors[name]
		if !seen {
			a = anchor{c, c}
		} else if numberOf(c) < numberOf(a.lowest) {
			a.lowest = c
		}
		anchors[name] = a
	}
	return anchors
}

func (t *translation) standingOf(s *service, c *container.InspectResponse) (observe.Phase, observe.Health) {
	phase, health := s.wait.standing(c.State)
	if phase == observe.Stopped && t.lostNetwork(s, c) != "" {
		phase = observe.Completed // so that it is not started while its replacement is held
	}
	if c.State.Status == container.StateExited && slices.Contains(t.options.Started, c.ID) {
		phase = observe.Completed
	}
	return phase, health
}

func (t *translation) observeReplica(in *observe.Instance, s *service, c *container.InspectResponse, anchors map[string]anchor) {
	r := &replica{InspectResponse: c, image: t.engine.images[c.Image], lostNetwork: t.lostNetwork(s, c), leftBy: t.leftBehindBy(s, c, 0)}
	r.mayRestart = t.options.RestartSharers
	in.Data = r
	in.Phase, in.Health = t.standingOf(s, c)
	in.Temporary = isTemporary(containerName(c), s.nameOf(in.Ordinal))
	in.Links = t.facilityLinks(c, s.needs, c.State.Status != container.StateDead && in.Phase != observe.Terminating)
	in.Links = append(in.Links, staleAttachments(s, c)...)

	for _, b := range bindings(&s.config, c.HostConfig) {
		link := observe.Link{On: desired.Key{Kind: KindService, Name: b.service}, Link: desired.Bound, ID: b.id}
		to := t.engine.byID[b.id]
		if to != nil {
			link.On.Name, _ = t.serviceOf(to)
		}
		gone := to == nil || to.State.Status == container.StateRemoving
		switch a := anchors[b.service]; {
		case gone && b.attribute != volumesFrom:
			r.stranded = true
		case b.attribute == volumesFrom && s.policy == Never && (gone || link.On.Name != b.service):
			continue // it keeps the volumes, and runs without their source
		case !gone && a.first != nil && to != a.first && numberOf(to) != numberOf(a.lowest):
			r.strayedTo = b.service
		}
		if link.On.Name != "" {
			in.Links = withLink(in.Links, link)
		}
	}
}

// staleAttachments returns a container's links to networks that had the names
// of those it needs, and are gone. It cannot start until it is attached again.
func staleAttachments(s *service, c *container.InspectResponse) (links []observe.Link) {
	for _, f := range s.networks {
		if endpoint := endpoints(c)[f.name]; endpoint != nil && (f.found == nil || !isOn(c, f.found)) {
			links = withLink(links, observe.Link{On: f.key, Link: desired.Attached, ID: cmp.Or(endpoint.NetworkID, f.name)})
		}
	}
	return links
}

// lostNetwork returns a network that a stopped container is on and no longer
// needs, if that is gone: it can neither start with it nor be detached from it.
// A network that is simply not listed may exist, so there must be more to go by:
// another has its name, the project declares it, or the container lacks one that
// took its place.
func (t *translation) lostNetwork(s *service, c *container.InspectResponse) string {
	if isLive(c) {
		return ""
	}
	lacksOne := slices.ContainsFunc(s.networks, func(f *facility) bool { return f.found == nil || !isOn(c, f.found) })
	for name := range sorted(endpoints(c)) {
		n, listed := t.engine.networks[name]
		switch f := t.networks.byName[name]; {
		case f != nil && s.needs[f.key], listed && isOn(c, &n):
		case listed, f != nil, lacksOne:
			return name
		}
	}
	return ""
}

// isTemporary reports whether a name is the usual one behind a short id.
func isTemporary(name, usual string) bool {
	id, ok := strings.CutSuffix(name, "_"+usual)
	return ok && id != "" && len(id) <= shortID && strings.Trim(id, "0123456789abcdef") == ""
}

// observeOther describes a container that no enabled service wants.
func (t *translation) observeOther(in *observe.Instance, c *container.InspectResponse) {
	in.Phase, _ = Wait{}.standing(c.State)
	in.Links = append(t.facilityLinks(c, nil, isLive(c)), t.pins(c)...)
	if in.Controller = t.keeperOf(c); in.Controller == "" {
		for _, name := range parseDependsOn(c.Config.Labels[naming.LabelDependsOn]) {
			in.Links = withLink(in.Links, observe.Link{On: t.serviceKey(name)})
		}
	}
}

// keeperOf says why such a container is not the plan's to remove, if it is not.
func (t *translation) keeperOf(c *container.InspectResponse) string {
	name, isReplica := t.serviceOf(c)
	_, enabled := t.project.Services[name]
	ended := c.State.Status == container.StateExited || c.State.Status == container.StateDead
	switch {
	case !t.isOurs(c):
		return "something outside the project"
	case !isReplica && !ended:
		return "compose run"
	case isReplica && enabled:
		return "a provider"
	case isReplica && t.isDisabled(name):
		return "a disabled service"
	case !t.options.RemoveOrphans:
		return "an earlier version of the project"
	}
	return ""
}

// facilityLinks returns a container's holds on the networks and volumes that it
// needs or that may be deleted. Any other, such as a network that it was
// connected to by hand, is none of the plan's business.
func (t *translation) facilityLinks(c *container.InspectResponse, needs map[desired.Key]bool, withNetworks bool) []observe.Link {
	links := []observe.Link{} // not nil: it has no others
	add := func(f *facility, link desired.Link) {
		if f != nil && (needs[f.key] || f.atRisk) {
			links = withLink(links, observe.Link{On: f.key, Link: link, ID: f.found.id})
		}
	}
	for name, endpoint := range sorted(endpoints(c)) {
		if f := t.networks.byFound[name]; (withNetworks || isHeldByName(name, endpoint)) && f != nil && isOn(c, f.found) {
			add(f, desired.Attached)
		}
	}
	for _, m := range c.Mounts {
		if m.Type == mount.TypeVolume {
			add(t.volumes.byFound[m.Name], desired.Bound)
		}
	}
	return links
}

// withLink adds a link once, though a container may hold one thing in several ways.
func withLink(links []observe.Link, link observe.Link) []observe.Link {
	if slices.Contains(links, link) {
		return links
	}
	return append(links, link)
}
