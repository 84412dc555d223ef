package tally

import (
	"slices"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/floatsum"
)

// A sketchHistory is the part of a Sketch that only readers touch.
type sketchHistory struct {
	sum   sumHistory
	taken buckets.Sketch

	// Every read adds these to the base and the cells, by key. A Take cannot empty the cells,
	// whose counts only rise or move to the base, so it puts their negatives here. Counts wrap
	// around. A read that detaches a large table from the base puts its counts here too.
	corrections []buckets.Bucket
}

// adopt adds a chain of tables, which may be nil, to the corrections.
func (h *sketchHistory) adopt(detached *sparseCounts) {
	if detached == nil {
		return
	}
	keys := 0
	for table := detached; table != nil; table = table.older {
		keys += table.len()
	}
	all := slices.AppendSeq(buckets.Concat(keys, h.corrections), detached.all)
	h.corrections = buckets.Concat(0, buckets.SumByIndex(all))
}

// startHistory is for the holder of readers. It does nothing the second time.
func (s *Sketch) startHistory() {
	if s.history == nil {
		s.history = &sketchHistory{taken: buckets.Sketch{Scale: s.layout().scale()}}
	}
}

// countAsTaken adds what was observed elsewhere to the running total. The caller holds readers.
func (s *Sketch) countAsTaken(content buckets.Sketch) {
	s.startHistory()
	s.history.taken.Absorb(content)
	var sum floatsum.Segment
	sum.Finite.Add(content.Sum)
	s.history.sum.addTaken(&sum)
}

// Collect returns what has been observed since the last Take, in new slices.
func (s *Sketch) Collect(how Access) buckets.Sketch {
	s.readers.Lock()
	defer s.endRead()
	content, _ := s.read(reading{counts: how, sum: how})
	return content
}

// Total is like [Histogram.Total].
func (s *Sketch) Total(last Total[buckets.Sketch], forDeltas bool) Total[buckets.Sketch] {
	s.readers.Lock()
	defer s.endRead()
	if last.isFinal() && last.Content.Count+last.Content.NonFinite == s.countTaken()+s.countSinceTake() {
		last.Content.Scale = s.layout().scale() // in case last is zero
		return last
	}
	content, sum := s.read(forTotal(&s.sum, forDeltas))
	if s.history != nil {
		content = buckets.MergeSketches(content, s.history.taken)
	}
	content.Sum = sum.FiniteSince(floatsum.Running{})
	return Total[buckets.Sketch]{content, sum}
}

func (s *Sketch) endRead() {
	s.readers.Unlock()
	cell.Review(&s.cells, s.extraWords(), s)
}

// countTaken returns how many observations have been taken, finite or not. The caller holds readers.
func (s *Sketch) countTaken() uint64 {
	if s.history == nil {
		return 0
	}
	return s.history.taken.Count + s.history.taken.NonFinite
}

// countSinceTake is countTaken for the other observations.
func (s *Sketch) countSinceTake() (count uint64) {
	if s.history != nil {
		for _, correction := range s.history.corrections {
			count += correction.Count
		}
	}
	s.cells.Lock() // so that no count is moving from a cell to the base
	defer s.cells.UnlockAfterScan()
	count += s.counts.Load().sum()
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
	return s.readUsing(new(sketchCopy), r)
}

// readUsing is read with the caller's memory, which the content may share.
func (s *Sketch) readUsing(copied *sketchCopy, r reading) (content buckets.Sketch, running floatsum.Running) {
	copied.reset(s)
	s.copy(copied, r)
	inCells := copied.cellCounts(s.grain())
	anyCounts := len(copied.base)+len(inCells) > 0
	if r.sum == Take && anyCounts || copied.detached != nil {
		s.startHistory()
	}
	var sums *sumHistory
	var corrections []buckets.Bucket
	if s.history != nil {
		s.history.adopt(copied.detached)
		sums = &s.history.sum
		corrections = s.history.corrections
	}
	counts := copied.base
	if len(inCells)+len(corrections) > 0 {
		counts = buckets.Concat(0, copied.base, inCells, corrections)
	}
	if s.native != nil {
		s.native.applyGrain(counts)
	}

	content = buckets.FromKeys(buckets.SumByIndex(counts), s.layout().scale())
	sum, running := sums.record(&copied.sum, r)
	if content.Count > 0 {
		content.Sum = sum
		content.SetExtremes(valueOf(^copied.least), valueOf(copied.greatest)) // both are NaN if there are none
	}
	if s.history != nil && r.counts == Take {
		if s.native == nil { // which keeps no running total
			s.history.taken.Absorb(content)
		}
		s.history.corrections = buckets.Negate(buckets.Concat(0, inCells))
	}
	return content, running
}

// Fold implements [cell.Folder]. The cells' counts cannot move to the base in one hold of the lock,
// since the base's table may have to grow. But readers is held until they all have.
func (s *Sketch) Fold(c cell.Cooling[sketchCell]) {
	s.readers.Lock()
	defer s.readers.Unlock()
	var copied sketchCopy
	copied.reset(s)
	dropped := s.dropCells(c, &copied)
	if !dropped {
		return
	}
	s.moveToBase(copied.cellCounts(s.grain()))
}

// moveToBase adds the given counts, and the corrections, to the base. The caller holds readers.
func (s *Sketch) moveToBase(counts []buckets.Bucket) {
	if s.history != nil {
		counts = buckets.Concat(0, counts, s.history.corrections)
		s.history.corrections = nil
	}
	if s.native != nil {
		s.native.applyGrain(counts)
	}
	const keysPerHold = 256
	for batch := range slices.Chunk(buckets.SumByIndex(counts), keysPerHold) {
		s.lockWithRoom(len(batch))
		for _, bucket := range batch {
			s.addCount(bucket.Index, bucket.Count)
		}
		s.cells.UnlockAfterScan()
	}
}

// dropCells ends a cooling. It copies the cells, and moves their sums and extremes to the base.
func (s *Sketch) dropCells(c cell.Cooling[sketchCell], copied *sketchCopy) bool {
	s.lockWithRoomToCopy(copied)
	defer s.cells.UnlockAfterScan()
	if !s.cells.Cools(c) {
		return false
	}
	for _, used := range copied.used {
		copied.copyCell(used, leaveAll)
	}
	s.sum.absorb(copied.sum.Finite)
	for i, count := range copied.classic {
		s.native.classic[i].Add(count)
	}
	s.extremes.least.Store(max(s.extremes.least.Own(), copied.least))
	s.extremes.greatest.Store(max(s.extremes.greatest.Own(), copied.greatest))
	s.cells.Drop()
	return true
}
