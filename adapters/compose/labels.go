package compose

import (
	"fmt"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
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
