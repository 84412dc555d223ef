package striped

import (
	"math"

	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// A compensated is a sum, high+low, where low gathers what rounding has dropped
// from high. It has about twice a float64's digits.
type compensated struct{ high, low float64 }

// twoSum returns a+b rounded, and exactly what the rounding dropped. The second is
// NaN if the sum is not finite.
func twoSum(a, b float64) (sum, dropped float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}

func (c compensated) plus(x float64) compensated {
	high, dropped := twoSum(c.high, x)
	return compensated{high, c.low + dropped}
}

func (c compensated) minus(other compensated) compensated {
	high, dropped := twoSum(c.high, -other.high)
	return compensated{high, (c.low - other.low) + dropped}
}

// finite is for the result of plus or minus.
func (c compensated) finite() bool { return c.low == c.low }

// sumWords hold a compensated.
type sumWords struct{ high, low cell.Word }

func (w *sumWords) load() compensated {
	return compensated{math.Float64frombits(w.high.Load()), math.Float64frombits(w.low.Load())}
}

func (w *sumWords) own() compensated {
	return compensated{w.high.OwnFloat(), w.low.OwnFloat()}
}

func (w *sumWords) store(c compensated) {
	w.high.Store(math.Float64bits(c.high))
	w.low.Store(math.Float64bits(c.low))
}

// add is for a base, which unlike a cell may become infinite or NaN.
func (w *sumWords) add(x float64) {
	next := w.own().plus(x)
	if !next.finite() {
		next.low = 0
	}
	w.store(next)
}

// A sumCell is one P's part of a floating-point sum. Its part is sum less taken.
//
// Int64 resets by subtracting the cells' sum from its base. Floats cannot: a huge
// cell would absorb later adds. So a reader takes from the cell through its latch.
// A write that would leave sum enormous or NaN goes to the base instead, so that
// the difference always means something.
type sumCell struct {
	cell.Latch
	sum   sumWords // written by the owner
	taken sumWords // written under the lock; zero unless the cell is marked
}

// fits reports whether a cell may hold c: it is false for NaN, and above 1e154. So the
// difference of two of a cell's sums cannot overflow.
func (c compensated) fits() bool { return c.high*c.high <= math.MaxFloat64 }

// An access says whether a read leaves a value in place.
type access bool

const (
	leave access = false
	take  access = true
)

// part returns the cell's part, given a whole copy of its sum. The caller holds the lock.
func (c *sumCell) part(copied compensated, how access) compensated {
	taken := c.taken.own()
	if how == take && copied != taken {
		c.taken.store(copied)
		c.Mark()
	}
	return copied.minus(taken)
}

// settle is for the owner, holding the lock. It leaves the cell's part exactly as it
// was, so a reading cannot move by even a last bit.
func (c *sumCell) settle() {
	if c.Marked() {
		c.sum.store(c.sum.own().minus(c.taken.own()))
		c.taken.store(compensated{})
		c.Unmark()
	}
}
