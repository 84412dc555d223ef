package tally

import (
	"slices"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/floatsum"
)

// A histogramHistory is what readers have taken from a Histogram.
type histogramHistory struct {
	sum    sumHistory
	counts []uint64
}

// Collect returns what has been observed since the last Take, in new slices.
func (h *Histogram) Collect(how Access) buckets.Classic {
	bounds := append([]float64{}, h.Locator().Bounds()...)
	h.readers.Lock()
	defer h.readers.Unlock()
	content, _ := h.read(reading{how, how})
	content.Bounds = bounds
	return content
}

// Total returns all that h has ever observed. If that is no more than in last, which is
// zero or an earlier result, it returns last and allocates nothing.
//
// With forDeltas, the difference of this sum and the next is as exact as if h had been new.
func (h *Histogram) Total(last Total[buckets.Classic], forDeltas bool) Total[buckets.Classic] {
	bounds := h.Locator().Bounds()
	h.readers.Lock()
	defer h.readers.Unlock()
	if last.Content.Buckets != nil && last.Content.Count == h.countEver() {
		return last
	}
	content, sum := h.read(forTotal(&h.sum, forDeltas))
	content.Bounds = bounds
	content.Sum = sum.Since(floatsum.Running{})
	for i, n := range h.takenCounts() {
		content.Buckets[i] += n
		content.Count += n
	}
	return Total[buckets.Classic]{content, sum}
}

func (h *Histogram) takenCounts() []uint64 {
	if h.history == nil {
		return nil
	}
	return h.history.counts
}

// countEver returns how many observations there have been. The caller holds readers.
func (h *Histogram) countEver() (count uint64) {
	for _, n := range h.takenCounts() {
		count += n
	}
	base := h.baseCounts()
	for i := range base {
		count += base[i].Load()
	}
	for c := range h.cells.All() {
		for i := 0; i < len(base) && !c.Unused(); i++ {
			count += cell.ExtraAt(c, i).Load()
		}
	}
	return count
}

// read returns what has been observed since the last Take, without its bounds, and the
// running sum. The caller holds readers.
func (h *Histogram) read(r reading) (content buckets.Classic, running floatsum.Running) {
	content.Buckets = make([]uint64, h.locator.Buckets())
	var open floatsum.Exact
	h.copy(content.Buckets, &open, r)
	for _, n := range content.Buckets {
		content.Count += n
	}

	if h.history == nil && r.sum == Take && (content.Count > 0 || open.Rounded() != 0) {
		h.history = new(histogramHistory)
	}
	var sums *sumHistory
	if h.history != nil {
		sums = &h.history.sum
		if r.counts == Take {
			h.history.add(content.Buckets)
		}
	}
	content.Sum, running = sums.record(&open, r)
	return content, running
}

func (h *histogramHistory) add(counts []uint64) {
	if h.counts == nil {
		h.counts = make([]uint64, len(counts))
	}
	for i, n := range counts {
		h.counts[i] += n
	}
}

// copy adds the base and every cell to counts and sum, under the lock.
func (h *Histogram) copy(counts []uint64, sum *floatsum.Exact, r reading) {
	var onStack [64]uint64
	copied := slices.Grow(onStack[:0], len(counts))[:len(counts)]

	h.cells.Lock()
	defer h.cells.UnlockAfterScan()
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
		sum.AddCompensated(c.part(copiedSum, r.sum))
		for i, count := range copied {
			counts[i] += count
		}
	}
	base := h.baseCounts()
	for i := range base {
		counts[i] += base[i].Own()
		if r.counts == Take {
			base[i].Add(-counts[i])
		}
	}
	if r.sum == Take {
		h.sum.clear()
	}
}
