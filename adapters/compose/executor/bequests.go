package executor

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/volume"
	"github.com/moby/moby/client"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
	"github.com/reconplan/reconplan/plan"
)

// bequestLabel has a bequest in JSON. Later releases must go on reading that form.
const bequestLabel = "reconplan.compose.bequest"

// A bequest says whose anonymous volumes are, from the removal of a container until its replacement
// is made. It is kept on the engine, as the label of an empty volume, so that it outlives a crash.
type bequest struct {
	Project string            `json:"project"`
	Service string            `json:"service"`
	Number  int               `json:"number"`
	Volumes map[string]string `json:"volumes"` // by where they were mounted

	note string // the name of the volume that has it
}

// noteFor returns the name for the bequest of a container.
func (e *Executor) noteFor(id string) string { return e.project.Name + "_bequest_" + id }

// bequeath stores the bequest of a container that is about to be removed, unless its replacement has the volumes already.
func (e *Executor) bequeath(ctx context.Context, op plan.Operation) error {
	b := &bequest{Project: e.project.Name, Service: op.Key.Name, Number: op.Ordinal, Volumes: map[string]string{}, note: e.noteFor(op.InstanceID)}
	for _, m := range compose.BequestOf(op) {
		b.Volumes[m.Destination] = m.Name
	}
	if len(b.Volumes) == 0 {
		return nil
	}
	replicas, err := e.replicasOf(ctx, b.Service)
	if err != nil || slices.ContainsFunc(replicas, func(c container.Summary) bool { return c.ID != op.InstanceID && b.isAmong(c.Mounts) }) {
		return err
	}
	text, err := json.Marshal(b)
	if err != nil {
		return err
	}
	if _, err := e.client.VolumeCreate(ctx, client.VolumeCreateOptions{Name: b.note, Labels: map[string]string{bequestLabel: string(text)}}); err != nil {
		return err
	}
	e.bequests.add(op.InstanceID, b)
	return nil
}

func (b *bequest) isAmong(mounts []container.MountPoint) bool {
	return slices.ContainsFunc(mounts, func(m container.MountPoint) bool { return m.Name != "" && b.Volumes[m.Destination] == m.Name })
}

// mountsFor returns the volumes in whose places a service mounts nothing else now.
func (b *bequest) mountsFor(service *types.ServiceConfig) (mounts []container.MountPoint) {
	for target, name := range b.Volumes {
		if !slices.ContainsFunc(service.Volumes, func(v types.ServiceVolumeConfig) bool {
			return v.Target == target && (v.Type != types.VolumeTypeVolume || v.Source != "")
		}) {
			mounts = append(mounts, container.MountPoint{Name: name, Destination: target})
		}
	}
	return mounts
}

func (e *Executor) bequestsIn(volumes []volume.Volume) (found []*bequest) {
	for _, v := range volumes {
		b := &bequest{note: v.Name}
		if json.Unmarshal([]byte(v.Labels[bequestLabel]), b) == nil && b.Project == e.project.Name {
			found = append(found, b)
		}
	}
	slices.SortFunc(found, func(a, b *bequest) int { return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.note, b.note)) })
	return found
}

func (e *Executor) removeBequest(ctx context.Context, b *bequest) error {
	if _, err := e.client.VolumeRemove(ctx, b.note, client.VolumeRemoveOptions{}); !errdefs.IsNotFound(err) {
		return err
	}
	return nil
}

// removeSpentBequests removes those that no container is to come for.
func (e *Executor) removeSpentBequests(ctx context.Context) error {
	listed, err := e.client.VolumeList(ctx, client.VolumeListOptions{Filters: client.Filters{}.Add("label", bequestLabel)})
	if err != nil {
		return err
	}
	return inParallel(e.bequestsIn(listed.Items), func(b *bequest) error {
		service, enabled := e.project.Services[b.Service]
		replicas, err := e.replicasOf(ctx, b.Service)
		spent := enabled && len(replicas) >= service.GetScale()
		if e.options.Command == compose.Down {
			spent = len(e.options.Services) == 0 || slices.Contains(e.options.Services, b.Service)
		}
		if err != nil || !spent {
			return err
		}
		return e.removeBequest(ctx, b)
	})
}

// bequests are those that the creates of one plan may claim.
type bequests struct {
	mu       sync.Mutex
	made     map[string]*bequest // by that plan, under the id of the container that has gone
	orphaned []*bequest          // by earlier plans, with volumes that exist and that no replica has
}

func (bs *bequests) reset(found []*bequest, state *compose.State) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	bs.made = nil
	bs.orphaned = slices.DeleteFunc(found, func(b *bequest) bool {
		for target, name := range b.Volumes {
			if !slices.ContainsFunc(state.Volumes, func(v volume.Volume) bool { return v.Name == name }) {
				delete(b.Volumes, target)
			}
		}
		return slices.ContainsFunc(state.Containers, func(c container.InspectResponse) bool {
			return c.Config.Labels[naming.LabelService] == b.Service && c.Config.Labels[naming.LabelFingerprint] != "" && b.isAmong(c.Mounts)
		})
	})
}

func (bs *bequests) add(id string, b *bequest) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	if bs.made == nil {
		bs.made = map[string]*bequest{}
	}
	bs.made[id] = b
}

// claim returns the bequest for a create, if there is one: that of the container which
// it replaces, or else one of its service. A replica that was lost can get another number.
func (bs *bequests) claim(create plan.Operation) *bequest {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	if create.Observed != nil {
		return bs.made[create.Observed.ID]
	}
	for id, b := range bs.made { // an outdated temporary container is removed as nobody's predecessor
		if b.Service == create.Key.Name && b.Number == create.Ordinal {
			delete(bs.made, id)
			return b
		}
	}
	i := slices.IndexFunc(bs.orphaned, func(b *bequest) bool { return b.Service == create.Key.Name && b.Number == create.Ordinal })
	if i < 0 {
		i = slices.IndexFunc(bs.orphaned, func(b *bequest) bool { return b.Service == create.Key.Name })
	}
	if i < 0 {
		return nil
	}
	b := bs.orphaned[i]
	bs.orphaned = slices.Delete(bs.orphaned, i, i+1)
	return b
}
