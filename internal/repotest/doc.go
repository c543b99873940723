// Package repotest has the tests that are about the repository as a whole: what
// may import what, and that the manual is true.
package repotest
