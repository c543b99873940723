//go:build e2e

package histories

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// The objects live in one of these namespaces. Each has a twin for fresh installs.
const (
	plain       = "plain"
	mutated     = "mutated"
	freshSuffix = "-fresh"
)

const (
	patience = time.Minute
	tick     = 50 * time.Millisecond
)

// A server is a real API server without controllers.
type server struct {
	client.Client
	discovery *discovery.DiscoveryClient
	minor     int
	crds      []kube.Object
	caBundle  string // any certificate, in base64
}

func TestE2E(t *testing.T) {
	s := startServer(t)
	t.Run("generated", func(t *testing.T) { testGenerated(t, s) })
	t.Run("traps", func(t *testing.T) { testTraps(t, s) })
	t.Run("stories", func(t *testing.T) { testStories(t, s) })
	t.Run("validator", func(t *testing.T) { testValidator(t, s) })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	return must(obj, yaml.Unmarshal([]byte(text), &obj.Object))
}

func startServer(t *testing.T) *server {
	log.SetLogger(logr.Discard())
	var crd apiextensionsv1.CustomResourceDefinition
	require.NoError(t, yaml.Unmarshal(must(os.ReadFile("testdata/crd.yaml")), &crd))
	env := &envtest.Environment{
		CRDs: []*apiextensionsv1.CustomResourceDefinition{&crd}, UseExistingCluster: new(false),
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: patience},
		ControlPlaneStartTimeout: 2 * patience, ControlPlaneStopTimeout: patience,
	}
	env.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "10.96.0.0/16").
		Set("disable-admission-plugins", "ServiceAccount,StorageObjectInUseProtection") // these need controllers
	config, err := env.Start()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, env.Stop()) })
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}

	s := &server{Client: must(client.New(config, client.Options{})), discovery: must(discovery.NewDiscoveryClientForConfig(config))}
	s.minor = int(version.MustParseGeneric(must(s.discovery.ServerVersion()).GitVersion).Minor())
	s.crds = must(executor.Definitions(t.Context(), s, parse(`{apiVersion: example.com/v1, kind: Queue}`), parse(`{apiVersion: v1, kind: Pod}`)))
	require.Len(t, s.crds, 1)
	for _, name := range []string{plain, mutated} {
		for _, suffix := range []string{"", freshSuffix} {
			require.NoError(t, s.Create(t.Context(), parse(`{apiVersion: v1, kind: Namespace, metadata: {name: `+name+suffix+`, labels: {sort: `+name+`}}}`)))
		}
	}
	require.NoError(t, s.Create(t.Context(), parse(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/disk,
		metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`)))
	s.startWebhook(t)
	return s
}

func (s *server) startWebhook(t *testing.T) {
	hook := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, req admission.Request) admission.Response {
		obj := parse(string(req.Object.Raw))
		mutate(obj)
		return admission.PatchResponseFromRaw(req.Object.Raw, must(json.Marshal(obj)))
	})})
	t.Cleanup(hook.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hook.Certificate().Raw})
	s.caBundle = base64.StdEncoding.EncodeToString(certificate)
	require.NoError(t, s.Create(t.Context(), &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "mutate"},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name:                    "mutate.example.com",
			ClientConfig:            admissionv1.WebhookClientConfig{URL: &hook.URL, CABundle: certificate},
			NamespaceSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{"sort": mutated}},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			TimeoutSeconds:          new(int32(30)),
			AdmissionReviewVersions: []string{"v1"},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"*"}, Scope: new(admissionv1.NamespacedScope)},
			}},
		}},
	}))
	require.Eventually(t, func() bool {
		probe := parse(`{apiVersion: v1, kind: ConfigMap, metadata: {name: probe, namespace: ` + mutated + `}}`)
		return s.Create(t.Context(), probe, client.DryRunAll) == nil && probe.GetAnnotations()["admitted"] != ""
	}, patience, tick)
}

// mutate does what webhooks do. It adds an annotation, a sidecar and a toleration, sends images to a mirror, and
// drops what is called scratch. It also sorts the environment of an object that asks for that.
func mutate(obj *unstructured.Unstructured) {
	sorts := obj.GetAnnotations()["sort"] != ""
	var walk func(value any)
	walk = func(value any) {
		fields := object.Child(value)
		delete(fields, "scratch")
		if containers := object.List(fields, "containers"); containers != nil {
			fields["containers"] = withItem(containers, "name", object.Map{"name": "sidecar", "image": "sidecar:1"})
			fields["tolerations"] = withItem(object.List(fields, "tolerations"), "key", object.Map{"key": "spot", "operator": "Exists"})
		}
		if image := object.String(fields, "image"); image != "" && !strings.HasPrefix(image, "mirror/") {
			fields["image"] = "mirror/" + image
		}
		if sorts {
			slices.SortFunc(object.List(fields, "env"), func(a, b any) int { return strings.Compare(object.String(a, "name"), object.String(b, "name")) })
		}
		for _, child := range fields {
			walk(child)
		}
		for _, item := range object.List(value) {
			walk(item)
		}
	}
	walk(obj.Object)
	_ = unstructured.SetNestedField(obj.Object, "yes", "metadata", "annotations", "admitted") // both are objects
}

func withItem(list []any, key string, item object.Map) []any {
	if slices.ContainsFunc(list, func(other any) bool { return object.Get(other, key) == item[key] }) {
		return list
	}
	return append(list, item)
}
