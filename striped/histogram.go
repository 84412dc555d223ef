package striped

import (
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// A Histogram counts observations in buckets, and sums them. As in Prometheus,
// a bucket takes the values up to and including its bound, and a last bucket
// takes the rest, NaN included. Make one with [NewHistogram].
type Histogram struct {
	cells   cell.Set[atomic.Uint64]
	width   int // of a cell, in words
	locator locator
	readers sync.Mutex // keeps a Read from seeing only some cells drained
}

// The words of a cell. The lock guards the others. Whoever holds it is pinned,
// so that nobody waits for a goroutine that the scheduler has set aside.
const (
	lockWord = iota
	sumWord
	firstBucket
)

// NewHistogram returns an empty histogram with a copy of bounds. There must be
// 1 to 4096 of them, in strictly rising order and finite, though the last may
// be +Inf, which changes nothing.
func NewHistogram(bounds []float64) (*Histogram, error) {
	bounds, err := finiteBounds(bounds)
	if err != nil {
		return nil, err
	}
	return &Histogram{width: firstBucket + len(bounds) + 1, locator: newLocator(bounds)}, nil
}

// Observe records v.
func (h *Histogram) Observe(v float64) {
	h.check()
	bucket := firstBucket + h.locator.bucket(v)
	own := h.cells.Pin(h.width)
	rt.Unpin()
	lockOf(own).Lock()
	words := h.words(own)
	words[bucket]++
	words[sumWord] = math.Float64bits(math.Float64frombits(words[sumWord]) + v)
	lockOf(own).Unlock()
}

// Read returns what has been observed since the last Drain. The count, sum and
// buckets describe the same observations.
func (h *Histogram) Read() Snapshot { return h.collect(false) }

// Drain is Read, and empties the histogram. Each observation goes to exactly
// one Drain.
func (h *Histogram) Drain() Snapshot { return h.collect(true) }

func (h *Histogram) collect(drain bool) Snapshot {
	h.check()
	s := Snapshot{Buckets: make([]uint64, h.width-firstBucket)}
	s.Bounds = append([]float64{}, h.locator.bounds[:len(s.Buckets)-1]...)
	h.readers.Lock()
	defer h.readers.Unlock()
	for first := range h.cells.All() {
		words := h.words(first)
		lockOf(first).Lock()
		s.Sum += math.Float64frombits(words[sumWord])
		for i, n := range words[firstBucket:] {
			s.Buckets[i] += n
		}
		if drain {
			clear(words[sumWord:])
		}
		lockOf(first).Unlock()
	}
	for _, n := range s.Buckets {
		s.Count += n
	}
	return s
}

func (h *Histogram) words(lock *atomic.Uint64) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(lock)), h.width)
}

func lockOf(first *atomic.Uint64) *wait.Lock { return (*wait.Lock)(unsafe.Pointer(first)) }

func (h *Histogram) check() {
	if h.width == 0 {
		panic("striped: a Histogram must be made by NewHistogram")
	}
}
