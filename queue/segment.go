package queue

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"
)

const (
	// A segment is as long as these two allow, but holds at least one value.
	segmentBytes  = 4 << 10
	segmentValues = 256

	// An empty shard keeps the segment that its ends are in, and some spares.
	// Rounded up by the allocator, keptBytes is still under 64 KB.
	keptBytes = 48 << 10
	maxSpares = keptBytes/segmentBytes - 1

	// While a shard's backlog is larger than this, used segments are dropped.
	pooledBytes = 4 << 20
)

// A segment is a run of a shard's slots. A slot that holds no value is zero.
type segment[T any] struct {
	values []T
	next   *segment[T] // set by the tail as it leaves, and cleared by the head as it does
}

// A supply provides one shard's segments, and takes them back. It may allocate,
// so its callers hold no lock.
type supply[T any] struct {
	length uint64 // of a segment; a power of two
	bytes  uint64 // of a segment

	// Steady traffic reuses the spares. Wider swings go through the pool, which
	// the collector empties once they stop.
	spares     [maxSpares]atomic.Pointer[segment[T]]
	spareLimit uint64
	pool       *sync.Pool // the queue's
}

func (s *supply[T]) init(pool *sync.Pool) {
	valueBytes := max(1, uint64(unsafe.Sizeof(*new(T))))
	fit := max(1, min(segmentValues, segmentBytes/valueBytes))
	s.length = 1 << (bits.Len64(fit) - 1)
	s.bytes = s.length * valueBytes
	kept := max(2, keptBytes/s.bytes)
	s.spareLimit = min(maxSpares, kept-1)
	s.pool = pool
}

// get returns an empty segment.
//
//go:norace
func (s *supply[T]) get() *segment[T] {
	for i := range s.spareLimit {
		spare := s.spares[i].Load()
		if spare != nil && s.spares[i].CompareAndSwap(spare, nil) {
			return spare
		}
	}
	if pooled, ok := s.pool.Get().(*segment[T]); ok {
		return pooled
	}
	return &segment[T]{values: make([]T, s.length)}
}

// put takes back an empty segment, from a shard that holds backlog values.
func (s *supply[T]) put(empty *segment[T], backlog uint64) {
	for i := range s.spareLimit {
		if s.spares[i].Load() == nil && s.spares[i].CompareAndSwap(nil, empty) {
			return
		}
	}
	if backlog/s.length*s.bytes <= pooledBytes {
		s.pool.Put(empty)
	}
}
