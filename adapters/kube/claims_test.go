package kube_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
)

func TestServicesClaimPortsAndAddresses(t *testing.T) {
	service := func(name, spec string) string {
		return `{apiVersion: v1, kind: Service, metadata: {name: ` + name + `}, spec: {` + spec + `}}`
	}
	const (
		port      = `type: NodePort, ports: [{port: 80, nodePort: 30080}]`
		otherPort = `type: NodePort, ports: [{port: 80, nodePort: 30081}]`
		oldFirst  = "1 delete Service/ns/b: pruned\n2 await Service/ns/b gone after 1: terminating\n3 create Service/ns/a after 2: missing"
		newFirst  = "1 create Service/ns/a: missing\n2 delete Service/ns/b after 1: pruned"
	)
	for name, tt := range map[string]struct {
		before string // the spec of b
		now    []string
		want   string
	}{
		"a node port":             {port, []string{service("a", port)}, oldFirst},
		"for another protocol":    {port, []string{service("a", `ports: [{port: 53, protocol: UDP, nodePort: 30080}]`)}, oldFirst},
		"a health check port":     {`healthCheckNodePort: 30080`, []string{service("a", port)}, oldFirst},
		"a cluster IP":            {`clusterIP: 10.0.0.9`, []string{service("a", `clusterIPs: [10.0.0.9]`)}, oldFirst},
		"another port":            {port, []string{service("a", otherPort)}, newFirst},
		"headless is no address":  {`clusterIP: None`, []string{service("a", `clusterIP: None`)}, newFirst},
		"an update gives it away": {port, []string{service("a", port), service("b", otherPort)}, "1 update Service/ns/b: changed\n2 create Service/ns/a after 1: missing"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAdapter(t)
			assert.Equal(t, tt.want, compact(planned(t, a, parseAll(t, tt.now...), asWritten(t, a, service("b", tt.before)))))
		})
	}

	a := newAdapter(t)
	held := planned(t, a, parseAll(t, service("a", port)), parseAll(t, service("strangers", port))).Held()
	require.NotEmpty(t, held)
	assert.Equal(t, `Service/ns/a: claim-conflict: "node port 30080" is taken by Service/ns/strangers`, held[0].String())

	exchange := planned(t, a, parseAll(t, service("a", port), service("b", otherPort)), asWritten(t, a, service("a", otherPort), service("b", port)))
	assert.Contains(t, compact(exchange), "claim-conflict")

	resources, err := a.Resources(parseAll(t, service("a", port), service("b", port))...)
	require.NoError(t, err)
	_, err = a.Spec(resources...)
	assert.ErrorIs(t, err, desired.ErrDuplicateClaim)
}

func TestALiveServiceKeepsTheCallersClaims(t *testing.T) {
	snapshot, err := newAdapter(t).Snapshot(kube.Listing{Objects: parseAll(t, `{apiVersion: v1, kind: Service, spec: {ports: [{nodePort: 30081}]},
		metadata: {name: s, annotations: {reconplan/record: 'r1{o=shop;c=node%20port%2030080;c=shop.example.com}'}}}`)})
	require.NoError(t, err)
	instances := slices.Collect(snapshot.All())
	require.Len(t, instances, 1)
	assert.Equal(t, []string{"node port 30081", "shop.example.com"}, instances[0].Claims)
}
