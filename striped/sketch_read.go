package striped

import (
	"cmp"
	"slices"

	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// A sketchCopy is a Sketch's content as it is stored. Nothing may be allocated under
// the lock, so a reader makes room for a copy first, and sorts it out afterwards.
type sketchCopy struct {
	layout          sketchLayout
	base            []keyCount
	used            []*sketchCell // a cell that comes into use later holds only concurrent writes
	cells           []uint64      // for each of used: its zeros, its octaves and its lanes
	sum             exactSum
	least, greatest uint64 // as in extremes
}

func (c *sketchCopy) wordsPerCell() int { return 1 + slots + c.layout.words() }

func (s *Sketch) collect(how access) SketchSnapshot {
	s.readers.Lock()
	defer s.readers.Unlock()

	copied := sketchCopy{layout: s.layout()}
	s.lockWithRoomToCopy(&copied)
	s.copyBase(&copied, how)
	for _, c := range copied.used {
		copied.copyCell(c, how)
	}
	s.cells.UnlockAfterScan()

	// The cells still hold what the last Drain took, or have moved it to the base.
	// Counts wrap around, so adding the negatives takes it out again.
	inCells := copied.cellCounts()
	counts := append(copied.base, inCells...)
	for _, kc := range s.drained {
		counts = append(counts, keyCount{kc.key, -kc.count})
	}
	if how == take {
		s.drained = inCells
	}
	return copied.snapshot(sumByKey(counts))
}

// lockWithRoomToCopy takes the lock and lists the used cells, once to can hold them and the base.
func (s *Sketch) lockWithRoomToCopy(to *sketchCopy) {
	for {
		s.cells.Lock()
		keys := s.counts.Load().len()
		used := 0
		for c := range s.cells.All() {
			if c.Unused() {
				continue
			}
			if used < len(to.used) {
				to.used[used] = c
			}
			used++
		}
		if keys <= cap(to.base) && used <= len(to.used) {
			to.used = to.used[:used]
			return
		}
		s.cells.Unlock()
		to.base = slices.Grow(to.base, keys+keys/8) // a few more may come meanwhile
		to.used = make([]*sketchCell, used)
		to.cells = slices.Grow(to.cells, used*to.wordsPerCell())
	}
}

func (s *Sketch) copyBase(to *sketchCopy, how access) {
	counts := s.counts.Load()
	for kc := range counts.all {
		to.base = append(to.base, kc)
	}
	to.sum.addCompensated(s.sum.own())
	to.least = s.extremes.least.Own()
	to.greatest = s.extremes.greatest.Own()
	if how == leave {
		return
	}

	s.sum.store(compensated{})
	s.extremes.clear()
	if counts.len() > counts.room()/8 {
		counts.clear()
	} else { // it was made for far more buckets than are now in use
		s.counts.Store(nil)
	}
}

func (to *sketchCopy) copyCell(c *sketchCell, how access) {
	start := len(to.cells)
	to.cells = to.cells[:start+to.wordsPerCell()]
	zeros := &to.cells[start]
	octaves := to.cells[start+1:][:slots]
	lanes := to.cells[start+1+slots:]
	for i := range octaves {
		octaves[i] = c.octaves[i].Own()
	}

	var sum compensated
	var least, greatest uint64
	c.Copy(func() {
		sum = c.sum.load()
		*zeros = c.zeros.Load()
		least = c.extremes.least.Load()
		greatest = c.extremes.greatest.Load()
		for i := range lanes {
			lanes[i] = cell.ExtraAt(c, i).Load()
		}
	})
	to.sum.addCompensated(c.part(sum, how))

	// Extremes have no difference, so those of writes that came after a Drain's
	// copy are lost in the ones that it took. Their buckets stand in for them.
	if c.extremesTaken.Own() == 0 {
		to.least = max(to.least, least)
		to.greatest = max(to.greatest, greatest)
	}
	if how == take {
		c.extremesTaken.Store(1)
		c.Mark()
	}
}

// cellCounts returns the counts of the copied cells, summed by key.
func (c *sketchCopy) cellCounts() []keyCount {
	if len(c.cells) == 0 {
		return nil
	}
	var zeros uint64
	byOctave := map[uint64][]uint64{}
	for copied := range slices.Chunk(c.cells, c.wordsPerCell()) {
		zeros += copied[0]
		lanes := copied[1+slots:]
		for slot, held := range copied[1 : 1+slots] {
			if held == 0 {
				continue
			}
			if byOctave[held-1] == nil {
				byOctave[held-1] = make([]uint64, 1<<c.layout)
			}
			totals := byOctave[held-1]
			for bucket := range totals {
				lane := slot<<c.layout + bucket
				totals[bucket] += uint64(uint16(lanes[lane/lanesPerWord] >> (lane % lanesPerWord * laneBits)))
			}
		}
	}

	counts := []keyCount{{zeroKey, zeros}}
	for octave, totals := range byOctave {
		for bucket, count := range totals {
			if count > 0 {
				counts = append(counts, keyCount{c.layout.keyOf(octave, uint64(bucket)), count})
			}
		}
	}
	return counts
}

// sumByKey sorts counts and sums those of one key, in place. It leaves out zeros.
func sumByKey(counts []keyCount) []keyCount {
	slices.SortFunc(counts, func(a, b keyCount) int { return cmp.Compare(a.key, b.key) })
	summed := counts[:0]
	for _, kc := range counts {
		if last := len(summed) - 1; last >= 0 && summed[last].key == kc.key {
			summed[last].count += kc.count
		} else {
			summed = append(summed, kc)
		}
	}
	return slices.DeleteFunc(summed, func(kc keyCount) bool { return kc.count == 0 })
}

func (c *sketchCopy) snapshot(counts []keyCount) SketchSnapshot {
	s := SketchSnapshot{Scale: c.layout.scale()}
	for _, kc := range counts {
		switch {
		case kc.key == nonFiniteKey:
			s.NonFinite = kc.count
			continue
		case kc.key == zeroKey:
			s.Zero = kc.count
		case kc.key < zeroKey:
			s.Negative = append(s.Negative, SketchBucket{int(kc.key) - int(negativeKeys), kc.count})
		default:
			s.Positive = append(s.Positive, SketchBucket{int(kc.key) - int(positiveKeys), kc.count})
		}
		s.Count += kc.count
	}
	if s.Count == 0 {
		return s
	}
	s.Sum = c.sum.rounded()

	// An extreme that is not in the outermost bucket belongs to an observation that
	// raced a Drain. With none at all, valueOf gives NaN, which is in no bucket.
	s.Min = valueOf(^c.least)
	s.Max = valueOf(c.greatest)
	lowest, highest := s.outermost()
	if keyOf(s.Min, s.Scale) != lowest.key() {
		s.Min = lowest.middle(s.Scale)
	}
	if keyOf(s.Max, s.Scale) != highest.key() {
		s.Max = highest.middle(s.Scale)
	}
	if s.Min > s.Max { // both are in one bucket
		s.Min, s.Max = s.Max, s.Min
	}
	return s
}
