//go:build e2e && !linux

package main

import (
	"syscall"
	"testing"
)

func serverUser(*testing.T, string, string) *syscall.SysProcAttr { return nil }
