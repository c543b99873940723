// Package golden pins what releases promise of a plan: its operations, ids,
// edges, holds, tokens and records. It has only tests.
//
// The cases come from files whose names start with "frozen". Never edit what
// those do, or the corpus would pin nothing. They use only the API of the first
// release, and no other test shares them.
package golden
