package tally

import (
	"slices"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/floatsum"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A Histogram counts observations in classic buckets, and sums them. It needs Init.
type Histogram struct {
	// Each cell is followed by its buckets, and its latch covers them too. A cell's
	// buckets only rise. To take them, a reader subtracts them from the base's buckets,
	// which then wrap below zero.
	cells   cell.Set[sumCell]
	locator *buckets.Locator

	// These are the base, and written under the lock.
	counts []cell.Word
	sum    sumWords
}

// Init gives a new histogram its buckets.
func (h *Histogram) Init(locator *buckets.Locator) {
	h.locator = locator
	h.counts = make([]cell.Word, len(locator.Bounds())+1)
}

// Locator returns what Init was given. It panics if Init was not called.
func (h *Histogram) Locator() *buckets.Locator {
	if h.locator == nil {
		panic("striped: a Histogram must be made by NewHistogram")
	}
	return h.locator
}

// Observe records n observations of v, whose sum is given.
func (h *Histogram) Observe(v, sum float64, n uint64) {
	locator := h.Locator()
	bucket := locator.Search(locator.Slot(v), v)
	own := h.cells.Tallest().Find(rt.Pin())
	if own != nil && !own.Marked() {
		if next := own.sum.own().Plus(sum); next.Moderate() {
			write := own.Begin()
			cell.ExtraAt(own, bucket).Add(n)
			own.sum.store(next)
			own.End(write)
			rt.Unpin()
			return
		}
	}
	rt.Unpin()
	if v != v { // NaN always comes this way, since it makes the sum immoderate
		bucket = len(h.counts) - 1
	}
	h.observeInBase(bucket, sum, n)
}

func (h *Histogram) observeInBase(bucket int, sum float64, n uint64) {
	h.cells.Lock()
	h.counts[bucket].Add(n)
	h.sum.add(sum)
	if own := h.cells.Own(); own != nil {
		own.settle()
	}
	h.cells.Unlock()
	h.cells.Warm(len(h.counts))
}

// Collect returns what has been observed since the last Take, in new slices.
func (h *Histogram) Collect(how Access) buckets.Classic {
	n := len(h.counts)
	s := buckets.Classic{Bounds: append([]float64{}, h.Locator().Bounds()...), Buckets: make([]uint64, n)}
	var onStack [64]uint64
	copied := slices.Grow(onStack[:0], n)[:n]

	h.cells.Lock()
	var sum floatsum.Exact
	sum.AddCompensated(h.sum.own())
	for c := range h.cells.All() {
		if c.Unused() {
			continue
		}
		var copiedSum floatsum.Compensated
		c.Copy(func() {
			copiedSum = c.sum.load()
			for i := range copied {
				copied[i] = cell.ExtraAt(c, i).Load()
			}
		})
		sum.AddCompensated(c.part(copiedSum, how))
		for i, count := range copied {
			s.Buckets[i] += count
		}
	}
	for i := range h.counts {
		s.Buckets[i] += h.counts[i].Own()
		s.Count += s.Buckets[i]
		if how == Take {
			h.counts[i].Add(-s.Buckets[i])
		}
	}
	if how == Take {
		h.sum.clear()
	}
	h.cells.UnlockAfterScan()

	s.Sum = sum.Rounded()
	return s
}
