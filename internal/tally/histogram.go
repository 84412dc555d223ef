package tally

import (
	"sync"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/cell"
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
	counts *cell.Word // the first bucket's; a slice would add two words to every histogram
	sum    sumWords

	readers sync.Mutex        // guards history, which unlike the base may allocate
	history *histogramHistory // nil until something is taken
}

// Init gives a new histogram its buckets.
func (h *Histogram) Init(locator *buckets.Locator) {
	h.locator = locator
	h.counts = &make([]cell.Word, locator.Buckets())[0]
}

func (h *Histogram) baseCounts() []cell.Word { return unsafe.Slice(h.counts, h.locator.Buckets()) }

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
	if column := h.cells.Tallest(); column != nil {
		own := column.Find(rt.Pin())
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
	}
	if v != v { // NaN always comes this way, since it makes the sum immoderate
		bucket = locator.Buckets() - 1
	}
	h.observeInBase(bucket, sum, n)
}

func (h *Histogram) observeInBase(bucket int, sum float64, n uint64) {
	h.cells.Lock()
	h.baseCounts()[bucket].Add(n)
	h.sum.add(sum)
	if own := h.cells.Own(); own != nil {
		own.settle()
	}
	h.cells.Unlock()
	h.cells.Warm(h.locator.Buckets())
}
