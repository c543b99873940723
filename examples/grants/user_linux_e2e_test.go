//go:build e2e && linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// serverUser says as whom the server runs, which refuses to be root.
func serverUser(t *testing.T, bin, folder string) *syscall.SysProcAttr {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	probe := exec.Command("test", "-x", filepath.Join(bin, "postgres"))
	probe.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if probe.Run() == nil {
		require.NoError(t, os.Chown(folder, nobody, nobody))
		return probe.SysProcAttr
	}
	// The programs are in a private folder, such as /root, and work only where they were installed.
	// In a user namespace, the server has another id and can still read them.
	return &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: []syscall.SysProcIDMap{{ContainerID: 1000, HostID: 0, Size: 1}}}
}
