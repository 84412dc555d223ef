// Package cell stores per-P values.
//
// A chunk is one allocation with a row for each P, below a row of headers.
// Rows never share a cache line. A value takes a column of a chunk, and the
// part of that column in one P's row is that P's cell:
//
//	headers | a | b | c     | ...    read-only
//	P 0     | a | b | c c c | ...
//	P 1     | a | b | c c c | ...
//
// Columns are never moved or reused, so a pointer to a cell is good for as
// long as it is held. The collector frees a chunk with its last column.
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

// Has reports whether c has a cell for P p. A nil column has none.
func (c *Column[T]) Has(p int) bool {
	return c != nil && uint32(p) < c.rows
}

// Rows returns the number of cells in c.
func (c *Column[T]) Rows() int { return int(c.rows) }

// Cell returns the cell of P p, which c must have.
func (c *Column[T]) Cell(p int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(c), uintptr(p+1)*uintptr(c.stride)))
}
