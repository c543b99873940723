//go:build e2e

package main

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/adapters/kube/manifest"
)

// A story is one set in a namespace of its own, for which $NS stands in manifests. The command reaches the
// server through a proxy that sees every request.
type story struct {
	*testing.T
	*kubetest.Server
	name, kubeconfig string

	mu     sync.Mutex
	writes []string
	// intercept may refuse a request, by returning its status code.
	intercept func(r *http.Request, writesSoFar int) int
}

func newStory(t *testing.T, s *kubetest.Server, name string) *story {
	t.Helper()
	st := &story{T: t, Server: s, name: name, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	target, err := url.Parse(s.Config.Host)
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorLog = log.New(io.Discard, "", 0)
	forward.Transport, err = rest.TransportFor(s.Config)
	require.NoError(t, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if code := st.see(r); code != 0 {
			http.Error(w, "refused by the test", code)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	require.NoError(t, clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"test": {Server: proxy.URL}},
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", Namespace: name}},
		CurrentContext: "test",
	}, st.kubeconfig))
	return st
}

func (s *story) see(r *http.Request) (code int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.intercept != nil {
		code = s.intercept(r, len(s.writes))
	}
	if code == 0 && r.Method != http.MethodGet {
		s.writes = append(s.writes, r.Method+" "+r.URL.Path)
	}
	return code
}

func (s *story) setIntercept(intercept func(r *http.Request, writesSoFar int) int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = intercept
}

// takeWrites returns the requests other than GET since it was last called.
func (s *story) takeWrites() (writes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	writes, s.writes = s.writes, nil
	return writes
}

func (s *story) text(documents ...string) string {
	return strings.ReplaceAll(strings.Join(documents, "\n---\n"), "$NS", s.name)
}

func (s *story) args(verb, path string, flags ...string) []string {
	return append([]string{verb, "-f", path, "--kubeconfig", s.kubeconfig, "--name", s.name, "--timeout", "30s"}, flags...)
}

// try runs apply, and forgets the writes before it.
func (s *story) try(documents []string, flags ...string) output {
	s.Helper()
	s.takeWrites()
	return applyset(s.T, s.args("apply", file(s.T, s.text(documents...)), flags...)...)
}

func (s *story) apply(documents []string, flags ...string) output {
	s.Helper()
	out := s.try(documents, flags...)
	require.Zero(s, out.code, "%s%s", out.stdout, out.stderr)
	return out
}

func (s *story) object(document string) *unstructured.Unstructured {
	s.Helper()
	manifests, err := manifest.Read("test", strings.NewReader(s.text(document)))
	require.NoError(s, err)
	obj := manifests[0].Object
	if namespaced, _ := s.Client.IsObjectNamespaced(obj); namespaced && obj.GetNamespace() == "" {
		obj.SetNamespace(s.name)
	}
	return obj
}

// live returns the object that a manifest names, or nil.
func (s *story) live(document string) *unstructured.Unstructured {
	s.Helper()
	obj := s.object(document)
	err := s.Client.Get(s.Context(), client.ObjectKeyFromObject(obj), obj)
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(s, err)
	return obj
}

func (s *story) field(document string, path ...string) any {
	s.Helper()
	obj := s.live(document)
	if obj == nil {
		return nil
	}
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
	return value
}

const stranger = client.FieldOwner("stranger")

func (s *story) create(document string) {
	s.Helper()
	require.NoError(s, s.Client.Create(s.Context(), s.object(document), stranger))
}

func (s *story) patch(document, patch string) {
	s.Helper()
	require.NoError(s, s.Client.Patch(s.Context(), s.object(document), client.RawPatch(types.MergePatchType, []byte(patch)), stranger))
}

func (s *story) patchStatus(document, status string) {
	s.Helper()
	patch := client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))
	require.NoError(s, s.Client.Status().Patch(s.Context(), s.object(document), patch, stranger))
}
