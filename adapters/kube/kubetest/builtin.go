package kubetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Kubeconfig writes an administrator's kubeconfig, and returns its path.
func (s *Server) Kubeconfig(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"test": {Server: s.Config.Host, CertificateAuthorityData: s.Config.CAData}},
		AuthInfos:      map[string]*api.AuthInfo{"test": {ClientCertificateData: s.Config.CertData, ClientKeyData: s.Config.KeyData}},
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path))
	return path
}

// RunBuiltin runs some of the controllers of kube-controller-manager, such as "deployment", until the test ends.
// There are still no nodes, so Pods stay pending.
func (s *Server) RunBuiltin(t *testing.T, controllers ...string) {
	t.Helper()
	program := filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kube-controller-manager")
	manager := exec.CommandContext(t.Context(), program, "--kubeconfig", s.Kubeconfig(t),
		"--controllers", strings.Join(controllers, ","), "--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=200",
		"--flex-volume-plugin-dir", t.TempDir())
	require.NoError(t, manager.Start(), "KUBEBUILDER_ASSETS must name a folder with kube-controller-manager")
	t.Cleanup(func() { _ = manager.Wait() }) // the end of the test has killed it
}
