package striped

import "github.com/atomiccounter/atomiccounter/internal/tally"

// A Float64 is a sum of floating-point numbers. It keeps about twice a float64's
// digits, so it stays accurate as a gauge, and when its terms differ greatly in
// size. The zero value is a sum of 0.
type Float64 struct {
	inner tally.Sum // the only field: see tally.Inside
}

// Add adds x to the sum.
func (f *Float64) Add(x float64) { f.inner.Add(x) }

// Read returns the sum. Short of a negative Add, a Set or a Swap, it returns no
// less than any Read that happens before it.
func (f *Float64) Read() float64 { return f.inner.Read() }

// Set sets the sum to x. It is Swap with the result dropped.
func (f *Float64) Set(x float64) { f.Swap(x) }

// Swap sets the sum to x and returns what it was. Nothing of the old sum
// remains, be it huge, infinite or NaN. A concurrent Add counts either in the
// result or on top of x, and either way may be rounded as a part of the old sum.
func (f *Float64) Swap(x float64) float64 { return f.inner.Swap(x) }
