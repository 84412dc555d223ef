package cell

import (
	"math/bits"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/rt"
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

// Release stores value in a lock word, after the caller's earlier reads and
// writes. Unlike an atomic store, it may let the caller's later reads pass it.
// On amd64 that is any store, and an atomic one would be a locked instruction.
// The race detector must see the atomic one.
func Release(word *atomic.Uint64, value uint64) {
	if runtime.GOARCH == "amd64" && !rt.Race {
		*(*uint64)(unsafe.Pointer(word)) = value
	} else {
		word.Store(value)
	}
}
