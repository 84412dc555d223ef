package cell

import (
	"math/bits"
	"sync/atomic"
	"unsafe"
)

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
