// Package cell stores per-P values.
//
// A value starts cold, as one shared copy called its base. Once it is written
// often enough it turns hot, and takes a cell for each P. The base stays part of
// the value, so a write that finds no cell can always go there, and never waits
// for one.
//
// A chunk is one allocation with a row for each P, below a row of headers.
// Rows never share a cache line. A value takes a column of a chunk, and the
// part of that column in one P's row is that P's cell:
//
//	headers | a | b | c     | ...    read-only
//	P 0     | a | b | c c c | ...
//	P 1     | a | b | c c c | ...
//
// A value that falls quiet can give its cells back: see [Cool].
//
// Columns are never moved or reused, so a pointer to a cell is good for as
// long as it is held. The collector frees a chunk with its last column.
//
// The size of a row comes from the root package, which detects the cache line and
// calls [SetRowSize]. So whoever uses this package must import that one too.
package cell

import "unsafe"

// A Column is the header above a column of cells of type T. It is written
// once, before its address is published. T must hold no pointers: the
// collector does not scan chunks.
type Column[T any] struct {
	rows   uint32 // cells below the header
	stride uint32 // bytes from one row to the next
}

// RowsOffset is where assembly finds the number of rows in a Column.
const RowsOffset = unsafe.Offsetof(Column[struct{}]{}.rows)

// AssemblyRowShift is the log of the size of row that assembly can address. It finds a row with a
// shift, which is measurably faster than a multiply.
const AssemblyRowShift = 7

// Find returns the cell of P p, or nil if c is nil or too short.
//
// Every write starts here, in one of two ways:
//
//	own := cells.Tallest().Find(rt.Pin())               // to write with plain stores
//	own := cells.Tallest().Find(atomiccounter.ProcID()) // to write with atomics
//
// Without a cell it goes to the base, and calls [Set.Warm]. These lines cannot be
// methods: with the call for the P in them, they would be too large to inline.
// Tallest comes first, so that a nil receiver faults before the caller is pinned. A write
// may also test Tallest for nil, and so spare a cold value the pinning.
func (c *Column[T]) Find(p int) *T {
	if c != nil && uint32(p) < c.rows {
		return (*T)(unsafe.Add(unsafe.Pointer(c), uintptr(p+1)*uintptr(c.stride)))
	}
	return nil
}

// Rows returns the number of cells in c, which may be nil.
func (c *Column[T]) Rows() int {
	if c == nil {
		return 0
	}
	return int(c.rows)
}

// ExtraAt returns word i of those that follow a cell. The cell must have that many.
func ExtraAt[T any](cell *T, i int) *Word {
	return (*Word)(unsafe.Add(unsafe.Pointer(cell), int(unsafe.Sizeof(*cell))+i*wordSize))
}
