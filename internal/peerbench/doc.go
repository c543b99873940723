// Package peerbench holds benchmarks of reconplan beside other libraries. It is
// a module of its own, so that users do not depend on those.
//
//	go -C internal/peerbench test -bench . -cpu 1
package peerbench
