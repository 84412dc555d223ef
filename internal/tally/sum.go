package tally

import (
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/floatsum"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A Sum is a sum of floats. The zero value is 0.
type Sum struct {
	cells cell.Set[sumCell]
	base  sumWords // written under the lock
}

// Add adds x.
func (s *Sum) Add(x float64) {
	own := s.cells.Tallest().Find(rt.Pin())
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
	sum := s.collect(Leave)
	s.cells.UnlockAfterScan()
	return sum
}

// Swap sets the sum to x, and returns what it was.
func (s *Sum) Swap(x float64) float64 {
	s.cells.Lock()
	sum := s.collect(Take)
	s.base.store(floatsum.Compensated{High: x})
	s.cells.UnlockAfterScan()
	return sum
}

// collect returns the base plus every cell's part. The caller holds the lock.
func (s *Sum) collect(how Access) float64 {
	var sum floatsum.Exact
	sum.AddCompensated(s.base.own())
	for c := range s.cells.All() {
		if c.Unused() {
			continue
		}
		var copied floatsum.Compensated
		c.Copy(func() { copied = c.sum.load() })
		sum.AddCompensated(c.part(copied, how))
	}
	return sum.Rounded()
}
