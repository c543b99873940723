package catalog

import "runtime"

// A Prefetch reads memory ahead, and changes no result. Large inputs do not fit
// in the processor's caches, and a pass that follows pointers then waits for one
// miss after another. Go has no prefetch instruction, but a tight loop that only
// reads what the next few items will need has their misses overlap.
type Prefetch struct{ sum int }

// Batch is how many items to read ahead.
const Batch = 32

// Due reports whether to read ahead before item i of n.
func Due(i, n int) bool { return i%Batch == 0 && n > 2048 }

// Ahead returns the batch of items that starts at i.
func Ahead[T any](items []T, i int) []T { return items[i:min(i+Batch, len(items))] }

// Text reads both ends of s.
func (p *Prefetch) Text(s string) {
	if s != "" {
		p.sum += int(s[0]) + int(s[len(s)/2]) + int(s[len(s)-1])
	}
}

// Int takes a number that has been read.
func (p *Prefetch) Int(n int) { p.sum += n }

// Done keeps the compiler from leaving the reads out.
func (p *Prefetch) Done() { runtime.KeepAlive(p.sum) }
