package tally

import (
	"slices"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/floatsum"
)

// A sketchCopy is a Sketch's content as it is stored. Nothing may be allocated under
// the lock, so a reader makes room for a copy first, and sorts it out afterwards.
type sketchCopy struct {
	layout          sketchLayout
	base            []buckets.Bucket
	used            []*sketchCell // a cell that comes into use later holds only concurrent writes
	cells           []uint64      // for each of used: its zeros, its octaves and its lanes
	sum             floatsum.Exact
	least, greatest uint64 // as in extremes
}

func (c *sketchCopy) wordsPerCell() int { return 1 + slots + c.layout.words() }

// Collect returns what has been observed since the last Take, in new slices.
func (s *Sketch) Collect(how Access) buckets.Sketch {
	s.readers.Lock()
	defer s.readers.Unlock()

	copied := sketchCopy{layout: s.layout()}
	s.lockWithRoomToCopy(&copied)
	s.copyBase(&copied, how)
	for _, c := range copied.used {
		copied.copyCell(c, how)
	}
	s.cells.UnlockAfterScan()

	// The cells still hold what the last Take took, or have moved it to the base.
	// Counts wrap around, so adding the negatives takes it out again.
	inCells := copied.cellCounts()
	counts := append(copied.base, inCells...)
	for _, kc := range s.drained {
		counts = append(counts, buckets.Bucket{Index: kc.Index, Count: -kc.Count})
	}
	if how == Take {
		s.drained = inCells
	}
	return copied.content(buckets.SumByIndex(counts))
}

// lockWithRoomToCopy takes the lock, and lists the cells that are in use. It first grows
// the copy, with the lock released, until that has room for those cells and the base.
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

func (s *Sketch) copyBase(to *sketchCopy, how Access) {
	counts := s.counts.Load()
	for kc := range counts.all {
		to.base = append(to.base, kc)
	}
	to.sum.AddCompensated(s.sum.own())
	to.least = s.extremes.least.Own()
	to.greatest = s.extremes.greatest.Own()
	if how == Leave {
		return
	}

	s.sum.clear()
	s.extremes.clear()
	if counts.len() > counts.room()/8 {
		counts.clear()
	} else { // it was made for far more buckets than are now in use
		s.counts.Store(nil)
	}
}

func (to *sketchCopy) copyCell(c *sketchCell, how Access) {
	start := len(to.cells)
	to.cells = to.cells[:start+to.wordsPerCell()]
	zeros := &to.cells[start]
	octaves := to.cells[start+1:][:slots]
	lanes := to.cells[start+1+slots:]
	for i := range octaves {
		octaves[i] = c.octaves[i].Own()
	}

	var sum floatsum.Compensated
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
	to.sum.AddCompensated(c.part(sum, how))

	// A minimum or maximum cannot be subtracted as a count can. So after a Take, the cell's
	// extremes are ignored until its owner has cleared them. If a write raced the Take,
	// content estimates its value from the outermost bucket in use.
	if c.extremesTaken.Own() == 0 {
		to.least = max(to.least, least)
		to.greatest = max(to.greatest, greatest)
	}
	if how == Take {
		c.extremesTaken.Store(1)
		c.Mark()
	}
}

// cellCounts returns the counts of the copied cells, summed by key.
func (c *sketchCopy) cellCounts() []buckets.Bucket {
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

	counts := []buckets.Bucket{{Index: buckets.ZeroKey, Count: zeros}}
	for octave, totals := range byOctave {
		for bucket, count := range totals {
			if count > 0 {
				counts = append(counts, buckets.Bucket{Index: c.layout.keyOf(octave, uint64(bucket)), Count: count})
			}
		}
	}
	return counts
}

func (c *sketchCopy) content(counts []buckets.Bucket) buckets.Sketch {
	s := buckets.FromKeys(counts, c.layout.scale())
	if s.Count > 0 {
		s.Sum = c.sum.Rounded()
		s.SetExtremes(valueOf(^c.least), valueOf(c.greatest)) // both are NaN if there are none
	}
	return s
}
