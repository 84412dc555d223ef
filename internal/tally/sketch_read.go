package tally

import (
	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/floatsum"
)

// A sketchHistory is what readers have taken from a Sketch.
type sketchHistory struct {
	sum   sumHistory
	taken buckets.Sketch

	// A Take cannot empty the cells, whose counts only rise or move to the base. It puts
	// their negatives here, by key, and every read adds these in. Counts wrap around.
	corrections []buckets.Bucket
}

// Collect returns what has been observed since the last Take, in new slices.
func (s *Sketch) Collect(how Access) buckets.Sketch {
	s.readers.Lock()
	defer s.readers.Unlock()
	content, _ := s.read(reading{how, how})
	return content
}

// Total is like [Histogram.Total].
func (s *Sketch) Total(last Total[buckets.Sketch], forDeltas bool) Total[buckets.Sketch] {
	s.readers.Lock()
	defer s.readers.Unlock()
	if last.Content.Count+last.Content.NonFinite == s.countEver() {
		last.Content.Scale = s.layout().scale() // in case last is zero
		return last
	}
	content, sum := s.read(forTotal(&s.sum, forDeltas))
	if s.history != nil {
		content = buckets.MergeSketches(content, s.history.taken)
	}
	content.Sum = sum.Since(floatsum.Running{})
	return Total[buckets.Sketch]{content, sum}
}

// countEver returns how many observations there have been, finite or not. The caller
// holds readers.
func (s *Sketch) countEver() (count uint64) {
	if s.history != nil {
		count = s.history.taken.Count + s.history.taken.NonFinite
		for _, correction := range s.history.corrections {
			count += correction.Count
		}
	}
	s.cells.Lock() // so that no count is moving from a cell to the base
	defer s.cells.UnlockAfterScan()
	for bucket := range s.counts.Load().all {
		count += bucket.Count
	}
	for c := range s.cells.All() {
		if !c.Unused() {
			count += c.count(s.layout())
		}
	}
	return count
}

// read returns what has been observed since the last Take, and the running sum. The
// caller holds readers.
func (s *Sketch) read(r reading) (content buckets.Sketch, running floatsum.Running) {
	copied := sketchCopy{layout: s.layout()}
	s.copy(&copied, r)
	inCells := copied.cellCounts()
	counts := append(copied.base, inCells...)
	if s.history == nil && r.sum == Take && len(counts) > 0 {
		s.history = &sketchHistory{taken: buckets.Sketch{Scale: s.layout().scale()}}
	}
	var sums *sumHistory
	if s.history != nil {
		sums = &s.history.sum
		counts = append(counts, s.history.corrections...)
	}

	content = buckets.FromKeys(buckets.SumByIndex(counts), s.layout().scale())
	sum, running := sums.record(&copied.sum, r)
	if content.Count > 0 {
		content.Sum = sum
		content.SetExtremes(valueOf(^copied.least), valueOf(copied.greatest)) // both are NaN if there are none
	}
	if s.history != nil && r.counts == Take {
		s.history.taken.Absorb(content)
		s.history.corrections = buckets.Negate(inCells)
	}
	return content, running
}
