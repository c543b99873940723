//go:build e2e

package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/kubetest"
)

const (
	namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}`
	crd       = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: caches.$NS.example.com}
spec:
  group: $NS.example.com
  scope: Namespaced
  names: {kind: Cache, plural: caches}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer, default: 1}
                engine: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
`
	cache    = `{apiVersion: $NS.example.com/v1, kind: Cache, metadata: {name: hot}, spec: {engine: redis}}`
	password = `{apiVersion: v1, kind: Secret, metadata: {name: password}, stringData: {password: hunter2}}`
	claim    = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}`
	service  = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}`
	job      = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: "shop:1"}]}}}}`
	database = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: "postgres:18", resources: {limits: {cpu: 0.5}}, envFrom: [{secretRef: {name: password}}]}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
`
)

// shop has each object before what it needs.
var shop = []string{cache, web, database, job, service, claim, password, settings, crd, namespace}

func edited(documents []string, oldAndNew ...string) []string {
	return []string{strings.NewReplacer(oldAndNew...).Replace(strings.Join(documents, "\n---\n"))}
}

func without(documents []string, gone ...string) []string {
	return slices.DeleteFunc(slices.Clone(documents), func(d string) bool { return slices.Contains(gone, d) })
}

func TestApplyE2E(t *testing.T) {
	server := kubetest.Start(t, scheme.Scheme)
	for i, tt := range []struct {
		name string
		tell func(*story)
	}{
		{"one run applies all, and a second writes nothing", appliesOnce},
		{"drift is repaired, and another manager's fields are left", repairsDrift},
		{"an immutable change is replaced", replaces},
		{"a bad manifest does not cost the live object", keepsLiveObject},
		{"a pruned object goes, and a stranger's stays", prunes},
		{"a volume claim is not deleted without approval", keepsClaim},
		{"nor is a custom object that owns one", keepsOwnerOfClaim},
		{"a namespace and a CRD stay while they are lived in", keepsContainers},
		{"-n spares what another namespace's manifests may have brought", sparesShared},
		{"a user who is limited to some kinds can prune those", prunesWithLimitedRights},
		{"a Job that its TTL removes is run once", runsJobOnce},
		{"a kind that cannot be listed is not observed", holdsUnobserved},
		{"a stranger's object is taken over only with --adopt", adopts},
		{"--wait and depends-on wait for health", waits},
		{"--watch follows the files and repairs drift", watches},
	} {
		t.Run(tt.name, func(t *testing.T) { tt.tell(newStory(t, server, fmt.Sprint("story-", i))) })
	}
	// The whole run is made of creates, an update, a replacement and a prune.
	for writes := 1; writes < 12; writes += 2 {
		t.Run(fmt.Sprintf("a run that is killed after %d writes converges on the next", writes), func(t *testing.T) {
			survivesKill(newStory(t, server, fmt.Sprint("killed-", writes)), writes)
		})
	}
}

func appliesOnce(s *story) {
	out := s.apply(shop, "-o", "json")
	assert.Len(s, s.takeWrites(), len(shop))
	objects := decode[report](s.T, out.stdout).Objects
	require.Len(s, objects, len(shop))
	for _, obj := range objects {
		assert.True(s, obj.Applied, obj.Key)
	}
	assert.EqualValues(s, 1, s.field(cache, "spec", "size"))

	for _, flags := range [][]string{nil, {"--prune"}} {
		s.apply(shop, flags...)
		assert.Empty(s, s.takeWrites())
	}
	assert.Equal(s, output{stdout: "nothing to do\n"}, applyset(s.T, s.args("plan", file(s.T, s.text(shop...)))...))

	// Only records change when the namespace and the CRD leave the set. The schema then comes from the cluster.
	rest := without(shop, crd, namespace)
	assert.NotRegexp(s, "(?m)^(create|update|delete) ", s.apply(rest).stdout)
	s.apply(edited(rest, "1024Mi", "1Gi", "cpu: 0.5", "cpu: 500m"))
	assert.Empty(s, s.takeWrites(), "the server would store the same")
	s.apply(edited(rest, "engine: redis", "engine: redis, size: 1"))
	assert.Len(s, s.takeWrites(), 1, "a default that is now stated becomes ours")

	out = s.apply(edited(shop, "hunter2", "hunter3"))
	assert.Contains(s, out.stdout, "update Secret/")
	assert.NotRegexp(s, "hunter|aHVudGVy", out.stdout+out.stderr)
}

func repairsDrift(s *story) {
	s.apply(shop)
	s.patch(settings, `{"data": {"colour": "green", "theirs": "x"}}`)
	s.patch(web, `{"metadata": {"labels": {"theirs": "x"}}, "spec": {"minReadySeconds": 7}}`)
	s.apply(shop)
	assert.Equal(s, []string{"PATCH /api/v1/namespaces/" + s.name + "/configmaps/settings"}, s.takeWrites())
	assert.Equal(s, map[string]any{"colour": "red", "theirs": "x"}, s.field(settings, "data"))

	s.patch(web, `{"spec": {"replicas": 9}}`)
	s.apply(edited(shop, "data: {colour: red}", "data: {}", `name: web, image: "shop:1"`, `name: web, image: "shop:2"`), "--create-only", "Deployment.apps=spec.replicas")
	assert.Len(s, s.takeWrites(), 2)
	assert.Equal(s, map[string]any{"theirs": "x"}, s.field(settings, "data"), "a field that left the manifest is removed")
	assert.EqualValues(s, 7, s.field(web, "spec", "minReadySeconds"))
	assert.EqualValues(s, 9, s.field(web, "spec", "replicas"))
}

func replaces(s *story) {
	s.apply(shop)
	uids := map[string]any{}
	for _, document := range shop {
		uids[document] = s.field(document, "metadata", "uid")
	}
	next := edited(shop, `name: migrate, image: "shop:1"`, `name: migrate, image: "shop:2"`, "redis", "valkey")
	s.apply(next)
	for document, uid := range uids {
		assert.Equal(s, document == job || document == cache, uid != s.field(document, "metadata", "uid"), document)
	}
	assert.Equal(s, "valkey", s.field(cache, "spec", "engine"))
	s.apply(next)
	assert.Empty(s, s.takeWrites())
}

func keepsLiveObject(s *story) {
	set := []string{namespace, job}
	s.apply(set)
	uid := s.field(job, "metadata", "uid")
	out := s.try(edited(set, "restartPolicy: Never", "restartPolicy: Never, runtimeClassName: NOT_VALID"))
	assert.Equal(s, 1, out.code)
	assert.Contains(s, out.stdout+out.stderr, "runtimeClassName")
	assert.Equal(s, uid, s.field(job, "metadata", "uid"))

	out = s.try(append(edited([]string{web}, "replicas: 2", "replicas: two"), settings))
	assert.Equal(s, 1, out.code)
	assert.Empty(s, s.takeWrites(), "nothing is applied")
}

func prunes(s *story) {
	s.apply(shop)
	nobodys := `{apiVersion: v1, kind: Service, metadata: {name: nobodys}, spec: {ports: [{port: 80}]}}`
	others := `{apiVersion: v1, kind: ConfigMap, metadata: {name: others, labels: {reconplan/owner: other}}}`
	endpoints := `{apiVersion: v1, kind: Endpoints, metadata: {name: web, labels: {reconplan/owner: $NS}}}`
	for _, document := range []string{nobodys, others, endpoints} {
		s.create(document)
	}
	rest := without(shop, job, cache)
	s.apply(rest)
	assert.Empty(s, s.takeWrites(), "nothing is pruned without --prune")

	s.apply(rest, "--prune")
	assert.ElementsMatch(s, []string{
		"DELETE /apis/batch/v1/namespaces/" + s.name + "/jobs/migrate",
		s.text("DELETE /apis/$NS.example.com/v1/namespaces/$NS/caches/hot"),
	}, s.takeWrites(), "both kinds have left the manifests altogether")
	assert.Nil(s, s.live(job))
	assert.NotNil(s, s.live(nobodys))
}

// approvals runs an apply that is held, and returns the flags that it asks for.
func (s *story) approvals(documents []string, flags ...string) (approve []string) {
	s.Helper()
	out := s.try(documents, append(flags, "-o", "json")...)
	require.Equal(s, 1, out.code, out.stdout)
	for _, h := range decode[report](s.T, out.stdout).Held {
		approve = append(approve, strings.Fields(h.Flag)...)
	}
	return approve
}

func keepsClaim(s *story) {
	set := []string{namespace, claim}
	s.apply(set)
	assert.Len(s, s.approvals(edited(set, "ReadWriteOnce", "ReadWriteMany")), 2)
	assert.Empty(s, s.takeWrites())
	approve := s.approvals([]string{namespace}, "--prune")
	assert.Empty(s, s.takeWrites())

	out := s.apply([]string{namespace}, append(approve, "--prune", "--approve", "delete-mistyped")...)
	assert.Equal(s, "warning: approval delete-mistyped lifts no hold\n", out.stderr)
	assert.NotNil(s, s.field(claim, "metadata", "deletionTimestamp"), "only its finalizer keeps it")
}

// ownedBy returns a document with a reference to the live object of another.
func (s *story) ownedBy(owner, document string) string {
	obj := s.live(owner)
	reference := fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s, uid: %s}", obj.GetAPIVersion(), obj.GetKind(), obj.GetName(), obj.GetUID())
	return strings.Replace(document, "metadata: {", "metadata: {ownerReferences: ["+reference+"], ", 1)
}

func keepsOwnerOfClaim(s *story) {
	set := []string{namespace, crd, cache}
	s.apply(set)
	s.create(s.ownedBy(cache, database))
	s.create(s.ownedBy(database, strings.Replace(claim, "name: data", "name: data, labels: {reconplan/owner: $NS}", 1)))
	s.apply(set, "--prune")
	assert.Empty(s, s.takeWrites(), "the claim has only inherited the label")

	for _, unreadable := range []string{"/persistentvolumeclaims", "/statefulsets/"} {
		s.setIntercept(func(r *http.Request, _ int) int {
			if strings.Contains(r.URL.Path, unreadable) {
				return http.StatusForbidden
			}
			return 0
		})
		assert.Len(s, s.approvals(edited(set, "redis", "valkey")), 2, unreadable)
	}
	s.setIntercept(nil)
	assert.Len(s, s.approvals(set[:2], "--prune"), 2)
	approve := s.approvals(edited(set, "redis", "valkey"))
	assert.Empty(s, s.takeWrites())
	s.apply(edited(set, "redis", "valkey"), approve...)
	assert.Equal(s, "valkey", s.field(cache, "spec", "engine"))
}

func sparesShared(s *story) {
	const role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}}`
	staging := s.name + "-staging"
	s.create(namespace)
	s.create(strings.Replace(namespace, "$NS", staging, 1))
	s.apply([]string{settings, role}, "-n", s.name)

	assert.Contains(s, s.apply([]string{settings}, "-n", staging, "--prune").stderr, "nothing cluster-wide is pruned")
	assert.NotNil(s, s.live(role))

	s.apply(nil, "-n", staging, "--prune", "--allow-empty")
	s.apply([]string{settings}, "-n", s.name, "--prune")
	assert.Nil(s, s.live(role), "all of the set is in one namespace again")
}

func prunesWithLimitedRights(s *story) {
	s.create(namespace)
	s.apply([]string{settings, password})
	s.setIntercept(func(r *http.Request, _ int) int {
		if r.URL.Query().Has("labelSelector") && !strings.Contains(r.URL.Path, "/namespaces/"+s.name+"/") {
			return http.StatusForbidden
		}
		return 0
	})
	out := s.apply([]string{settings}, "-n", s.name, "--prune")
	assert.Equal(s, 1, strings.Count(out.stderr, "\n"), out.stderr)
	assert.Nil(s, s.live(password))
}

func runsJobOnce(s *story) {
	s.create(namespace)
	const complete = `{"startTime": "2026-01-01T00:00:00Z", "completionTime": "2026-01-01T00:00:01Z", "succeeded": 1,
		"conditions": [{"type": "SuccessCriteriaMet", "status": "True"}, {"type": "Complete", "status": "True"}]}`
	for name, c := range map[string]struct {
		status string
		policy metav1.DeletionPropagation // with no garbage collector, a deletion in the foreground never ends
		says   string
	}{
		"unseen":   {"{}", metav1.DeletePropagationBackground, "removed before its result was seen"},
		"complete": {complete, metav1.DeletePropagationForeground, ""},
	} {
		expiring := strings.Replace(job, "migrate}, spec: {", name+"}, spec: {ttlSecondsAfterFinished: 0, ", 1)
		var expire sync.Once
		s.setIntercept(func(_ *http.Request, writes int) int {
			if writes > 0 {
				expire.Do(func() {
					s.patchStatus(expiring, c.status)
					assert.NoError(s, s.Client.Delete(s.Context(), s.object(expiring), client.PropagationPolicy(c.policy)))
				})
			}
			return 0
		})
		out := s.try([]string{expiring}, "--wait")
		assert.Equal(s, c.says == "", out.code == 0, out.stderr)
		assert.Contains(s, out.stderr, c.says)
		assert.Len(s, s.takeWrites(), 1, name)
	}
}

func keepsContainers(s *story) {
	s.apply([]string{namespace, crd, cache, settings})
	for _, flags := range [][]string{{"--prune"}, {"--prune", "--adopt"}} {
		s.apply(edited([]string{cache, settings}, "red}", fmt.Sprint("shade", len(flags), "}")), flags...)
		assert.NotContains(s, strings.Join(s.takeWrites(), " "), "DELETE")
	}

	theirs := strings.Replace(cache, "hot", "theirs", 1)
	s.create(theirs)
	prune := []string{"--prune", "--allow-empty"}
	approve := s.approvals(nil, prune...)
	out := s.try(nil, append(approve, prune...)...)
	assert.Equal(s, 1, out.code)
	assert.Contains(s, out.stdout, "theirs stays, and uses it")
	assert.Nil(s, s.live(cache))
	assert.Nil(s, s.field(namespace, "metadata", "deletionTimestamp"))
	require.NotNil(s, s.live(theirs))

	require.NoError(s, s.Client.Delete(s.Context(), s.live(theirs)))
	s.create(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}`)
	s.apply(nil, append(approve, prune...)...)
	assert.NotNil(s, s.field(namespace, "metadata", "deletionTimestamp"))
}

func holdsUnobserved(s *story) {
	s.apply([]string{namespace, settings, password})
	s.setIntercept(func(r *http.Request, _ int) int {
		if strings.Contains(r.URL.Path, "/secrets") {
			return http.StatusForbidden
		}
		return 0
	})
	out := s.try(append(edited([]string{password}, "name: password", "name: renamed"), namespace, settings, service), "--prune")
	assert.Equal(s, 1, out.code)
	assert.Contains(s, out.stderr, "warning: list Secret")
	assert.Equal(s, []string{"PATCH /api/v1/namespaces/" + s.name + "/services/web"}, s.takeWrites())
}

func adopts(s *story) {
	s.create(namespace)
	s.create(web)
	assert.Equal(s, []string{"--adopt"}, s.approvals([]string{web}))
	assert.Empty(s, s.takeWrites())

	template := s.field(web, "spec", "template")
	s.apply([]string{web}, "--adopt")
	assert.Equal(s, template, s.field(web, "spec", "template"), "adopting rolls nothing")
	assert.Equal(s, s.name, s.field(web, "metadata", "labels", "reconplan/owner"))
	s.apply(edited([]string{web}, "replicas: 2", "replicas: 3"))
	assert.EqualValues(s, 3, s.field(web, "spec", "replicas"))

	assert.Equal(s, 1, s.try([]string{web}, "--name", "heir", "--adopt").code)
	s.apply([]string{web}, "--name", "heir", "--adopt-from", s.name)
	assert.Equal(s, "heir", s.field(web, "metadata", "labels", "reconplan/owner"))
}

// start runs apply in the background.
func (s *story) start(ctx context.Context, path string, flags ...string) <-chan output {
	ended := make(chan output, 1)
	go func() {
		var stdout, stderr strings.Builder
		code := run(ctx, s.args("apply", path, append(flags, "--interval", "50ms")...), nil, &stdout, &stderr)
		ended <- output{code, stdout.String(), stderr.String()}
	}()
	return ended
}

func (s *story) until(what string, condition func() bool) {
	s.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(20 * time.Millisecond) {
		require.True(s, time.Now().Before(deadline), "timed out waiting until %s", what)
	}
}

func waits(s *story) {
	const ready = `{"observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "readyReplicas": 2, "availableReplicas": 2,
		"conditions": [{"type": "Available", "status": "True"}, {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}`
	after := strings.Replace(settings, "name: settings", "name: after, annotations: {config.kubernetes.io/depends-on: apps/namespaces/$NS/Deployment/web}", 1)
	set := []string{namespace, web, after}

	out := s.try(set, "--timeout", "1s")
	assert.Equal(s, 1, out.code)
	assert.Contains(s, out.stderr, "not done after 1s")
	assert.Nil(s, s.live(after))

	ended := s.start(s.Context(), file(s.T, s.text(set...)), "--wait")
	s.until("web exists", func() bool { return s.live(web) != nil })
	s.patchStatus(web, ready)
	out = <-ended
	require.Zero(s, out.code, out.stderr)
	assert.Regexp(s, `Deployment.apps/\S+/web +yes +ready`, out.stdout)
	assert.NotNil(s, s.live(after))

	out = s.try(edited([]string{namespace, web}, "shop:1", "shop:2"), "--wait", "--timeout", "2s")
	assert.Equal(s, 1, out.code, "the status is about the old generation")
	assert.Regexp(s, `Deployment.apps/\S+/web +yes +not-ready`, out.stdout)
}

func watches(s *story) {
	ctx, stop := context.WithCancel(s.Context())
	defer stop()
	path := file(s.T, s.text(namespace, settings, password))
	save := func(documents ...string) { require.NoError(s, os.WriteFile(path, []byte(s.text(documents...)), 0o600)) }
	colourIs := func(colour string) func() bool {
		return func() bool { return s.field(settings, "data", "colour") == colour }
	}
	ended := s.start(ctx, path, "--watch", "--prune")
	s.until("it is applied", func() bool { return colourIs("red")() && s.live(password) != nil })

	save(namespace, "a: [")
	for range 3 {
		s.patch(settings, `{"data": {"colour": "green"}}`)
		s.until("drift is repaired from the last sound manifests", colourIs("red"))
	}
	save(edited([]string{namespace, settings}, "red", "blue")...)
	s.until("the change is applied", func() bool { return colourIs("blue")() && s.live(password) == nil })

	stop()
	out := <-ended
	assert.Zero(s, out.code)
	assert.Equal(s, 1, strings.Count(out.stderr, "invalid syntax"), out.stderr)
	assert.Regexp(s, `Secret/\S+/password +leaving`, out.stdout)
}

// survivesKill lets no request through after a number of writes, which is all that the server sees of a kill.
func survivesKill(s *story, writes int) {
	obsolete := strings.Replace(settings, "settings", "obsolete", 1)
	s.apply(append(edited([]string{job}, "shop:1", "shop:0"), namespace, obsolete, strings.Replace(settings, "red", "blue", 1)))
	s.takeWrites()

	ctx, kill := context.WithCancel(s.Context())
	defer kill()
	s.setIntercept(func(_ *http.Request, writesSoFar int) int {
		if writesSoFar < writes {
			return 0
		}
		kill()
		return http.StatusBadGateway
	})
	require.Equal(s, 1, (<-s.start(ctx, file(s.T, s.text(shop...)), "--prune")).code)
	require.Len(s, s.takeWrites(), writes)

	s.setIntercept(nil)
	s.apply(shop, "--prune")
	assert.Nil(s, s.live(obsolete))
	assert.Equal(s, output{stdout: "nothing to do\n"}, applyset(s.T, s.args("plan", file(s.T, s.text(shop...)), "--prune")...))
}
