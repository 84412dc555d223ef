package tally

import (
	"math"
	"slices"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// A Native is a Prometheus native histogram: a sketch whose resolution can fall, and which
// may have classic buckets too. Both kinds share one cell, one latch and one sum, so they
// always describe the same observations. It keeps no running total, and needs Init.
//
// Calls other than Observe must not overlap.
type Native struct {
	sketch Sketch
	part   nativePart
}

// A nativePart is what a Native adds to its sketch.
type nativePart struct {
	owner Limiter
	limit int

	// These are in the base, and written under the lock. As in a Histogram, a cell's classic
	// buckets only rise, and a reader takes them by subtracting them here.
	classic   []cell.Word
	nonFinite nonFiniteCounts[cell.Word]

	// grain applies to each count as it enters the base, and again to everything that is read.
	// The cells keep their scale.
	grain buckets.Grain
}

// nonFiniteCounts are those of NaN, +Inf and -Inf.
type nonFiniteCounts[T any] [3]T

// A Limiter keeps a Native's buckets within a limit.
type Limiter interface {
	// OverLimit is called, with no lock held, when the observation of v has given the base a
	// key past the limit. Not every key is a bucket in use, and the cells may have more.
	OverLimit(v float64)
}

// Init sets the scale of the cells, the number of classic buckets, and the limit, for which 0
// means none.
func (n *Native) Init(scale, classicBuckets, limit int, owner Limiter) {
	n.sketch.Init(scale)
	n.sketch.native = &n.part
	n.part = nativePart{owner: owner, limit: limit, classic: make([]cell.Word, classicBuckets)}
	if limit == 0 {
		n.part.limit = math.MaxInt
	}
}

// Observe counts an observation of v in the sketch's bucket for countAs, and in the given
// classic bucket if there are any.
func (n *Native) Observe(v, countAs float64, classicBucket int) {
	classicWord := 0
	if len(n.part.classic) > 0 {
		classicWord = n.sketch.layout().words() + classicBucket
	}
	sum := v
	n.sketch.Observe(countAs, sum, 1, classicWord)
}

// count is the part's share of a write to the base. classic is negative if there are no such buckets.
func (p *nativePart) count(v float64, classic int) {
	if classic >= 0 {
		p.classic[classic].Add(1)
	}
	switch {
	case math.IsNaN(v):
		p.nonFinite[0].Add(1)
	case math.IsInf(v, 1):
		p.nonFinite[1].Add(1)
	case math.IsInf(v, -1):
		p.nonFinite[2].Add(1)
	}
}

// currentGrain is for the holder of the lock, or of readers. A change needs both.
//
//go:norace
func (p *nativePart) currentGrain() buckets.Grain { return p.grain }

//go:norace
func (p *nativePart) setGrain(g buckets.Grain) { p.grain = g }

func (p *nativePart) applyGrain(counts []buckets.Bucket) {
	if grain := p.currentGrain(); grain != (buckets.Grain{}) {
		for i := range counts {
			counts[i].Index = grain.Apply(counts[i].Index)
		}
	}
}

// copyBase adds the part's counts to a copy that has the cells'. A Take is a Reset, and so also
// sets the new grain, in the same hold of the lock.
func (p *nativePart) copyBase(to *sketchCopy, how Access) {
	for i := range p.classic {
		to.classic[i] += p.classic[i].Own()
		if how == Take {
			p.classic[i].Add(-to.classic[i])
		}
	}
	for i := range p.nonFinite {
		to.nonFinite[i] = p.nonFinite[i].Own()
		if how == Take {
			p.nonFinite[i].Store(0)
		}
	}
	if how == Take {
		p.setGrain(to.nextGrain)
	}
}

// A NativeContent is a reading of a Native. Reading into one again reuses its memory.
type NativeContent struct {
	// Sketch is at the lowered scale. Its Count and Sum include what is not finite. As in
	// Prometheus, an infinity has the bucket after the largest float's, and NaN has none.
	buckets.Sketch

	Classic []uint64 // not cumulative

	scratch sketchCopy
}

// Read sets to, and leaves everything in place.
func (n *Native) Read(to *NativeContent) {
	n.sketch.readers.Lock()
	defer n.sketch.endRead()
	to.Sketch, _ = n.sketch.readUsing(&to.scratch, leaveAll)
	to.Classic = to.scratch.classic
	n.part.currentGrain().Lower(&to.Sketch)

	nans, above, below := to.scratch.nonFinite[0], to.scratch.nonFinite[1], to.scratch.nonFinite[2]
	infinite := int(math.Ldexp(1024, to.Scale)) + 1
	to.Count += to.NonFinite
	if above > 0 {
		to.Positive = append(to.Positive, buckets.Bucket{Index: infinite, Count: above})
		to.Sum += math.Inf(1)
	}
	if below > 0 {
		to.Negative = append(to.Negative, buckets.Bucket{Index: infinite, Count: below})
		to.Sum += math.Inf(-1)
	}
	if nans > 0 {
		to.Sum = math.NaN()
	}
}

// Grain returns the current grain.
func (n *Native) Grain() buckets.Grain { return n.part.currentGrain() }

// Coarsen sets a grain that is no finer than the current one, and shrinks the base to match.
func (n *Native) Coarsen(grain buckets.Grain) {
	s := &n.sketch
	s.readers.Lock()
	defer s.readers.Unlock()
	s.cells.Lock()
	n.part.setGrain(grain)
	old := s.counts.Load()
	s.setCounts(nil)
	s.cells.Unlock()
	s.moveToBase(slices.Collect(old.all))
}

// Reset empties both kinds of bucket, and at the same moment sets any grain.
func (n *Native) Reset(grain buckets.Grain) {
	n.sketch.readers.Lock()
	defer n.sketch.endRead()
	n.sketch.readUsing(&sketchCopy{nextGrain: grain}, reading{counts: Take, sum: Take})
}
