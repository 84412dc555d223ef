package striped

import (
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A Float64 is a sum of floating-point numbers. It keeps about twice a float64's
// digits, so it stays accurate as a gauge, and when its terms differ greatly in
// size. The zero value is a sum of 0.
type Float64 struct {
	cells cell.Set[sumCell]
	base  sumWords // written under the lock
}

// Add adds x to the sum.
func (f *Float64) Add(x float64) {
	own := f.cells.Tallest().Find(rt.Pin())
	if own != nil && !own.Marked() {
		if next := own.sum.own().plus(x); next.fits() {
			write := own.Begin()
			own.sum.store(next)
			own.End(write)
			rt.Unpin()
			return
		}
	}
	rt.Unpin()
	f.addToBase(x)
}

func (f *Float64) addToBase(x float64) {
	f.cells.Lock()
	f.base.add(x)
	if own := f.cells.Own(); own != nil {
		own.settle()
	}
	f.cells.Unlock()
	f.cells.Warm(0)
}

// Read returns the sum. Short of a negative Add, a Set or a Swap, it returns no
// less than any Read that happens before it.
func (f *Float64) Read() float64 {
	f.cells.Lock()
	sum := f.sum(leave)
	f.cells.UnlockAfterScan()
	return sum
}

// Set sets the sum to x. It is Swap with the result dropped.
func (f *Float64) Set(x float64) { f.Swap(x) }

// Swap sets the sum to x and returns what it was. Nothing of the old sum
// remains, be it huge, infinite or NaN. A concurrent Add counts either in the
// result or on top of x, and either way may be rounded as a part of the old sum.
func (f *Float64) Swap(x float64) float64 {
	f.cells.Lock()
	sum := f.sum(take)
	f.base.store(compensated{high: x})
	f.cells.UnlockAfterScan()
	return sum
}

// sum returns the base plus every cell's part. The caller holds the lock.
func (f *Float64) sum(how access) float64 {
	var sum exactSum
	sum.addCompensated(f.base.own())
	for c := range f.cells.All() {
		if c.Unused() {
			continue
		}
		var copied compensated
		c.Copy(func() { copied = c.sum.load() })
		sum.addCompensated(c.part(copied, how))
	}
	return sum.rounded()
}
