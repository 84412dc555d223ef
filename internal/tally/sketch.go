package tally

import (
	"sync"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

const defaultScale = 5

// A Sketch counts observations in exponential buckets, and keeps their sum and extremes.
// The zero value is empty, and has the default scale.
type Sketch struct {
	cells cell.Set[sketchCell]

	// These are the base, and written under the lock.
	counts   atomic.Pointer[sparseCounts] // nil while there are none
	sum      sumWords
	extremes extremes

	finer int8 // the scale, less the default

	native *nativePart // nil unless the sketch is in a Native

	readers sync.Mutex     // guards history, which unlike the base may allocate
	history *sketchHistory // nil until something is taken
}

// Init gives a new sketch a scale, from 0 to buckets.FinestScale.
func (s *Sketch) Init(scale int) { s.finer = int8(scale - defaultScale) }

func (s *Sketch) layout() sketchLayout { return sketchLayout(s.finer + defaultScale) }

// ObserveN records v, n times.
func (s *Sketch) ObserveN(v float64, n uint64) {
	sum := v * float64(n)
	if n > maxLane {
		s.observeInBase(v, sum, n, 0)
	} else if n > 0 {
		s.Observe(v, sum, n, 0)
	}
}

// Observe records n observations of v, whose sum is given. n must be from 1 to maxLane;
// ObserveN takes any.
//
// classicWord is 0, except in a Native with classic buckets. There it is the word, among those that
// follow a cell, that counts the observations too.
func (s *Sketch) Observe(v, sum float64, n uint64, classicWord int) {
	column := s.cells.Tallest()
	if column == nil {
		s.observeInBase(v, sum, n, classicWord)
		return
	}
	log := buckets.LogBits(v)
	own := column.Find(rt.Pin())
	if own != nil && !own.Marked() {
		var word *cell.Word
		var unit uint64
		if own.holds(log) {
			word, unit = own.lane(s.layout().laneOf(log))
		} else if v == 0 {
			word = &own.zeros
			unit = 1
		}
		next := own.sum.own().Plus(sum) // immoderate if v is NaN or infinite
		if word != nil && (word.Own()+n*unit)&laneGuards == 0 && next.Moderate() {
			write := own.Begin()
			word.Add(n * unit)
			if classicWord != 0 {
				cell.ExtraAt(own, classicWord).Add(n)
			}
			own.sum.store(next)
			own.extremes.widen(v)
			own.End(write)
			rt.Unpin()
			return
		}
	}
	rt.Unpin()
	s.observeInBase(v, sum, n, classicWord)
}

func (s *Sketch) observeInBase(v, sum float64, n uint64, classicWord int) {
	layout := s.layout()
	key := buckets.KeyOf(v, layout.scale())
	counts := s.lockWithRoom(1)
	keysBefore := counts.len()
	s.addCount(key, n)
	if key != buckets.NonFiniteKey {
		s.sum.add(sum)
		s.extremes.widen(v)
	}
	if s.native != nil {
		s.native.count(v, classicWord-layout.words())
	}
	var wanted int
	if own := s.cells.Own(); own != nil {
		own.settle()
		wanted = own.makeWayFor(v, s)
	}
	keys := counts.len()
	s.cells.Unlock()

	if wanted > 0 { // so that the owner can evict a slot at its next miss
		s.makeRoom(wanted + 1)
	}
	s.cells.Warm(s.extraWords())
	if s.native != nil && keys > keysBefore && keys > s.native.limit {
		s.native.owner.OverLimit(sum) // which is the value as it was observed
	}
}

// addCount adds to the base's table, which has room. The caller holds the lock.
func (s *Sketch) addCount(key int, n uint64) {
	if s.native != nil {
		key = s.native.currentGrain().Apply(key)
	}
	s.counts.Load().add(key, n)
}

// grain is for the holder of readers.
func (s *Sketch) grain() buckets.Grain {
	if s.native == nil {
		return buckets.Grain{}
	}
	return s.native.currentGrain()
}

// extraWords returns how many words follow each cell: its lanes, and any classic buckets.
func (s *Sketch) extraWords() int {
	if s.native == nil {
		return s.layout().words()
	}
	return s.layout().words() + len(s.native.classic)
}

// setCounts replaces the base's table, and shows the race detector no order. The caller holds the lock.
func (s *Sketch) setCounts(counts *sparseCounts) {
	rt.HideOrder()
	s.counts.Store(counts)
	rt.ShowOrder()
}

func (s *Sketch) makeRoom(n int) {
	s.lockWithRoom(n)
	s.cells.UnlockAfterScan()
}

// lockWithRoom takes the lock, and returns the base's counts with room for n more keys.
func (s *Sketch) lockWithRoom(n int) *sparseCounts {
	var larger *sparseCounts
	for {
		s.cells.Lock()
		counts := s.counts.Load()
		if counts.room() >= n {
			return counts
		}
		needed := counts.roomInSuccessor(n)
		if larger.room() >= needed {
			larger.succeed(counts)
			s.setCounts(larger)
			return larger
		}
		s.cells.Unlock()
		larger = newSparseCounts(needed)
	}
}
