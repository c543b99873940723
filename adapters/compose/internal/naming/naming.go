// Package naming has the names and labels by which Compose knows what it has made.
package naming

import (
	"cmp"
	"strconv"

	"github.com/compose-spec/compose-go/v2/types"
)

// The labels that Compose puts on what it creates.
const (
	LabelProject      = "com.docker.compose.project"
	LabelWorkingDir   = "com.docker.compose.project.working_dir"
	LabelConfigFiles  = "com.docker.compose.project.config_files"
	LabelService      = "com.docker.compose.service"
	LabelNetwork      = "com.docker.compose.network"
	LabelVolume       = "com.docker.compose.volume"
	LabelFingerprint  = "com.docker.compose.config-hash"
	LabelNumber       = "com.docker.compose.container-number"
	LabelOneOff       = "com.docker.compose.oneoff"
	LabelHook         = "com.docker.compose.hook"
	LabelImage        = "com.docker.compose.image"
	LabelImageVolumes = "com.docker.compose.image-volume-digest"
	LabelDependsOn    = "com.docker.compose.depends_on"
	LabelReplace      = "com.docker.compose.replace"
)

// A Scheme names the containers and images of one project's services.
type Scheme struct {
	project   *types.Project
	separator string
}

// For returns a project's scheme. With compatibility, it is that of Compose 1.
func For(project *types.Project, compatibility bool) Scheme {
	if compatibility {
		return Scheme{project, "_"}
	}
	return Scheme{project, "-"}
}

// Replica returns the name of a container within its project, as in "web-1".
func (s Scheme) Replica(service string, number int) string {
	return service + s.separator + strconv.Itoa(number)
}

// Qualified returns a name with the project's before it, as in "shop-web-1".
func (s Scheme) Qualified(name string) string { return s.project.Name + s.separator + name }

// Container returns the name of a service's replica.
func (s Scheme) Container(service string, number int) string {
	return cmp.Or(s.project.Services[service].ContainerName, s.Qualified(s.Replica(service, number)))
}

// Image returns a service's image, or the one that Compose builds for it.
func (s Scheme) Image(service string) string {
	return cmp.Or(s.project.Services[service].Image, s.Qualified(service))
}
