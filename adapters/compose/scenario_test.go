package compose_test

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/image"
	"github.com/moby/moby/api/types/mount"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
)

// A scenario is a situation and, if it is recorded, what Compose planned for it.
type scenario struct {
	Name     string    `json:"name"`
	Desired  *document `json:"desired"`
	Previous *document `json:"previous"` // only says what existing things were made from
	Disabled []string  `json:"disabled_services"`
	Observed struct {
		Containers []*seenContainer `json:"containers"`
		Networks   []*seenFacility  `json:"networks"`
		Volumes    []*seenFacility  `json:"volumes"`
	} `json:"observed"`
	ImageDigests map[string]string `json:"image_digests"` // by service
	Options      struct {
		Services             []string `json:"services"`
		Recreate             string   `json:"recreate"`
		RecreateDependencies string   `json:"recreate_dependencies"`
		RemoveOrphans        bool     `json:"remove_orphans"`
		SkipProviders        bool     `json:"skip_providers"`
		Inherit              bool     `json:"inherit"`
		ConfirmVolumes       []string `json:"confirm_volumes"`
	} `json:"options"`

	Ops   []recordedOp `json:"ops"`
	Error string       `json:"error"`
	Flaws []string     `json:"flaws"`
}

type seenContainer struct {
	ID          string                   `json:"id"`
	Name        string                   `json:"name"`
	Service     string                   `json:"service"`
	Number      int                      `json:"number"`
	State       container.ContainerState `json:"state"`
	Config      string                   `json:"config"` // "previous" or "desired"
	ImageDigest string                   `json:"image_digest"`
	Networks    map[string]string        `json:"networks"` // name to id
	Mounts      []string                 `json:"mounts"`
	Refs        map[string]string        `json:"refs"` // service to the id that it was bound to
	OneOff      bool                     `json:"one_off"`
}

type seenFacility struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Key    string `json:"key"`    // empty if it has no labels at all
	Config string `json:"config"` // or "unlabelled", if it has no fingerprint
}

type recordedOp struct {
	Op          string `json:"op"`
	Resource    string `json:"resource"`
	Name        string `json:"name"`
	ContainerID string `json:"container_id"`
	BestEffort  bool   `json:"best_effort"`
}

// A document is a project as `docker compose config --format json` prints it.
type document struct{ *types.Project }

func (d *document) UnmarshalJSON(text []byte) (err error) {
	details := types.ConfigDetails{ConfigFiles: []types.ConfigFile{{Filename: "compose.json", Content: text}}}
	d.Project, err = loader.LoadWithContext(context.Background(), details, func(o *loader.Options) {
		o.SkipValidation, o.SkipInterpolation, o.SkipNormalization, o.SkipConsistencyCheck = true, true, true, true
		o.ResolvePaths, o.Profiles = false, []string{"*"}
	})
	return err
}

// A situation is a scenario made ready to plan.
type situation struct {
	project *types.Project
	options compose.Options
	engine  *model
}

var policies = map[string]compose.Policy{"diverged": compose.Diverged, "force": compose.Force, "never": compose.Never}

func (s *scenario) situation(t *testing.T) *situation {
	t.Helper()
	require.Contains(t, policies, s.Options.Recreate)
	require.Contains(t, policies, s.Options.RecreateDependencies)
	project := new(*s.Desired.Project)
	project.Services, project.DisabledServices = maps.Clone(project.Services), types.Services{}
	for _, name := range s.Disabled {
		project.DisabledServices[name] = types.ServiceConfig{Name: name}
		delete(project.Services, name)
	}

	m := newModel()
	s.addImages(m, project)
	for _, n := range s.Observed.Networks {
		fingerprint := compose.NetworkFingerprint(s.madeFrom(n.Config).Networks[n.Key])
		m.networks[n.Name] = facility{engineID(n.ID), n.labels(project.Name, "network", fingerprint)}
	}
	for _, v := range s.Observed.Volumes {
		fingerprint := compose.VolumeFingerprint(s.madeFrom(v.Config).Volumes[v.Key])
		m.volumes[v.Name] = facility{v.Name, v.labels(project.Name, "volume", fingerprint)}
	}
	for _, c := range s.Observed.Containers {
		m.containers[engineID(c.ID)] = s.box(t, m, c)
	}
	return &situation{project, s.options(project), m}
}

// options leaves out the targets that the project lacks. Compose's planner
// overlooks them, where the adapter refuses them as Compose's command does.
func (s *scenario) options(project *types.Project) compose.Options {
	options := compose.Options{
		Recreate: policies[s.Options.Recreate], RecreateDependencies: policies[s.Options.RecreateDependencies],
		RemoveOrphans: s.Options.RemoveOrphans, SkipProviders: s.Options.SkipProviders,
		RenewAnonymousVolumes: !s.Options.Inherit, ConfirmVolumes: s.Options.ConfirmVolumes,
	}
	for _, name := range s.Options.Services {
		if _, enabled := project.Services[name]; enabled {
			options.Services = append(options.Services, name)
		}
	}
	if len(options.Services) == 0 && len(s.Options.Services) > 0 {
		options.Recreate = options.RecreateDependencies
	}
	return options
}

// addImages gives the engine an image for each service. Where services disagree
// about one, as an engine cannot, the later ones carry their digest in a label.
func (s *scenario) addImages(m *model, project *types.Project) {
	digests := map[string]string{}
	for _, name := range project.ServiceNames() {
		service, digest := project.Services[name], s.ImageDigests[name]
		if known, ok := digests[service.Image]; !ok && digest != "" && service.Image != "" {
			digests[service.Image] = digest
			m.images = append(m.images, image.InspectResponse{ID: digest, RepoTags: []string{service.Image}})
		} else if known != digest {
			service.CustomLabels = types.Labels{label + "image": digest}
			project.Services[name] = service
		}
	}
}

const shortID = 12

// engineID turns a scenario's id into one such as an engine gives. Its short form
// depends only on the id's, and begins with that if it is hexadecimal, so that
// temporary names clash and sort as they were recorded.
func engineID(id string) string {
	if id == "" {
		return ""
	}
	digits := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte("seen "+text))) }
	short := id[:min(len(id), shortID)]
	if strings.Trim(short, "0123456789abcdef") == "" {
		return (short + digits(short))[:shortID] + digits(id)[shortID:]
	}
	return digits(short)[:shortID] + digits(id)[shortID:]
}

func (s *scenario) madeFrom(config string) *types.Project {
	if config == "previous" && s.Previous != nil {
		return s.Previous.Project
	}
	return s.Desired.Project
}

func (f *seenFacility) labels(project, kind, fingerprint string) map[string]string {
	if f.Key == "" {
		return nil
	}
	labels := map[string]string{label + "project": project, label + kind: f.Key}
	if f.Config != "unlabelled" {
		labels[label+"config-hash"] = fingerprint
	}
	return labels
}

// box returns a container as Compose would have made it.
func (s *scenario) box(t *testing.T, m *model, c *seenContainer) *box {
	t.Helper()
	from := s.madeFrom(c.Config)
	service := bind(from.Services[c.Service], func(name string) string { return engineID(c.Refs[name]) })
	fingerprint, err := compose.ServiceFingerprint(service)
	require.NoError(t, err)
	b := &box{
		id: engineID(c.ID), name: c.Name, image: c.ImageDigest, status: c.State, healthy: c.State == container.StateRunning,
		service: service, networks: map[string]string{},
		labels: map[string]string{
			label + "project": s.Desired.Name, label + "service": c.Service, label + "container-number": strconv.Itoa(c.Number),
			label + "config-hash": fingerprint, label + "image": c.ImageDigest, label + "oneoff": "False",
			label + "depends_on": strings.Join(slices.Sorted(maps.Keys(service.DependsOn)), ","),
		},
	}
	if c.OneOff {
		b.labels[label+"oneoff"], b.service.Ports = "True", nil
	}
	for _, project := range []*types.Project{from, s.Desired.Project} {
		usual := usualName(project, c.Service, c.Number)
		if id, ok := strings.CutSuffix(c.Name, "_"+usual); ok && id != "" {
			b.name = engineID(id)[:shortID] + "_" + usual
		}
	}
	for name, id := range c.Networks {
		if _, exists := m.networks[name]; exists || !b.live() {
			b.networks[name] = engineID(id)
		}
	}
	for _, name := range c.Mounts {
		b.mounts = append(b.mounts, container.MountPoint{Type: mount.TypeVolume, Name: name, Destination: "/volumes/" + name})
	}
	m.addAnonymousVolumes(b)
	return b
}

func usualName(project *types.Project, service string, number int) string {
	return cmp.Or(project.Services[service].ContainerName, fmt.Sprintf("%s-%s-%d", project.Name, service, number))
}

// bind resolves a service's references as Compose does when it creates a container.
func bind(service types.ServiceConfig, idOf func(service string) string) types.ServiceConfig {
	for _, mode := range []*string{&service.NetworkMode, &service.Ipc, &service.Pid} {
		if name, ok := strings.CutPrefix(*mode, "service:"); ok {
			*mode = "container:" + idOf(name)
		}
	}
	service.VolumesFrom = slices.Clone(service.VolumesFrom)
	for i, entry := range service.VolumesFrom {
		if parts := strings.Split(entry, ":"); parts[0] == "container" {
			service.VolumesFrom[i] = parts[1]
		} else {
			service.VolumesFrom[i] = idOf(parts[0])
		}
	}
	return service
}

// sharesWith returns the services whose namespaces or volumes a service shares.
func sharesWith(service types.ServiceConfig) (names []string) {
	bind(service, func(name string) string {
		names = append(names, name)
		return ""
	})
	return names
}

func (s *situation) policyOf(service string) compose.Policy {
	if len(s.options.Services) == 0 || slices.Contains(s.options.Services, service) {
		return s.options.Recreate
	}
	return s.options.RecreateDependencies
}
