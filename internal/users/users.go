// Package users spreads a count of users over cells that can be closed, for RWMutex and Gate.
//
// The owner of a [Cells] keeps a word of its own, where users are counted while the cells are
// closed. A user may come in one place and go in another, so only the sum of the word and all the
// cells means anything. To learn it, the owner closes the cells and adds their sum to its word.
//
// There are two kinds of column. In a locked one, an add is atomic, and Close swaps a seal into
// each cell. In a plain one, an add has no locked instruction, and Close pays instead:
//
//	an add, in one assembly function     Close
//	  load the open column                 store nil as the open column
//	  busy = 1, in this P's cell           make every thread pass a memory barrier
//	  is that column still the open one?   for each cell:
//	    yes: count += n                      wait until busy is 0
//	  busy = 0                               take its count
//
// The CPU may delay an add's first store past its second load. The barrier rules that out, so an
// add has either shown that it is busy, or will see the column closed.
//
// Where a locked add is as cheap as a call, as on AMD's Zen 3, a plain column gains nothing, and the
// process opens locked ones.
//
// Callers run under rt.HideOrder.
package users

import (
	"math"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// Cells are closed at first, and have no column. The owner must not let calls of Open, Close and
// Free overlap.
type Cells struct {
	open   atomic.Pointer[Column] // nil while they are closed
	column atomic.Pointer[Column] // the last that was opened, kept for the next time
	meter  cell.Meter             // of the demand, until there is a column
}

// A Column has a cell for each P.
type Column = cell.Column[userCell]

// A userCell is the users that came on one P, less those that went.
type userCell struct {
	count atomic.Int64
	busy  atomic.Uint32 // in a plain column; only the P's own adds write it
}

// A header is a column's part of the row of headers. A column is of one kind for its whole life,
// since an add of either kind can stall across a reopening.
type header struct {
	_ Column

	// These are written before the column is published.
	mode          Mode
	isForAssembly bool // the root's start-up check has shown that assembly may follow g
}

func headerOf(column *Column) *header { return (*header)(unsafe.Pointer(column)) }

//go:norace
func newColumn(m Mode) *Column {
	column := cell.NewColumn[userCell](runtime.GOMAXPROCS(0))
	headerOf(column).mode = m
	headerOf(column).isForAssembly = atomiccounter.Implementation() == "asm"
	return column
}

// An adder learns of a seal from the result of its own add, which then counts for nothing. Counts
// stay above sealedBelow, and the stray adds to a sealed one leave it below.
const (
	sealedBelow = math.MinInt64 / 2
	Sealed      = math.MinInt64 / 4 * 3
)

// IsSealed reports whether a count has had Sealed swapped into it.
func IsSealed(count int64) bool { return count <= sealedBelow }

// Opened returns the open column, or nil. Every add starts with it:
//
//	if column := cells.Opened(); column != nil {
//		counted := cells.Add(column, users.ProcID(), n)
//
// As one function, that would be too large to inline.
func (c *Cells) Opened() *Column { return c.open.Load() }

// addLocked is Add for a locked column.
func addLocked(column *Column, p int, n int64) (counted bool) {
	own := column.Find(p)
	return own != nil && own.count.Add(n) > sealedBelow
}

// Open lets users count in the cells, which must be closed. The owner's word must already say
// that it is not the whole count.
//
//go:norace
func (c *Cells) Open() {
	column := c.column.Load()
	if m := CurrentMode(); column.Rows() < runtime.GOMAXPROCS(0) || headerOf(column).mode != m {
		column = newColumn(m)
		c.column.Store(column)
	}
	for p := range column.Rows() {
		column.Find(p).count.Store(0)
	}
	c.open.Store(column)
}

// Close returns the sum of the cells, or 0 if they were closed. Every add is either in that sum
// or refused.
//
//go:norace
func (c *Cells) Close() (sum int64) {
	column := c.open.Swap(nil)
	if column == nil {
		return 0
	}
	if headerOf(column).mode == Locked {
		for p := range column.Rows() {
			sum += column.Find(p).count.Swap(Sealed)
		}
		return sum
	}

	barrier()
	for p := range column.Rows() {
		own := column.Find(p)
		var backoff wait.Backoff
		for own.busy.Load() != 0 { // an add cannot be preempted, so it is on some thread
			backoff.Wait()
		}
		sum += own.count.Load()
	}
	return sum
}

// AreEnough reports whether the cells are open, with one for each P.
func (c *Cells) AreEnough() bool { return c.Opened().Rows() >= runtime.GOMAXPROCS(0) }

// Free drops the column of cells that are closed for good.
func (c *Cells) Free() { c.column.Store(nil) }
