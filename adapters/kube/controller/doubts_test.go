package controller_test

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/controller"
	"github.com/reconplan/reconplan/adapters/kube/kubetest"
)

func withData(name, value string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: objectMeta(name), Data: map[string][]byte{"key": []byte(value)}}
}

// Each story brings an operator to rest, has something happen, and names what must then still be as it was.
func TestNothingIsLostByAccident(t *testing.T) {
	type story struct {
		*kubetest.Model
		owner *corev1.ConfigMap
	}
	remove := func(obj client.Object) func(*testing.T, story) {
		return func(t *testing.T, s story) { require.NoError(t, s.Client.Delete(t.Context(), obj)) }
	}
	elsewhere := func() *corev1.Secret {
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "other", Name: "b"}}
	}
	for name, c := range map[string]struct {
		describe func(c *controller.Children, later bool)
		happens  func(*testing.T, story)
		stays    []client.Object
		plan     string
	}{
		"an input that has gone blanks and prunes nothing": {
			describe: func(c *controller.Children, _ bool) {
				input := secret("in")
				c.Read(input)
				c.Add(withData("copy", string(input.Data["key"])))
				for key := range input.Data {
					c.Add(secret(key)).GenerateOnce("password", rand.Text)
				}
			},
			happens: remove(secret("in")), stays: []client.Object{secret("copy"), secret("key")}, plan: "held Secret/ns/in: unavailable",
		},
		"nor shrinks a set": {
			describe: func(c *controller.Children, _ bool) {
				set := &controller.Set{Name: "db"}
				if c.Add(pod("db-1", "")).MemberOf(set); c.Read(secret("in")).Exists() {
					c.Add(pod("db-2", "")).MemberOf(set)
				}
			},
			happens: remove(secret("in")), stays: []client.Object{pod("db-2", "")}, plan: "held Secret/ns/in: unavailable",
		},
		"a child stays while its successor waits": {
			describe: func(c *controller.Children, later bool) {
				if later {
					c.Add(pod("new", "")).Wait("not yet")
				} else {
					c.Add(pod("old", ""))
				}
			},
			stays: []client.Object{pod("old", "")}, plan: "held Pod/ns/new: left\nheld Pod/ns/old: left",
		},
		"a generated value is not replaced unasked": {
			describe: func(c *controller.Children, later bool) {
				s := secret("a")
				s.Type = map[bool]corev1.SecretType{true: "example.com/other"}[later]
				c.Add(s).GenerateOnce("password", rand.Text)
			},
			stays: []client.Object{secret("a")}, plan: "held Secret/ns/a: protected",
		},
		"a retained child outlives its owner": {
			describe: func(c *controller.Children, _ bool) {
				login := secret("a")
				c.Add(login).GenerateOnce("password", rand.Text).Retain()
				c.Add(elsewhere()) // so that there is a teardown
			},
			happens: remove(owner.DeepCopy()), stays: []client.Object{secret("a")},
		},
		"children that were orphaned while the controller was down": {
			describe: func(c *controller.Children, _ bool) {
				c.Add(secret("a"))
				c.Add(elsewhere())
			},
			happens: func(t *testing.T, s story) {
				require.NoError(t, s.Client.Delete(t.Context(), s.owner, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
			},
			stays: []client.Object{secret("a"), elsewhere()},
		},
	} {
		t.Run(name, func(t *testing.T) {
			later, s := false, story{kubetest.NewModel(t, clientgoscheme.Scheme), owner.DeepCopy()}
			operator := controller.New("test", &corev1.ConfigMap{}, func(_ *corev1.ConfigMap, children *controller.Children) error {
				c.describe(children, later)
				return nil
			}, controller.Options{Kinds: kinds, NoStatus: true})
			s.Create(t, s.owner, withData("in", "value"))
			s.Settle(t, operator)
			if later = true; c.happens != nil {
				c.happens(t, s)
			}
			versions := func() (all []string) {
				for _, obj := range c.stays {
					require.NoError(t, s.Client.Get(t.Context(), client.ObjectKeyFromObject(obj), obj))
					all = append(all, obj.GetResourceVersion())
				}
				return all
			}
			before := versions()
			if previews := s.Settle(t, operator); c.plan == "" {
				assert.Empty(t, previews, "the owner has gone")
			} else {
				assert.Contains(t, previews[0].Plan.Compact(), c.plan)
			}
			assert.Equal(t, before, versions())
		})
	}
}

func TestAPodThatHasEnded(t *testing.T) {
	for policy, replaced := range map[corev1.RestartPolicy]bool{corev1.RestartPolicyAlways: true, corev1.RestartPolicyNever: false} {
		operator := controller.New("test", &corev1.ConfigMap{}, func(_ *corev1.ConfigMap, c *controller.Children) error {
			p := pod("a", "")
			p.Spec.RestartPolicy = policy
			c.Add(p)
			return nil
		}, controller.Options{Kinds: kinds, NoStatus: true})
		m, evicted, now := kubetest.NewModel(t, clientgoscheme.Scheme), pod("a", ""), pod("a", "")
		m.Create(t, owner.DeepCopy())
		m.Settle(t, operator)
		m.EditStatus(t, evicted, func() { evicted.Status.Phase = corev1.PodFailed })
		m.Settle(t, operator)
		require.NoError(t, m.Client.Get(t.Context(), client.ObjectKeyFromObject(now), now))
		assert.Equal(t, replaced, now.UID != evicted.UID, policy)
		assert.Equal(t, replaced, now.Status.Phase == corev1.PodRunning, policy)
	}
}

func TestAPausedOwnerHasAPreview(t *testing.T) {
	m, paused := kubetest.NewModel(t, clientgoscheme.Scheme), owner.DeepCopy()
	paused.Annotations = map[string]string{controller.PauseAnnotation: "true"}
	m.Create(t, paused)
	previews := m.Settle(t, controller.New("test", &corev1.ConfigMap{}, func(_ *corev1.ConfigMap, c *controller.Children) error {
		c.Add(secret("a"))
		return nil
	}, controller.Options{Kinds: kinds, NoStatus: true}))
	assert.Contains(t, previews.String(), "== ns/shop (paused): 1 to create")
}
