package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"

	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A Container is what a create makes. What it points to is shared with the
// project, and must not be changed.
type Container struct {
	// Name is a temporary one if a rename follows.
	Name string

	// Image is the service's, or the one that Compose builds for it.
	Image string

	// Service has the ids of containers in place of the services whose
	// namespaces or volumes it shares.
	Service types.ServiceConfig

	// Labels are the service's own and Compose's.
	Labels map[string]string

	// Inherited are the anonymous volumes of the container that it replaces, to
	// be mounted in the same places.
	Inherited []container.MountPoint
}

// ContainerOf returns what the create of a service's replica makes or, for a
// rename, only the Name to give it. The operation must come from running the
// plan, which fills in the ids of containers that were created before it.
func ContainerOf(op plan.Operation) (Container, error) {
	s, ok := op.Data.(*service)
	if !ok || op.Action != plan.Create && op.Action != plan.Rename {
		return Container{}, fmt.Errorf("%w: %v neither creates nor renames a container", ErrWrongOperation, op)
	}
	c := Container{Name: s.nameOf(op.Ordinal)}
	if op.Action == plan.Rename {
		return c, nil
	}
	for _, r := range references(&s.config) {
		if !slices.ContainsFunc(op.Links, func(l observe.Link) bool { return l.On.Kind == KindService && l.On.Name == r.service && l.ID != "" }) {
			return Container{}, fmt.Errorf("%w: %v lacks the id of a container of %s; return ids in plan.Done", ErrWrongOperation, op, r.service)
		}
	}
	c.Image, c.Service = s.image.name, resolved(s.config, op.Links)
	c.Labels = merged(s.labels, types.Labels{naming.LabelFingerprint: string(op.Digest), naming.LabelNumber: strconv.Itoa(op.Ordinal)})
	if op.Observed == nil {
		return c, nil
	}
	if op.Temporary {
		c.Name = shorten(op.Observed.ID) + "_" + c.Name
	}
	if old, ok := op.Observed.Data.(*replica); ok && s.inherits {
		c.Inherited = s.inheritance(old.InspectResponse)
		c.Labels[naming.LabelReplace] = cmp.Or(s.config.ContainerName, s.names.Replica(s.key.Name, op.Ordinal))
	}
	return c, nil
}

// BequestOf returns the anonymous volumes that the container of a delete leaves to its replacement.
// If that waits for a new network, volume or namespace, the delete comes before the create, and
// a crash between the two leaves a state that links these volumes to no service. So store them first.
func BequestOf(op plan.Operation) []container.MountPoint {
	s, ok := op.Data.(*service)
	if !ok || !s.inherits || op.Action != plan.Delete || op.Observed == nil ||
		op.Reason.Code == plan.ReasonScaledDown || op.Reason.Code == plan.ReasonDestroyed {
		return nil
	}
	if old, ok := op.Observed.Data.(*replica); ok {
		return s.inheritance(old.InspectResponse)
	}
	return nil
}

// inheritance returns the volumes that old has where its successor would get a
// new, anonymous one.
func (s *service) inheritance(old *container.InspectResponse) (inherited []container.MountPoint) {
	paths := s.image.paths
	if paths == nil {
		paths = old.Config.Volumes // the best guess for an image that is not known
	}
	for _, m := range old.Mounts {
		_, anonymous := paths[m.Destination]
		for _, v := range s.config.Volumes {
			if v.Target == m.Destination {
				anonymous = v.Type == types.VolumeTypeVolume && v.Source == ""
			}
		}
		if f := s.volumes.byFound[m.Name]; anonymous && m.Type == mount.TypeVolume && (f == nil || !f.atRisk) {
			inherited = append(inherited, m)
		}
	}
	return inherited
}
