// Package tally holds the protocols of sums, histograms and sketches: how writers and
// readers share a base and the cells. Package striped gives them their public faces.
//
// Every write tries the caller's cell first, while pinned and with plain stores. If there
// is no cell, the cell is marked (see [cell.Latch]) or the write does not fit in it, the
// write goes to the base, under the value's lock.
package tally

import (
	"math"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/floatsum"
)

// An Access says whether a read leaves a value in place, or takes it.
type Access bool

// The kinds of Access.
const (
	Leave Access = false
	Take  Access = true
)

// sumWords hold a compensated sum that has one writer at a time.
type sumWords struct{ high, low cell.Word }

func (w *sumWords) load() floatsum.Compensated {
	return floatsum.Compensated{High: math.Float64frombits(w.high.Load()), Low: math.Float64frombits(w.low.Load())}
}

// own is load for the writer.
func (w *sumWords) own() floatsum.Compensated {
	return floatsum.Compensated{High: w.high.OwnFloat(), Low: w.low.OwnFloat()}
}

func (w *sumWords) store(c floatsum.Compensated) {
	w.high.Store(math.Float64bits(c.High))
	w.low.Store(math.Float64bits(c.Low))
}

func (w *sumWords) clear() { w.store(floatsum.Compensated{}) }

// add is for a base, which unlike a cell may become infinite or NaN. From then on, high
// is that result and low is the sum of the finite terms, which a running total still needs.
func (w *sumWords) add(x float64) {
	sum := w.own()
	next := sum.Plus(x)
	switch {
	case !floatsum.IsFinite(next.High):
		next.Low = finitePlus(finitePart(sum), x)
	case !floatsum.IsFinite(next.Low): // only the error term overflowed, next to the largest float
		next.Low = sum.Low
	}
	w.store(next)
}

// addTo adds a base to a segment.
func (w *sumWords) addTo(segment *floatsum.Segment) {
	base := w.own()
	if floatsum.IsFinite(base.High) {
		segment.Finite.Add(base.High)
	} else {
		segment.NonFinite += base.High
	}
	segment.Finite.Add(base.Low)
}

// absorb adds the parts of cells, which are finite, to a base. No reading changes by that.
func (w *sumWords) absorb(parts floatsum.Exact) {
	all := parts
	all.AddCompensated(w.own())
	if floatsum.IsFinite(all.Rounded()) {
		w.store(all.Compensated())
	} else {
		w.add(parts.Rounded())
	}
}

// finitePart returns the sum of the finite terms in a base.
func finitePart(base floatsum.Compensated) float64 {
	if floatsum.IsFinite(base.High) {
		return finitePlus(base.High, base.Low)
	}
	return base.Low
}

// finitePlus returns sum+x, or sum if that would not be finite.
func finitePlus(sum, x float64) float64 {
	if floatsum.IsFinite(sum + x) {
		return sum + x
	}
	return sum
}

// A sumCell is one P's part of a floating-point sum. That part is sum minus taken.
//
// Int64 resets by subtracting the cells' sum from its base. Floats cannot: a huge
// cell would absorb later adds. So a reader takes from the cell through its latch.
// A write that would leave sum enormous or NaN goes to the base instead, so that
// sum minus taken is always finite.
type sumCell struct {
	cell.Latch
	sum   sumWords // written by the owner
	taken sumWords // written under the lock; zero unless the cell is marked
}

// part returns the cell's part, given a whole copy of its sum. The caller holds the lock.
func (c *sumCell) part(copied floatsum.Compensated, how Access) floatsum.Compensated {
	taken := c.taken.own()
	if how == Take && copied != taken {
		c.taken.store(copied)
		c.Mark()
	}
	return copied.Minus(taken)
}

// settle removes from the cell what readers have taken. It is for the owner, holding the
// lock. It computes the part as a reader does, so no reading changes by even a last bit.
func (c *sumCell) settle() {
	if c.Marked() {
		c.sum.store(c.sum.own().Minus(c.taken.own()))
		c.taken.clear()
		c.Unmark()
	}
}
