package compose_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
)

func TestSharedNamespaces(t *testing.T) {
	const (
		db, changed = `db: {image: db, ports: ["80:80"]}, `, `db: {image: "db:2", ports: ["80:80"]}, `
		side        = `side: {image: side, network_mode: "service:db"}`
		unselected  = `side: {image: side, network_mode: "service:db", profiles: [off]}`
		chain       = db + side + `, tail: {image: tail, ipc: "service:side"}`
		byName      = `side: {image: side, network_mode: "container:shop-db-1"}`
	)
	stopped := func(m *model) { m.named("shop-db-1").status = container.StateExited }
	restarted := func(m *model) { m.serial++; m.named("shop-db-1").started = m.serial }
	stranger := func(m *model) { m.named("shop-side-1").labels = nil }

	for _, c := range []struct {
		name, before, after, networks string
		podman                        bool
		alter                         func(*model)
		options                       compose.Options
		want                          string
	}{
		{name: "Docker replaces the owner under an unselected sharer", before: db + side, after: changed + unselected, want: swap("service/db[1]")},
		{name: "Podman cannot", podman: true, before: db + side, after: changed + unselected, want: "bystander service/db[1]"},
		{name: "nor under a stranger", podman: true, before: db + side, after: changed, alter: stranger, want: "bystander service/db[1]"},
		{name: "nor under an orphan", podman: true, before: db + side, after: changed, want: "bystander service/db[1]"},
		{
			name: "unless that is removed", podman: true, before: db + side, after: changed, options: compose.Options{RemoveOrphans: true},
			want: swap("service/db[1]") + ", stop service/side[1], delete service/side[1]",
		},
		{name: "nor under one that names the container", podman: true, before: db + byName, after: changed + byName, want: "bystander service/db[1]"},
		{name: "which is otherwise at rest", podman: true, before: db + byName},
		{
			name: "and goes with down", podman: true, before: db + byName, options: compose.Options{Command: compose.Down},
			want: "stop service/side[1], delete service/side[1], stop service/db[1], delete service/db[1], delete network/default",
		},
		{name: "a selected sharer goes with the owner", podman: true, before: db + side, after: changed + side, want: swap("service/db[1]") + ", " + swap("service/side[1]")},
		{
			name: "the owner's networks and ports are not the sharer's", podman: true, before: db + side, networks: "default: {internal: true}",
			want: "stop service/side[1], stop service/db[1], detach service/db[1], delete network/default, create network/default, " +
				"attach service/db[1], start service/db[1], start service/side[1]",
		},
		{name: "a stopped owner", before: chain, alter: stopped, want: "start service/db[1], restart service/side[1], restart service/tail[1]"},
		{name: "an owner that was restarted", before: chain, alter: restarted, want: "restart service/side[1], restart service/tail[1]"},
		{name: "create restarts nothing", before: chain, alter: restarted, options: compose.Options{Command: compose.Create}},
		{
			name: "never replaces nothing for a restart", before: db + side, after: db + strings.Replace(side, "image: side", "image: other", 1), alter: restarted,
			options: compose.Options{Recreate: compose.Never}, want: "restart service/side[1]",
		},
		{name: "shared volumes outlast a start", before: db + `side: {image: side, volumes_from: [db]}`, alter: stopped, want: "start service/db[1]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := broughtUp(t, "services: {"+c.before+"}")
			if m.podman = c.podman; c.alter != nil {
				c.alter(m)
			}
			if c.after == "" {
				c.after = c.before
			}
			s := &situation{mustLoad(t, "{services: {"+c.after+"}, networks: {"+c.networks+"}}"), c.options, m}
			if unasked := s.plan(t, m); strings.Contains(c.want, "restart ") {
				assert.NotContains(t, unasked.Compact(), "restart ")
				assert.Contains(t, unasked.String(), "warning: service/side[1] must be restarted")
			}
			s.options.RestartSharers = true
			p := s.plan(t, m)
			assert.ElementsMatch(t, strings.FieldsFunc(strings.ReplaceAll(c.want, ", ", ","), func(r rune) bool { return r == ',' }), outline(p), "%v", p)
			for seed := range uint64(10) {
				after := m.clone()
				s.run(t, p, after, rand.New(rand.NewPCG(seed, 2)), noCrash)
				require.Zero(t, s.plan(t, after).Len(), "after\n%v", p)
			}
		})
	}
}
