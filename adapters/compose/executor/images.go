package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/containerd/errdefs"
	"github.com/containerd/platforms"
	"github.com/moby/moby/api/types/image"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/reconplan/reconplan/adapters/compose/executor/internal/request"
)

// An imageUse is a service's need of an image: its own, one that it mounts, or that of a hook.
type imageUse struct {
	service, image string
	isOwn          bool
	platform       *ocispec.Platform
}

func (e *Executor) imageUses() (uses []imageUse) {
	for _, name := range e.servicesWithContainers() {
		service, own := e.project.Services[name], e.names.Image(name)
		uses = append(uses, imageUse{service: name, image: own, isOwn: true})
		for _, v := range service.Volumes {
			if v.Type != types.VolumeTypeImage {
				continue
			}
			if source, isService := e.project.Services[v.Source]; isService && source.Image == "" {
				v.Source = e.names.Image(v.Source)
			}
			uses = append(uses, imageUse{service: name, image: v.Source})
		}
		for _, hook := range service.PreStart {
			if hook.Image != "" && hook.Image != own {
				uses = append(uses, imageUse{service: name, image: hook.Image})
			}
		}
	}
	return uses
}

// inspectImages returns those of the project's images that the engine has, by the project's names for them.
func (e *Executor) inspectImages(ctx context.Context) (map[string]*image.InspectResponse, error) {
	withManifests := client.ImageInspectWithManifests(versions.GreaterThanOrEqualTo(e.client.ClientVersion(), "1.48"))
	images := map[string]*image.InspectResponse{}
	for _, use := range e.imageUses() {
		if images[use.image] != nil {
			continue
		}
		switch inspected, err := e.client.ImageInspect(ctx, use.image, withManifests); {
		case errdefs.IsNotFound(err):
		case err != nil:
			return nil, fmt.Errorf("the image %s: %w", use.image, err)
		default:
			images[use.image] = &inspected.InspectResponse
		}
	}
	return images, nil
}

// choosePulls returns the images to pull, and refuses those that cannot be had that way.
func (e *Executor) choosePulls(ctx context.Context, b *request.Builder) (pulls []imageUse, _ error) {
	images, err := e.inspectImages(ctx)
	if err != nil {
		return nil, err
	}
	var faults []error
	for _, use := range e.imageUses() {
		if use.isOwn {
			use.platform, err = b.Platform(use.service)
			faults = append(faults, err)
		}
		pull, err := e.mustPull(use, images[use.image])
		if faults = append(faults, err); pull && !slices.ContainsFunc(pulls, use.pullsAs) {
			pulls = append(pulls, use)
		}
	}
	return pulls, errors.Join(faults...)
}

func (u imageUse) pullsAs(other imageUse) bool {
	return u.image == other.image && (u.platform == other.platform ||
		u.platform != nil && other.platform != nil && platforms.Format(*u.platform) == platforms.Format(*other.platform))
}

func (e *Executor) mustPull(use imageUse, found *image.InspectResponse) (bool, error) {
	service := e.project.Services[use.service]
	refuse := func(attribute, reason string) (bool, error) {
		return false, &request.RefusalError{Path: "services." + use.service + "." + attribute, Reason: reason}
	}
	policy, age, err := service.GetPullPolicy()
	missing, built := found == nil || !runsOn(found, use.platform), use.isOwn && service.Build != nil
	switch {
	case err != nil:
		return refuse("pull_policy", err.Error())
	case built && policy == types.PullPolicyBuild:
		return refuse("build", "a new build of "+use.image+" is asked for, and nothing is built here")
	case built && missing && (service.Image == "" || policy != types.PullPolicyAlways):
		return refuse("build", "the engine lacks the image "+use.image+", and nothing is built here; build or pull the image first")
	case missing && (policy == types.PullPolicyNever || use.isOwn && (policy == types.PullPolicyBuild || service.Image == "")):
		return refuse("image", "the engine lacks the image "+use.image+", which may not be pulled")
	case !use.isOwn || service.Image == "":
		return missing, nil
	}
	return missing || policy == types.PullPolicyAlways || policy == types.PullPolicyRefresh && time.Since(found.Metadata.LastTagTime) > age, nil
}

func runsOn(img *image.InspectResponse, platform *ocispec.Platform) bool {
	if platform == nil {
		return true
	}
	matcher := platforms.NewMatcher(*platform)
	return matcher.Match(ocispec.Platform{OS: img.Os, Architecture: img.Architecture, Variant: img.Variant}) ||
		slices.ContainsFunc(img.Manifests, func(m image.ManifestSummary) bool {
			return m.Available && m.ImageData != nil && matcher.Match(m.ImageData.Platform)
		})
}

func (e *Executor) pull(ctx context.Context, pulls []imageUse) error {
	return inParallel(pulls, func(use imageUse) error {
		e.notify("pulling %s", use.image)
		if err := e.pullOne(ctx, use); err != nil {
			return fmt.Errorf("pulling %s for %s: %w", use.image, use.service, err)
		}
		return nil
	})
}

func (e *Executor) pullOne(ctx context.Context, use imageUse) (err error) {
	var options client.ImagePullOptions
	if use.platform != nil {
		options.Platforms = []ocispec.Platform{*use.platform}
	}
	if e.Credentials != nil {
		if options.RegistryAuth, err = e.Credentials(use.image); err != nil {
			return err
		}
	}
	progress, err := e.client.ImagePull(ctx, use.image, options)
	if err != nil {
		return err
	}
	return progress.Wait(ctx)
}
