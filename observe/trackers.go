package observe

import "sync"

// Trackers holds a [Tracker] for each of the things that a controller
// reconciles, as each must cover exactly one snapshot. The zero Trackers is
// ready for use, and it is safe for concurrent use.
type Trackers[K comparable] struct {
	trackers sync.Map
}

// For returns the Tracker of a key, which is new the first time.
func (t *Trackers[K]) For(key K) *Tracker {
	tracker, _ := t.trackers.LoadOrStore(key, new(Tracker))
	return tracker.(*Tracker)
}

// Forget drops the Tracker of a key. Call it once that thing is gone.
func (t *Trackers[K]) Forget(key K) { t.trackers.Delete(key) }
