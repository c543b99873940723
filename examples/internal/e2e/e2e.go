// Package e2e has what the examples' tests on a real API server share.
package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Eventually waits until check passes, and ends the test with its last failure if it never does.
func Eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, time.Minute, 20*time.Millisecond)
}

// Kubectl returns the path of the one that lies beside kube-apiserver.
func Kubectl() string { return filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl") }
