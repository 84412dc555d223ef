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

import (
	"math/bits"
	"sync/atomic"
	"unsafe"
)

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

// Cell returns the cell of P p, which c must have.
func (c *Column[T]) Cell(p int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(c), uintptr(p+1)*uintptr(c.stride)))
}

// OwnerAdd adds n to a word that only the caller's P writes, and returns the
// sum. The caller must be pinned. Like the assembly's add it orders nothing,
// and it is hidden from the race detector, which would otherwise either report
// it or, were it atomic, infer an order and miss the user's own races.
//
//go:norace
func OwnerAdd(word *atomic.Int64, n int64) int64 {
	if bits.UintSize == 32 {
		return word.Add(n) // a reader could see half of a plain store
	}
	plain := (*int64)(unsafe.Pointer(word))
	*plain += n
	return *plain
}
