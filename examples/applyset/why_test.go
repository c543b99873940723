package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhy(t *testing.T) {
	manifests, live := file(t, settings, web), file(t, liveSettings("labels: {reconplan/owner: applyset},"))
	for _, tt := range []struct {
		key  string
		code int
		want string
	}{
		{"ConfigMap/default/settings", 0, `data.colour: "blue" → "red"`},
		{"Deployment.apps/default/web", 0, "Deployment.apps/default/web needs ConfigMap/default/settings (needs-first)"},
		{"deployment/web", 1, "try Deployment.apps/default/web\n"},
		{"Service/default/old", 1, "only with --prune"},
	} {
		t.Run(tt.key, func(t *testing.T) {
			out := applyset(t, "why", tt.key, "-f", manifests, "--live", live)
			assert.Equal(t, tt.code, out.code)
			assert.Contains(t, out.stdout+out.stderr, tt.want)
		})
	}
}
