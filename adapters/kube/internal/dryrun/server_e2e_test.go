//go:build e2e

package dryrun

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// server is a real API server without controllers.
type server struct {
	client    dynamic.Interface
	mapper    meta.RESTMapper
	resources []*metav1.APIResourceList
	catalog   kinds.Catalog
	minor     int
}

func startServer(t *testing.T) *server {
	t.Helper()
	crd := widgetCRD(t)
	var typed apiextensionsv1.CustomResourceDefinition
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(crd, &typed))
	env := &envtest.Environment{CRDs: []*apiextensionsv1.CustomResourceDefinition{&typed}, UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute}
	env.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "10.96.0.0/16").
		Disable("disable-admission-plugins")
	config, err := env.Start()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, env.Stop()) })
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}

	s := &server{client: dynamic.NewForConfigOrDie(config)}
	s.catalog, err = kinds.Catalog{}.With(crd)
	require.NoError(t, err)
	discoverer := discovery.NewDiscoveryClientForConfigOrDie(config)
	groups, err := restmapper.GetAPIGroupResources(discoverer)
	require.NoError(t, err)
	s.mapper = restmapper.NewDiscoveryRESTMapper(groups)
	s.resources, err = discoverer.ServerPreferredResources()
	require.NoError(t, err)
	info, err := discoverer.ServerVersion()
	require.NoError(t, err)
	s.minor = int(version.MustParseGeneric(info.GitVersion).Minor())

	for _, needed := range []string{
		`{apiVersion: v1, kind: Namespace, metadata: {name: limited}}`,
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}`,
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: expandable}, provisioner: example.com/a, allowVolumeExpansion: true}`,
	} {
		_, err := s.apply(t, parse(t, needed), manager)
		require.NoError(t, err)
	}
	return s
}

func (s *server) resource(t *testing.T, obj object.Map) dynamic.ResourceInterface {
	gvk := object.GVK(obj)
	mapping, err := s.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	require.NoError(t, err)
	if mapping.Scope == meta.RESTScopeRoot {
		return s.client.Resource(mapping.Resource)
	}
	return s.client.Resource(mapping.Resource).Namespace(cmp.Or(object.IDOf(obj).Namespace, "default"))
}

func content(u *unstructured.Unstructured, err error) (object.Map, error) {
	if err != nil {
		return nil, err
	}
	return u.Object, nil
}

func (s *server) get(t *testing.T, obj object.Map) object.Map {
	live, err := content(s.resource(t, obj).Get(t.Context(), object.IDOf(obj).Name, metav1.GetOptions{}))
	require.NoError(t, err)
	return live
}

func (s *server) apply(t *testing.T, obj object.Map, as string, dryRun ...string) (object.Map, error) {
	options := metav1.PatchOptions{FieldManager: as, Force: new(true), DryRun: dryRun}
	return content(s.resource(t, obj).Patch(t.Context(), object.IDOf(obj).Name, types.ApplyPatchType, []byte(toJSON(t, obj)), options))
}

func (s *server) create(t *testing.T, obj object.Map, as string) (object.Map, error) {
	return content(s.resource(t, obj).Create(t.Context(), &unstructured.Unstructured{Object: obj}, metav1.CreateOptions{FieldManager: as}))
}

func (s *server) update(t *testing.T, obj object.Map, as string) (object.Map, error) {
	return content(s.resource(t, obj).Update(t.Context(), &unstructured.Unstructured{Object: obj}, metav1.UpdateOptions{FieldManager: as}))
}

func (s *server) setStatus(t *testing.T, obj object.Map) {
	patch, err := json.Marshal(object.Map{"status": obj["status"]})
	require.NoError(t, err)
	_, err = s.resource(t, obj).Patch(t.Context(), object.IDOf(obj).Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "controller"}, "status")
	require.NoError(t, err)
}

// canCreate reports whether the manifest could be created once the live object had gone. The server
// validates an object before it finds its name taken.
func (s *server) canCreate(t *testing.T, obj object.Map) bool {
	options := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict}
	_, err := s.resource(t, obj).Create(t.Context(), &unstructured.Unstructured{Object: obj}, options)
	return err == nil || apierrors.IsAlreadyExists(err) || strings.Contains(err.Error(), "already allocated")
}
