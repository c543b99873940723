package compose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	imageref "github.com/distribution/reference"
	"github.com/moby/moby/api/types/image"

	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
)

// shortID is how many digits of an id the engine shows.
const shortID = 12

// images finds an image by any of its names, in full form, or by its id.
type images map[string]*image.InspectResponse

func newImages(list []image.InspectResponse) images {
	index := images{}
	for i := range list {
		img := &list[i]
		digits := strings.TrimPrefix(img.ID, "sha256:")
		for _, name := range slices.Concat(img.RepoTags, img.RepoDigests) {
			index[fullName(name)] = img
		}
		index[img.ID], index[digits], index[shorten(digits)] = img, img, img
	}
	return index
}

func (index images) find(name string) *image.InspectResponse {
	return cmp.Or(index[fullName(name)], index[name])
}

// fullName spells out the default registry and tag, and drops a tag beside a digest.
func fullName(name string) string {
	if ref, err := imageref.ParseDockerRef(name); err == nil {
		return ref.String()
	}
	return name
}

func shorten(id string) string { return id[:min(len(id), shortID)] }

func shortDigest(digest string) string {
	if digits, ok := strings.CutPrefix(digest, "sha256:"); ok {
		return "sha256:" + shorten(digits)
	}
	return digest
}

// contentDigest returns what Compose labels a container with: the digest of the
// manifest that runs where the engine lists manifests, and else the image's id.
func contentDigest(img *image.InspectResponse, platform string) string {
	platform = cmp.Or(platform, img.Os+"/"+img.Architecture)
	var available []string
	for _, m := range img.Manifests {
		if m.Kind != image.ManifestKindImage || !m.Available {
			continue
		}
		if data := m.ImageData; data != nil {
			if p := data.Platform; strings.HasPrefix(p.OS+"/"+p.Architecture+"/"+p.Variant+"/", platform+"/") {
				return m.ID
			}
		}
		available = append(available, m.ID)
	}
	if len(available) == 1 {
		return available[0]
	}
	return img.ID
}

// A resolvedImage is what is known of a service's images. What is not is empty.
type resolvedImage struct {
	name      string
	digest    string
	inspected *image.InspectResponse            // if the digest comes from it
	paths     map[string]struct{}               // where the image declares volumes
	volumes   string                            // the digests of the images that the service mounts
	mounted   map[string]*image.InspectResponse // by target, if volumes comes from them
}

func (r *resolvedImage) labels() types.Labels {
	labels := types.Labels{}
	if r.digest != "" {
		labels[naming.LabelImage] = r.digest
	}
	if r.volumes != "" {
		labels[naming.LabelImageVolumes] = r.volumes
	}
	return labels
}

// resolveImages looks up a service's images. Digests that the caller has put in
// its CustomLabels, as Compose does, take precedence.
func (t *translation) resolveImages(s *service) {
	config := &s.config
	s.image = resolvedImage{name: t.names.Image(s.key.Name), digest: config.CustomLabels[naming.LabelImage]}
	if img := t.engine.images.find(s.image.name); img != nil {
		if s.image.digest == "" {
			s.image.inspected, s.image.digest = img, contentDigest(img, config.Platform)
		}
		s.image.paths = map[string]struct{}{}
		if img.Config != nil && img.Config.Volumes != nil {
			s.image.paths = img.Config.Volumes
		}
	}
	s.image.volumes, s.image.mounted = t.resolveImageVolumes(config)
	if given := config.CustomLabels[naming.LabelImageVolumes]; given != "" {
		s.image.volumes, s.image.mounted = given, nil
	}
}

// resolveImageVolumes has each mount of a service's built image name that
// image, and returns the mounted images and their label if all are known.
func (t *translation) resolveImageVolumes(config *types.ServiceConfig) (label string, mounted map[string]*image.InspectResponse) {
	mounted = map[string]*image.InspectResponse{}
	var digests []string
	known := true
	config.Volumes = slices.Clone(config.Volumes)
	for i := range config.Volumes {
		v := &config.Volumes[i]
		if v.Type != types.VolumeTypeImage {
			continue
		}
		img := t.engine.images.find(v.Source)
		if source, isService := t.project.Services[v.Source]; img == nil && isService && source.Image == "" {
			v.Source = t.names.Image(v.Source)
			img = t.engine.images.find(v.Source)
		}
		if known = known && img != nil; known {
			digests = append(digests, v.Target+"="+contentDigest(img, ""))
			mounted[v.Target] = img
		}
	}
	if !known {
		return "", nil
	}
	slices.Sort(digests)
	return strings.Join(digests, ","), mounted
}
