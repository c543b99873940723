package compose

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/types/image"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

// indexTypes are the media types of an image that is a list of manifests.
var indexTypes = []string{ocispec.MediaTypeImageIndex, "application/vnd.docker.distribution.manifest.list.v2+json"}

// A likeness says whether a container has the content that an image has now.
type likeness uint8

const (
	alike likeness = iota
	unlike
	inDoubt
)

// checkImage finds a container whose image, or one that it mounts, has other content now.
func checkImage(c comparison) (plan.Finding, error) {
	wanted, r := &c.service.image, c.replica
	own, mounted := r.likenessOfImage(wanted), r.likenessOfMounts(wanted)
	switch {
	case own == unlike:
		return plan.Finding{Impact: diff.Replace, Message: "its image now resolves to " + shortDigest(wanted.digest)}, nil
	case mounted == unlike:
		return plan.Finding{Impact: diff.Replace, Message: "an image that it mounts has changed"}, nil
	case c.service.policy == Never:
	case own == inDoubt:
		return plan.Finding{}, unlistedManifests(wanted.name)
	case mounted == inDoubt:
		return plan.Finding{}, unlistedManifests("an image that it mounts")
	}
	return plan.Finding{}, nil
}

func unlistedManifests(name string) error {
	return fmt.Errorf("the state lists no manifests for %s, and so cannot show whether the content has changed; "+
		"add the output of `docker image inspect --platform OS/ARCH` for that image", name)
}

func (r *replica) likenessOfImage(wanted *resolvedImage) likeness {
	img := wanted.inspected
	switch {
	case wanted.digest == "" || wanted.digest == r.Config.Labels[naming.LabelImage] || img != nil && img.ID == r.Image:
		return alike
	case img == nil || !hidesManifests(img):
		return unlike
	case r.image == nil || len(r.image.RootFS.Layers) == 0:
		return r.likenessByAge(img)
	case r.image.Created == img.Created && reflect.DeepEqual(r.image.RootFS, img.RootFS) && reflect.DeepEqual(r.image.Config, img.Config):
		return alike
	}
	return unlike
}

func (r *replica) likenessOfMounts(wanted *resolvedImage) likeness {
	label := r.Config.Labels[naming.LabelImageVolumes]
	if wanted.volumes == "" || wanted.volumes == label {
		return alike
	}
	result := unlike
	for target, img := range wanted.mounted {
		switch {
		case slices.Contains(strings.Split(label, ","), target+"="+contentDigest(img, "")):
		case label == "" || !hidesManifests(img) || r.likenessByAge(img) == unlike:
			return unlike
		default:
			result = inDoubt
		}
	}
	return result
}

// hidesManifests reports whether an image is an index whose manifests are not listed, as
// `docker inspect` prints one from the containerd store. Its id covers attestations too,
// and so moves with every build, even one that changes nothing.
func hidesManifests(img *image.InspectResponse) bool {
	return len(img.Manifests) == 0 && img.Descriptor != nil && slices.Contains(indexTypes, img.Descriptor.MediaType)
}

// likenessByAge rests on this: content that was made after the container is not what it has.
func (r *replica) likenessByAge(img *image.InspectResponse) likeness {
	built, badImage := time.Parse(time.RFC3339Nano, img.Created)
	created, badContainer := time.Parse(time.RFC3339Nano, r.Created)
	if badImage == nil && badContainer == nil && built.After(created) {
		return unlike
	}
	return inDoubt
}
