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
	defer h.endRead()
	content, _ := h.read(reading{counts: how, sum: how})
	content.Bounds = bounds
	return content
}

// ReadInto is Collect that leaves everything in place, and allocates nothing. It sets counts,
// which has an element for each bucket, and returns the sum. Nothing may ever have been taken.
func (h *Histogram) ReadInto(counts []uint64) float64 {
	clear(counts)
	var sum floatsum.Segment
	h.copy(counts, &sum, leaveAll)
	cell.Review(&h.cells, len(counts), h)
	return sum.Rounded()
}

// Total returns all that h has ever observed. If that is no more than in last, which is
// zero or an earlier result, it returns last and allocates nothing.
//
// With forDeltas, the difference of this sum and the next is as exact as if h had been new.
func (h *Histogram) Total(last Total[buckets.Classic], forDeltas bool) Total[buckets.Classic] {
	bounds := h.Locator().Bounds()
	h.readers.Lock()
	defer h.endRead()
	if last.Content.Buckets != nil && last.isFinal() && last.Content.Count == h.countEver() {
		return last
	}
	content, sum := h.read(forTotal(&h.sum, forDeltas))
	content.Bounds = bounds
	content.Sum = sum.FiniteSince(floatsum.Running{})
	for i, n := range h.takenCounts() {
		content.Buckets[i] += n
		content.Count += n
	}
	return Total[buckets.Classic]{content, sum}
}

func (h *Histogram) endRead() {
	h.readers.Unlock()
	cell.Review(&h.cells, h.locator.Buckets(), h)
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
	h.cells.Lock() // so that no Fold is under way
	defer h.cells.UnlockAfterScan()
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
	var open floatsum.Segment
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
func (h *Histogram) copy(counts []uint64, sum *floatsum.Segment, r reading) {
	var onStack [64]uint64
	scratch := slices.Grow(onStack[:0], len(counts))[:len(counts)]

	h.cells.Lock()
	defer h.cells.UnlockAfterScan()
	h.sum.addTo(sum)
	h.addCells(counts, scratch, &sum.Finite, r.sum)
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

// addCells adds every cell to counts and sum. scratch is as long as counts. The caller holds the lock.
func (h *Histogram) addCells(counts, scratch []uint64, sum *floatsum.Exact, how Access) {
	for c := range h.cells.All() {
		if c.Unused() {
			continue
		}
		var copied floatsum.Compensated
		c.Copy(func() {
			copied = c.sum.load()
			for i := range scratch {
				scratch[i] = cell.ExtraAt(c, i).Load()
			}
		})
		sum.AddCompensated(c.part(copied, how))
		for i, count := range scratch {
			counts[i] += count
		}
	}
}

// Fold implements [cell.Folder].
func (h *Histogram) Fold(c cell.Cooling[sumCell]) {
	if h.locator == nil { // the user has overwritten h with its zero value
		return
	}
	base := h.baseCounts()
	counts := make([]uint64, len(base))
	scratch := make([]uint64, len(base))
	h.cells.Lock()
	defer h.cells.UnlockAfterScan()
	if !h.cells.Cools(c) {
		return
	}
	var parts floatsum.Exact
	h.addCells(counts, scratch, &parts, Leave)
	h.sum.absorb(parts)
	for i, count := range counts {
		base[i].Add(count)
	}
	h.cells.Drop()
}
