package striped

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// An Approx is a counter with a second, approximate read that costs one load at
// any GOMAXPROCS. It suits polling; to enforce a limit, use a [Quota]. It wraps
// around as an int64 does. Make one with [NewApprox].
type Approx struct {
	cells cell.Set[approxCell]
	batch int64

	_        pad.Line
	estimate atomic.Int64 // the base, plus every cell's flushed
	base     atomic.Int64 // the adds of Ps that had no cell yet, after GOMAXPROCS rose
	_        pad.Line
}

// Only the P that owns an approxCell writes it. Between adds, its words differ
// by less than a batch.
type approxCell struct{ total, flushed atomic.Int64 }

// NewApprox returns a counter at zero. Each P updates the approximate value
// when it is batch or more out of date, so a larger batch means less contention
// and more error. NewApprox panics if batch is less than 1.
func NewApprox(batch int64) *Approx {
	if batch < 1 {
		panic(fmt.Sprintf("striped: NewApprox: batch is %d, want at least 1", batch))
	}
	a := &Approx{batch: batch}
	a.cells.Grow(0) // so that MaxError is right from the start
	return a
}

// Add adds n to the counter.
func (a *Approx) Add(n int64) {
	a.check()
	own := a.cells.Tallest().Find(rt.Pin())
	if own == nil {
		rt.Unpin()
		cell.BaseAdd(&a.base, n)
		cell.BaseAdd(&a.estimate, n)
		a.cells.Grow(0)
		return
	}
	lag := cell.OwnerAdd(&own.total, n) - own.flushed.Load()
	if lag >= a.batch || lag <= -a.batch {
		cell.OwnerAdd(&own.flushed, lag)
		cell.BaseAdd(&a.estimate, lag)
	}
	rt.Unpin()
}

// Read returns the exact value, as atomiccounter.Int64's Read does.
func (a *Approx) Read() (sum int64) {
	a.check()
	sum = a.base.Load()
	for c := range a.cells.All() {
		sum += c.total.Load()
	}
	return sum
}

// ReadApprox returns a value within MaxError of the sum of the adds so far. An
// Add that is still running may or may not be among them.
func (a *Approx) ReadApprox() int64 {
	a.check()
	return a.estimate.Load()
}

// MaxError returns the most by which ReadApprox can be off: batch-1 for each
// cell. It can rise after GOMAXPROCS has risen.
func (a *Approx) MaxError() (bound int64) {
	a.check()
	for range a.cells.All() {
		bound += min(a.batch-1, math.MaxInt64-bound)
	}
	return bound
}

func (a *Approx) check() {
	if a.batch == 0 {
		panic("striped: an Approx must be made by NewApprox")
	}
}
