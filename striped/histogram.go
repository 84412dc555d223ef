package striped

import (
	"slices"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A Histogram counts observations in buckets, and sums them. As in Prometheus,
// a bucket takes the values up to and including its bound, and a last bucket
// takes the rest, NaN included. Make one with [NewHistogram].
type Histogram struct {
	// Each cell is followed by its buckets, and its latch covers them too. They
	// only rise: Drain subtracts them from the base's, which wrap below zero.
	cells   cell.Set[sumCell]
	locator *locator

	// These are the base, and written under the lock.
	buckets []cell.Word
	sum     sumWords
}

// NewHistogram returns an empty histogram with a copy of bounds. There must be
// 1 to 4096 of them, in strictly rising order and finite, though the last may
// be +Inf, which changes nothing.
func NewHistogram(bounds []float64) (*Histogram, error) {
	bounds, err := finiteBounds(bounds)
	if err != nil {
		return nil, err
	}
	return &Histogram{locator: newLocator(bounds), buckets: make([]cell.Word, len(bounds)+1)}, nil
}

// MustHistogram is NewHistogram for bounds that are known to be right. It panics
// where that returns an error.
func MustHistogram(bounds []float64) *Histogram {
	h, err := NewHistogram(bounds)
	if err != nil {
		panic(err)
	}
	return h
}

// New returns an empty histogram that shares h's bounds. As a method value, it
// suits [NewVec].
func (h *Histogram) New() *Histogram {
	h.check()
	return &Histogram{locator: h.locator, buckets: make([]cell.Word, len(h.buckets))}
}

// Observe records v.
func (h *Histogram) Observe(v float64) { h.observe(v, v, 1) }

// ObserveN records v, n times.
func (h *Histogram) ObserveN(v float64, n uint64) {
	h.check()
	if n > 0 { // or an infinite v would make the sum NaN
		h.observe(v, v*float64(n), n)
	}
}

// observe records n observations of v, whose sum is given.
func (h *Histogram) observe(v, sum float64, n uint64) {
	h.check()
	bucket := h.locator.search(h.locator.slot(v), v)
	own := h.cells.Tallest().Find(rt.Pin())
	if own != nil && !own.Marked() {
		if next := own.sum.own().plus(sum); next.fits() {
			write := own.Begin()
			cell.ExtraAt(own, bucket).Add(n)
			own.sum.store(next)
			own.End(write)
			rt.Unpin()
			return
		}
	}
	rt.Unpin()
	if v != v { // NaN never fits in a cell
		bucket = len(h.buckets) - 1
	}
	h.observeInBase(bucket, sum, n)
}

func (h *Histogram) observeInBase(bucket int, sum float64, n uint64) {
	h.cells.Lock()
	h.buckets[bucket].Add(n)
	h.sum.add(sum)
	if own := h.cells.Own(); own != nil {
		own.settle()
	}
	h.cells.Unlock()
	h.cells.Warm(len(h.buckets))
}

// Read returns what has been observed since the last Drain. The count, sum and
// buckets describe the same observations.
func (h *Histogram) Read() Snapshot { return h.collect(leave) }

// Drain is Read, and empties the histogram. Each observation goes to exactly
// one Drain.
func (h *Histogram) Drain() Snapshot { return h.collect(take) }

func (h *Histogram) collect(how access) Snapshot {
	h.check()
	n := len(h.buckets)
	s := Snapshot{Bounds: append([]float64{}, h.locator.bounds[:n-1]...), Buckets: make([]uint64, n)}
	var onStack [64]uint64
	copied := slices.Grow(onStack[:0], n)[:n]

	h.cells.Lock()
	var sum exactSum
	sum.addCompensated(h.sum.own())
	for c := range h.cells.All() {
		if c.Unused() {
			continue
		}
		var copiedSum compensated
		c.Copy(func() {
			copiedSum = c.sum.load()
			for i := range copied {
				copied[i] = cell.ExtraAt(c, i).Load()
			}
		})
		sum.addCompensated(c.part(copiedSum, how))
		for i, count := range copied {
			s.Buckets[i] += count
		}
	}
	for i := range h.buckets {
		s.Buckets[i] += h.buckets[i].Own()
		s.Count += s.Buckets[i]
		if how == take {
			h.buckets[i].Add(-s.Buckets[i])
		}
	}
	if how == take {
		h.sum.store(compensated{})
	}
	h.cells.UnlockAfterScan()

	s.Sum = sum.rounded()
	return s
}

func (h *Histogram) check() {
	if h.locator == nil {
		panic("striped: a Histogram must be made by NewHistogram")
	}
}
