// Package loop plans and runs again and again: until a plan converges, with
// [Loop.Converge], or for good, with [Loop.Run].
//
//	report, err := loop.Loop{Plan: observeAndBuild, Do: do, Now: time.Now, After: time.After}.Converge(ctx)
//
// A retry is always a new plan. What has failed backs off by itself, the plan's
// edges hold back what follows it, and the rest goes on. The package reads no
// clock and does no I/O of its own.
package loop
