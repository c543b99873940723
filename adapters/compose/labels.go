package compose

import (
	"fmt"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// The labels that Compose puts on what it creates.
const (
	labelProject      = "com.docker.compose.project"
	labelWorkingDir   = "com.docker.compose.project.working_dir"
	labelConfigFiles  = "com.docker.compose.project.config_files"
	labelService      = "com.docker.compose.service"
	labelNetwork      = "com.docker.compose.network"
	labelVolume       = "com.docker.compose.volume"
	labelFingerprint  = "com.docker.compose.config-hash"
	labelNumber       = "com.docker.compose.container-number"
	labelOneOff       = "com.docker.compose.oneoff"
	labelHook         = "com.docker.compose.hook"
	labelImage        = "com.docker.compose.image"
	labelImageVolumes = "com.docker.compose.image-volume-digest"
	labelDependsOn    = "com.docker.compose.depends_on"
	labelReplace      = "com.docker.compose.replace"
)

// merged returns a new set of labels, in which later ones win.
func merged(sets ...types.Labels) types.Labels {
	all := types.Labels{}
	for _, set := range sets {
		for name, value := range set {
			all[name] = value
		}
	}
	return all
}

// formatDependsOn returns the label that lets Compose order a project without its file.
func formatDependsOn(dependencies types.DependsOnConfig) string {
	var entries []string
	for name, d := range sorted(dependencies) {
		entries = append(entries, fmt.Sprintf("%s:%s:%t", name, d.Condition, d.Restart))
	}
	return strings.Join(entries, ",")
}

// parseDependsOn returns the services that such a label names.
func parseDependsOn(label string) (names []string) {
	for entry := range strings.SplitSeq(label, ",") {
		if name, _, _ := strings.Cut(entry, ":"); name != "" {
			names = append(names, name)
		}
	}
	return names
}
