package loop

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/bits"
	"time"
)

// A Backoff is a delay that doubles with each attempt. Jitter takes off up to half of it.
type Backoff struct {
	First time.Duration // by default 100 ms
	Limit time.Duration // the longest; by default a minute

	// Attempts is how many [Loop.Converge] makes before it gives up on a failure. The default is 5.
	Attempts int
}

const defaultAttempts = 5

// delay returns how long to wait after some attempts. Its jitter comes from what waits and
// from the time, so neither two keys nor two processes keep in step, and a test's clock fixes it.
func (b Backoff) delay(attempts int, what string, now time.Time) time.Duration {
	d, limit := cmp.Or(b.First, 100*time.Millisecond), b.limit()
	if doublings := attempts - 1; d > limit>>doublings {
		d = limit
	} else {
		d <<= doublings
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d", what, now.UnixNano()))
	jitter, _ := bits.Mul64(uint64(d/2), binary.BigEndian.Uint64(sum[:]))
	return d - time.Duration(jitter)
}

// limit returns the longest delay.
func (b Backoff) limit() time.Duration { return cmp.Or(b.Limit, max(b.First, time.Minute)) }
