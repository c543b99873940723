// Package histories has only tests. They take objects through their lives on a real API server, with other writers
// and a mutating webhook, and hold what a converged plan leaves against a fresh install of the same manifest.
package histories
