package benchkit

import (
	"sort"
	"sync"
	"sync/atomic"
)

// A LockedInt is an int64 behind a sync.Mutex.
type LockedInt struct {
	mu    sync.Mutex
	value int64
}

// Add adds n.
func (c *LockedInt) Add(n int64) {
	c.mu.Lock()
	c.value += n
	c.mu.Unlock()
}

// Read returns the value.
func (c *LockedInt) Read() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.value
}

// A SharedMax is the usual compare-and-swap loop.
type SharedMax struct{ atomic.Int64 }

// Observe records v.
func (m *SharedMax) Observe(v int64) {
	for {
		old := m.Load()
		if v <= old || m.CompareAndSwap(old, v) {
			return
		}
	}
}

// A SharedQuota is one atomic word, with the same promises as a Quota.
type SharedQuota struct {
	used  atomic.Int64
	limit int64
}

// NewSharedQuota returns a quota with nothing in use.
func NewSharedQuota(limit int64) *SharedQuota { return Alone[SharedQuota]().WithLimit(limit) }

// WithLimit gives a new quota its limit, and returns it.
func (q *SharedQuota) WithLimit(limit int64) *SharedQuota {
	q.limit = limit
	return q
}

// TryAcquire takes n units if that many are free.
func (q *SharedQuota) TryAcquire(n int64) bool {
	for {
		used := q.used.Load()
		if n > q.limit-used {
			return false
		}
		if q.used.CompareAndSwap(used, used+n) {
			return true
		}
	}
}

// Release gives n units back.
func (q *SharedQuota) Release(n int64) { q.used.Add(-n) }

type lockedHistogram struct {
	mu      sync.Mutex
	bounds  []float64
	buckets []int64
	count   int64
	sum     float64
}

func (h *lockedHistogram) observe(v float64) {
	i := sort.SearchFloat64s(h.bounds, v)
	h.mu.Lock()
	h.buckets[i]++
	h.count++
	h.sum += v
	h.mu.Unlock()
}

// A LockedSlice is a stack behind a sync.Mutex.
type LockedSlice[T any] struct {
	mu     sync.Mutex
	values []T
}

// Push puts v on top.
func (s *LockedSlice[T]) Push(v T) {
	s.mu.Lock()
	s.values = append(s.values, v)
	s.mu.Unlock()
}

// Pop takes the top value.
func (s *LockedSlice[T]) Pop() (v T, ok bool) {
	s.mu.Lock()
	ok = len(s.values) > 0
	if ok {
		last := len(s.values) - 1
		v, s.values[last] = s.values[last], v
		s.values = s.values[:last]
	}
	s.mu.Unlock()
	return v, ok
}
