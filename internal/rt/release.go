package rt

import (
	"runtime"
	"sync/atomic"
	"unsafe"
)

// On amd64 every store has release order, and an atomic one would be a locked
// instruction. The race detector must see the atomic one.
const plainStoresRelease = runtime.GOARCH == "amd64" && !Race

// StoreRelease stores value after the caller's earlier reads and writes. Unlike
// an atomic store, it may let the caller's later reads pass it.
func StoreRelease(word *atomic.Uint64, value uint64) {
	if plainStoresRelease {
		*(*uint64)(unsafe.Pointer(word)) = value
	} else {
		word.Store(value)
	}
}

// StoreRelease32 is StoreRelease for a 32-bit word.
func StoreRelease32(word *uint32, value uint32) {
	if plainStoresRelease {
		*word = value
	} else {
		atomic.StoreUint32(word, value)
	}
}

// StoreUnseen is StoreRelease, hidden from the race detector.
//
//go:norace
func StoreUnseen(word *atomic.Uint64, value uint64) {
	if runtime.GOARCH == "amd64" {
		*(*uint64)(unsafe.Pointer(word)) = value
	} else {
		HideOrder()
		word.Store(value)
		ShowOrder()
	}
}
