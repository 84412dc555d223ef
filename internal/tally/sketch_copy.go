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
	detached        *sparseCounts    // the base's counts, if they were too many to copy
	used            []*sketchCell    // a cell that comes into use later holds only concurrent writes
	cells           []uint64         // for each of used: its zeros, its octaves and its lanes
	inCells         []buckets.Bucket // see cellCounts
	sum             floatsum.Segment
	least, greatest uint64 // as in extremes

	// These are for a Native.
	classic, cellClassic []uint64 // the sum of the cells' classic buckets; one cell's
	nonFinite            nonFiniteCounts[uint64]
	nextGrain            buckets.Grain // what a Take sets
}

// reset empties c, and keeps its memory for a copy of s.
func (c *sketchCopy) reset(s *Sketch) {
	classicBuckets := s.extraWords() - s.layout().words()
	zeroed := func(list []uint64) []uint64 { return append(list[:0], make([]uint64, classicBuckets)...) }
	*c = sketchCopy{
		layout: s.layout(), base: c.base[:0], cells: c.cells[:0], inCells: c.inCells[:0],
		classic: zeroed(c.classic), cellClassic: zeroed(c.cellClassic), nextGrain: c.nextGrain,
	}
}

func (c *sketchCopy) wordsPerCell() int { return 1 + slots + c.layout.words() }

// copy copies the base and every cell, under the lock.
func (s *Sketch) copy(to *sketchCopy, r reading) {
	s.lockWithRoomToCopy(to)
	defer s.cells.UnlockAfterScan()
	s.copyBase(to, r)
	for _, c := range to.used {
		to.copyCell(c, r)
	}
	if s.native != nil {
		s.native.copyBase(to, r.counts)
	}
}

// lockWithRoomToCopy takes the lock, and lists the cells that are in use. It first grows
// the copy, with the lock released, until that has room for those cells and the base.
func (s *Sketch) lockWithRoomToCopy(to *sketchCopy) {
	for {
		s.cells.Lock()
		keys := 0
		if counts := s.counts.Load(); counts.small() {
			keys = counts.len()
		}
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

func (s *Sketch) copyBase(to *sketchCopy, r reading) {
	counts := s.counts.Load()
	if counts.small() {
		for bucket := range counts.all {
			to.base = append(to.base, bucket)
		}
	} else {
		to.detached = counts
		s.setCounts(nil)
	}
	s.sum.addTo(&to.sum)
	to.least = s.extremes.least.Own()
	to.greatest = s.extremes.greatest.Own()
	if r.sum == Take {
		s.sum.clear()
	}
	if r.counts == Leave {
		return
	}

	s.extremes.clear()
	// A small table is soon made again, and one that is nearly empty wastes its memory.
	const fewKeys = 32
	worthKeeping := to.detached == nil && counts.len() > max(fewKeys, counts.room()/8)
	if worthKeeping {
		counts.clear()
	} else {
		s.setCounts(nil)
	}
}

func (to *sketchCopy) copyCell(c *sketchCell, r reading) {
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
		for i := range to.cellClassic {
			to.cellClassic[i] = cell.ExtraAt(c, len(lanes)+i).Load()
		}
	})
	for i, count := range to.cellClassic {
		to.classic[i] += count
	}
	to.sum.Finite.AddCompensated(c.part(sum, r.sum))

	// A minimum or maximum cannot be subtracted as a count can. So after a Take, the cell's
	// extremes are ignored until its owner has cleared them. If a write raced the Take,
	// its value is estimated from the outermost bucket in use.
	if c.extremesTaken.Own() == 0 {
		to.least = max(to.least, least)
		to.greatest = max(to.greatest, greatest)
	}
	if r.counts == Take {
		c.extremesTaken.Store(1)
		c.Mark()
	}
}

// cellCounts returns the counts of the copied cells, under the keys of the given grain. It uses
// the copy up, and the next copy reuses the result's memory.
func (c *sketchCopy) cellCounts(grain buckets.Grain) []buckets.Bucket {
	var totals [1 << buckets.FinestScale]uint64
	for at := 0; at < len(c.cells); at += c.wordsPerCell() {
		c.addCellCount(buckets.ZeroKey, c.cells[at])
		for slot, held := range c.cells[at+1:][:slots] {
			if held == 0 {
				continue
			}
			octave := totals[:1<<c.layout]
			c.takeOctave(octave, c.cells[at:], slot)
			for bucket, count := range octave {
				if count > 0 {
					c.addCellCount(grain.Apply(c.layout.keyOf(held-1, uint64(bucket))), count)
				}
			}
		}
	}
	return c.inCells
}

// takeOctave sets totals to the counts of the octave that the first of cells has in a slot, summed
// over all that have it. It empties that slot in each of those.
func (c *sketchCopy) takeOctave(totals, cells []uint64, slot int) {
	clear(totals)
	held := cells[1+slot]
	for copied := range slices.Chunk(cells, c.wordsPerCell()) {
		if copied[1+slot] != held {
			continue
		}
		copied[1+slot] = 0
		lanes := copied[1+slots:]
		for bucket := range totals {
			lane := slot<<c.layout + bucket
			totals[bucket] += uint64(uint16(lanes[lane/lanesPerWord] >> (lane % lanesPerWord * laneBits)))
		}
	}
}

func (c *sketchCopy) addCellCount(key int, count uint64) {
	if last := len(c.inCells) - 1; last >= 0 && c.inCells[last].Index == key {
		c.inCells[last].Count += count
	} else {
		c.inCells = append(c.inCells, buckets.Bucket{Index: key, Count: count})
	}
}
