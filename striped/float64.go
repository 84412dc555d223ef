package striped

import (
	"math"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// A Float64 is a sum of floating-point numbers. The order of addition is not
// fixed, so rounding may differ from run to run. The zero value is a sum of 0.
type Float64 struct {
	// Swap empties the cells, because no base could cancel 1e17 or NaN. So they
	// have two writers, and even a cell's own P must compare and swap.
	cells cell.Set[atomic.Uint64] // the bits of a float64
	base  float64                 // the last Swap's argument; guarded by cells.Mutex
}

// Add adds x to the sum.
func (f *Float64) Add(x float64) {
	p, column := atomiccounter.ProcID(), f.cells.Tallest()
	if !column.Has(p) {
		column = f.cells.Reach(p, 1)
	}
	for word := column.Cell(p); ; {
		old := word.Load()
		if word.CompareAndSwap(old, math.Float64bits(math.Float64frombits(old)+x)) {
			return
		}
	}
}

// Read returns the sum.
func (f *Float64) Read() float64 {
	mu := f.cells.Mutex()
	mu.Lock()
	sum := f.base
	for word := range f.cells.All() {
		sum += math.Float64frombits(word.Load())
	}
	mu.Unlock()
	return sum
}

// Set sets the sum to x. It is Swap with the result dropped.
func (f *Float64) Set(x float64) { f.Swap(x) }

// Swap sets the sum to x and returns what it was. Nothing of the old sum
// remains, be it huge, infinite or NaN. A concurrent Add counts either in the
// result or on top of x.
func (f *Float64) Swap(x float64) float64 {
	mu := f.cells.Mutex()
	mu.Lock()
	sum := f.base
	f.base = x
	for word := range f.cells.All() {
		sum += math.Float64frombits(word.Swap(0))
	}
	mu.Unlock()
	return sum
}
