//go:build e2e

package main

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
)

var ownershipHistories = []history{
	{"an operator's object with the labels of its custom object stays", keepsCopiedLabels},
	{"so does the Service that kubectl expose makes", keepsExposedService},
	{"so does a replicator's copy of all the metadata", keepsReplica},
	{"a keep annotation in the manifest is honoured", keepsAnnotated},
	{"so is one on the live object alone", keepsAnnotatedLive},
	{"a member of kubectl's ApplySet is left to it", leavesApplySet},
	{"a custom object that owns cluster-wide data needs approval", keepsOwnerOfClusterData},
	{"a new Namespace's default account is ours", takesDefaultAccount},
	{"what the first release wrote is kept, rolled by nothing, and pruned", upgrades},
	{"an object that was never made is a failure", failsIfNeverMade},
}

// copyMarks creates an object with the labels and, if asked, the annotations of a live one.
func (s *story) copyMarks(from, to string, annotations bool) {
	s.Helper()
	source, copied := s.live(from), s.object(to)
	if copied.SetLabels(source.GetLabels()); annotations {
		copied.SetAnnotations(source.GetAnnotations())
	}
	require.NoError(s, s.Client.Create(s.Context(), copied, stranger))
}

func keepsCopiedLabels(s *story) {
	set := []string{crd, cache}
	s.apply(set)
	s.copyMarks(cache, password, false)
	s.apply(set, "--prune")
	assert.Empty(s, s.takeWrites())
	assert.Equal(s, []string{"--adopt"}, s.approvals(append(set, password)), "nor is it ours to write")
}

func keepsExposedService(s *story) {
	s.apply([]string{web})
	s.kubectl("expose deployment web --port 80")
	require.Equal(s, s.name, s.field(service, "metadata", "labels", setLabel))
	s.apply([]string{web}, "--prune")
	assert.NotNil(s, s.live(service))
}

func keepsReplica(s *story) {
	const role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}}`
	s.apply([]string{password, role})
	s.create(with(namespace, "$NS", "$NS-copies"))
	replicas := []string{with(password, "name: password", "name: password, namespace: $NS-copies"), with(password, "name: password", "name: twin")}
	for _, replica := range replicas {
		s.copyMarks(password, replica, true)
	}
	s.apply([]string{password, role}, "--prune")
	assert.Empty(s, s.takeWrites())

	s.apply([]string{settings}, "--prune", "-n", s.name)
	assert.Nil(s, s.live(password))
	assert.Nil(s, s.live(role), "a copy in another namespace does not make the set reach there")
	for _, replica := range replicas {
		assert.NotNil(s, s.live(replica))
	}
}

func (s *story) assertForgotten(document string) {
	s.Helper()
	obj := s.live(document)
	require.NotNil(s, obj)
	assert.Empty(s, obj.GetLabels())
	assert.Len(s, obj.GetAnnotations(), 1, "only the one that keeps it")
}

func keepsAnnotated(s *story) {
	set := []string{settings}
	for i, annotation := range []string{
		"helm.sh/resource-policy: keep", "kustomize.toolkit.fluxcd.io/prune: disabled", "argocd.argoproj.io/sync-options: Prune=false",
	} {
		set = append(set, with(password, "name: password", fmt.Sprintf("name: kept-%d, annotations: {%s}", i, annotation)))
	}
	s.apply(set)
	s.settles(set[:1], "--prune")
	for _, secret := range set[1:] {
		s.assertForgotten(secret)
	}
}

func keepsAnnotatedLive(s *story) {
	s.apply([]string{settings, password})
	s.patch(password, `{"metadata": {"annotations": {"cli-utils.sigs.k8s.io/on-remove": "keep"}}}`)
	s.settles([]string{settings}, "--prune")
	s.assertForgotten(password)
}

func leavesApplySet(s *story) {
	s.apply([]string{password})
	s.kubectl("apply -f - --server-side --force-conflicts --prune --applyset theirs", settings, password)
	out := s.try([]string{settings}, "--adopt", "--prune")
	assert.Equal(s, 1, out.code)
	assert.Contains(s, out.stdout, " belongs to the ApplySet")
	assert.Empty(s, s.takeWrites())

	s.patch(settings, `{"metadata": {"labels": {"applyset.kubernetes.io/part-of": null}}}`)
	s.settles([]string{settings}, "--adopt", "--prune")
	assert.NotNil(s, s.live(password), "it was ours, and kubectl has taken it")
}

func keepsOwnerOfClusterData(s *story) {
	definition := with(crd, "scope: Namespaced", "scope: Cluster")
	set := []string{definition}
	data := []string{
		with(namespace, "$NS", "$NS-tenant"),
		with(crd, "$NS", "$NS-provided"),
		`{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NS}, spec: {storageClassName: $NS, capacity: {storage: 1Gi},
			accessModes: [ReadWriteOnce], csi: {driver: example.com, volumeHandle: disk}}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS-holds-nothing}}`,
	}
	for i := range data {
		set = append(set, with(cache, "hot", fmt.Sprint("owner-", i)))
	}
	s.apply(set)
	for i, document := range data {
		s.create(s.ownedBy(set[i+1], document))
	}
	assert.Equal(s, 3, strings.Count(s.plan(set[:1], "--prune").stdout, ", add --approve"))
	approve := s.approvals(set[:1], "--prune")
	assert.Equal(s, []string{s.text("DELETE /apis/$NS.example.com/v1/caches/owner-3")}, s.takeWrites())
	s.apply(set[:1], append(approve, "--prune")...)
	assert.Len(s, s.takeWrites(), 3)
}

func takesDefaultAccount(s *story) {
	space := with(namespace, "$NS", "$NS-new")
	account := with(defaultAccount, "default}", "default, namespace: $NS-new}, imagePullSecrets: [{name: registry}]")
	// The cluster's controller wins the race for certain.
	s.setIntercept(func(r *http.Request, writes int) int {
		if writes == 1 && r.Method != http.MethodGet {
			s.until("the cluster has made the account", func() bool { return s.live(account) != nil })
		}
		return 0
	})
	s.settles([]string{space, account})
	assert.Len(s, s.field(account, "imagePullSecrets"), 1)

	assert.Equal(s, []string{"--adopt"}, s.approvals([]string{defaultAccount}), "that of a Namespace that we did not make is not")
}

// asFirstRelease applies manifests as the first release did: with no mark that names the object, and no claims.
func (s *story) asFirstRelease(documents ...string) {
	s.Helper()
	s.apply(documents)
	for _, document := range documents {
		record := regexp.MustCompile(`;c=[^;}]*`).ReplaceAllString(s.live(document).GetAnnotations()[kube.RecordAnnotation], "")
		obj := s.object(document)
		obj.SetLabels(map[string]string{setLabel: s.name})
		obj.SetAnnotations(map[string]string{kube.RecordAnnotation: record})
		require.NoError(s, s.Client.Apply(s.Context(), client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner("applyset")))
		require.NotContains(s, s.live(document).GetAnnotations(), kube.ObjectAnnotation)
	}
}

func upgrades(s *story) {
	exposed := with(service, "ports: [{port: 80}]", "type: NodePort, ports: [{port: 80, nodePort: 30003}]")
	set := []string{web, settings, exposed, job, password}
	s.asFirstRelease(set...)
	s.settles(set, "--prune")
	assert.Equal(s, []string{s.text("PATCH /api/v1/namespaces/$NS/services/web")}, s.takeWrites(), "its record learns of the port")

	twin, clone := with(password, "name: password", "name: twin"), with(password, "name: password", "name: clone")
	s.copyMarks(password, twin, true)
	whole := s.live(password) // with its managedFields
	whole.SetName("clone")
	whole.SetResourceVersion("")
	require.NoError(s, s.Client.Create(s.Context(), whole, stranger))
	s.apply(nil, "--prune", "--allow-empty")
	for _, document := range set {
		assert.Nil(s, s.live(document))
	}
	assert.NotNil(s, s.live(twin))
	assert.NotNil(s, s.live(clone))
}

func failsIfNeverMade(s *story) {
	s.setIntercept(func(r *http.Request, _ int) int {
		if r.Method != http.MethodGet && strings.HasSuffix(r.URL.Path, "/secrets/password") {
			return http.StatusConflict // as a busy ResourceQuota answers
		}
		return 0
	})
	out := s.try([]string{settings, password}, "--timeout", "3s")
	assert.Equal(s, 1, out.code, out.stdout)

	conflicts := 0
	s.setIntercept(func(r *http.Request, _ int) int {
		if r.Method != http.MethodGet && conflicts < 2 {
			conflicts++
			return http.StatusConflict
		}
		return 0
	})
	s.apply([]string{settings, password})
	assert.NotNil(s, s.live(password))
}
