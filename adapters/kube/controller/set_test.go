package controller_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/reconplan/reconplan/adapters/kube/controller"
	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/observe"
)

func TestASetRolls(t *testing.T) {
	const century = 100 * 365 * 24 * time.Hour // the model's Pods have been ready since 2000
	firstLeads := func(in *observe.Instance) {
		in.Role = map[int]observe.Role{1: observe.Leader, 2: observe.Follower}[in.Ordinal]
	}
	for name, c := range map[string]struct {
		set      controller.Set
		handsOff bool
		lost     bool
		hosts    []string
		asked    string
		fault    string
	}{
		"by default":                     {hosts: []string{"new", "new"}},
		"after a pause":                  {set: controller.Set{Pause: time.Hour}, hosts: []string{"new", "new"}},
		"not during one":                 {set: controller.Set{Pause: century}, hosts: []string{"old", "old"}},
		"which delays no repair":         {set: controller.Set{Pause: century}, lost: true, hosts: []string{"old", "new"}},
		"as far as the leader":           {set: controller.Set{Observe: firstLeads}, handsOff: true, hosts: []string{"old", "new"}, asked: "db-2"},
		"which needs a way to hand over": {set: controller.Set{Observe: firstLeads}, hosts: []string{"old", "new"}, fault: "set its HandOver"},
	} {
		t.Run(name, func(t *testing.T) {
			host, asked, set := "old", "", c.set
			if set.Name = "db"; c.handsOff {
				set.HandOver = func(to string) { asked = to }
			}
			operator := controller.New("test", &corev1.ConfigMap{}, func(_ *corev1.ConfigMap, c *controller.Children) error {
				c.Add(pod("db-1", host)).MemberOf(&set)
				c.Add(pod("db-2", host)).MemberOf(&set)
				return nil
			}, controller.Options{Kinds: kinds, NoStatus: true})
			m := kubetest.NewModel(t, clientgoscheme.Scheme)
			m.Create(t, owner.DeepCopy())
			m.Settle(t, operator)
			if host = "new"; c.lost {
				require.NoError(t, m.Client.Delete(t.Context(), pod("db-2", "")))
			}

			if err := m.Settle(t, operator)[0].Err; c.fault == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.fault)
			}
			var pods corev1.PodList
			require.NoError(t, m.Client.List(t.Context(), &pods))
			require.Len(t, pods.Items, 2)
			hosts := []string{pods.Items[0].Spec.Hostname, pods.Items[1].Spec.Hostname}
			assert.Equal(t, c.hosts, hosts)
			assert.Equal(t, c.asked, asked)
		})
	}
}
