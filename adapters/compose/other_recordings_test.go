package compose_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Situations that the format allows, and that the recordings in testdata lack.
func TestOtherRecordings(t *testing.T) {
	const (
		web     = `"services": {"my_web": {"image": "web"}}`
		running = `"containers": [{"id": "a1", "name": "shop-my_web-1", "service": "my_web", "number": 1, "state": "running", "config": "desired"}]`
		twice   = `{"op": "create_container", "resource": "service:web:1", "name": "shop-web-1"}, {"op": "create_container", "resource": "service:web:2", "name": "shop-web-2"}`
	)
	for _, c := range []struct{ name, desired, previous, observed, options, ops string }{
		{name: "no services", desired: `"services": {}`},
		{name: "a target that was dropped", desired: web, observed: running, options: `, "services": ["gone"], "recreate": "force"`},
		{
			name: "a one-off with an underscore", desired: `"services": {}`, options: `, "remove_orphans": true`,
			observed: `"containers": [{"id": "a1", "name": "shop-my_web-run-1", "service": "my_web", "state": "exited", "one_off": true}]`,
			ops:      `{"op": "remove_container", "resource": "orphan:shop-my_web-run-1", "container_id": "a1"}`,
		},
		{name: "a range of ports", desired: `"services": {"web": {"image": "web", "scale": 2, "ports": [{"target": 80, "published": "80-89"}]}}`, ops: twice},
		{name: "ports on the host's network", desired: `"services": {"web": {"image": "web", "scale": 2, "network_mode": "host", "ports": [{"target": 80, "published": "80"}]}}`, ops: twice},
		{
			name:     "a network under another key",
			desired:  web + `, "networks": {"new": {"name": "n", "internal": true}}`,
			previous: `, "networks": {"old": {"name": "n"}}`,
			observed: running + `, "networks": [{"id": "n1", "name": "n", "key": "old", "config": "previous"}]`,
			ops:      `{"op": "remove_network", "resource": "network:new", "name": "n"}, {"op": "create_network", "resource": "network:new", "name": "n"}`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			checkRecording(t, fmt.Appendf(nil, `{
				"desired": {"name": "shop", %s}, "previous": {"name": "shop"%s}, "observed": {%s},
				"options": {"recreate": "diverged", "recreate_dependencies": "diverged"%s}, "ops": [%s]}`,
				c.desired, c.previous, c.observed, c.options, c.ops))
		})
	}
}

func TestEngineIDsKeepTheirShortForms(t *testing.T) {
	for _, id := range []string{"0123456789abcdef", "not-hexadecimal-at-all"} {
		assert.Equal(t, engineID(id)[:shortID], engineID(id[:shortID])[:shortID], id)
		assert.NotEqual(t, engineID(id), engineID(id[:shortID]), id)
	}
	assert.Less(t, engineID("a01"), engineID("a02"))
}
