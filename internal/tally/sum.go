package tally

import (
	"math"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/floatsum"
	"github.com/atomiccounter/atomiccounter/internal/hook"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A Sum is a sum of floats. The zero value is 0.
type Sum struct {
	cells cell.Set[sumCell]

	// These are written under the lock.
	base    sumWords
	carried cell.Word // a float64: the running total, less the finite part of the sum
}

// Add adds x. It spells out the usual add of both a hot and a cold value, since each further call
// would cost a quarter as much again.
func (s *Sum) Add(x float64) {
	column := s.cells.Tallest()
	p := rt.Pin()
	if column != nil {
		own := column.Find(p)
		if own != nil && !own.Marked() {
			if next := own.sum.own().Plus(x); next.Moderate() {
				write := own.Begin()
				own.sum.store(next)
				own.End(write)
				rt.Unpin()
				return
			}
		}
		rt.Unpin()
		s.addToBase(x)
		return
	}

	added := false
	locked := s.cells.TryLockPinned()
	if locked {
		next := s.base.own().Plus(x)
		added = next.Moderate()
		if added {
			s.base.store(next)
		}
		s.cells.UnlockPinned()
	}
	rt.Unpin()
	if !added {
		s.addToBase(x)
		return
	}
	endsBatch := s.cells.CountWrite()
	if endsBatch {
		s.cells.GrowIfHot(0)
	}
}

func (s *Sum) addToBase(x float64) {
	s.cells.Lock()
	s.base.add(x)
	if own := s.cells.Own(); own != nil {
		own.settle()
	}
	s.cells.Unlock()
	s.cells.Warm(0)
}

// Read returns the sum.
func (s *Sum) Read() float64 {
	s.cells.Lock()
	sum, _ := s.collect(Leave)
	s.endRead()
	return sum
}

// Total returns the running total: the sum of the finite terms, plus what Swaps have
// taken. It is always finite.
func (s *Sum) Total() float64 {
	s.cells.Lock()
	defer s.endRead()
	_, finite := s.collect(Leave)
	return finitePlus(s.carried.OwnFloat(), finite)
}

// Swap sets the sum to x, and returns what it was.
func (s *Sum) Swap(x float64) float64 {
	s.cells.Lock()
	defer s.endRead()
	sum, finite := s.collect(Take)
	s.base.clear()
	s.base.add(x)

	carry := hook.Carry(finite, finitePart(s.base.own()))
	s.carried.Store(math.Float64bits(finitePlus(s.carried.OwnFloat(), carry)))
	return sum
}

// collect returns the base plus every cell's part, and the sum of the finite terms in
// that. The caller holds the lock.
func (s *Sum) collect(how Access) (all, finite float64) {
	var sum floatsum.Exact
	base := s.base.own()
	sum.Add(base.Low)
	s.addCells(&sum, how)
	if !floatsum.IsFinite(base.High) {
		return base.High, finitePlus(0, sum.Rounded())
	}
	sum.Add(base.High)
	all = sum.Rounded()
	return all, finitePlus(0, all)
}

// addCells adds every cell's part to sum. The caller holds the lock.
func (s *Sum) addCells(sum *floatsum.Exact, how Access) {
	for c := range s.cells.All() {
		if c.Unused() {
			continue
		}
		var copied floatsum.Compensated
		c.Copy(func() { copied = c.sum.load() })
		sum.AddCompensated(c.part(copied, how))
	}
}

func (s *Sum) endRead() {
	s.cells.UnlockAfterScan()
	cell.Review(&s.cells, 0, s)
}

// Fold implements [cell.Folder].
func (s *Sum) Fold(c cell.Cooling[sumCell]) {
	s.cells.Lock()
	defer s.cells.UnlockAfterScan()
	if s.cells.Cools(c) {
		var parts floatsum.Exact
		s.addCells(&parts, Leave)
		s.base.absorb(parts)
		s.cells.Drop()
	}
}
