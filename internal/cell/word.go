package cell

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// OwnerAdd adds n to a word that only the caller's P writes, and returns the
// sum. The caller must be pinned. Like the assembly's add, it orders nothing.
//
// It is hidden from the race detector. The detector would report a plain add as a race
// with readers, and would infer from an atomic one an order that hides the user's races.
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

// BaseAdd adds n to a word that any P may write. It too shows the race detector
// no order, so that a cold value hides no more races than a hot one.
func BaseAdd(word *atomic.Int64, n int64) {
	rt.HideOrder()
	word.Add(n)
	rt.ShowOrder()
}

// A Word has one writer at a time, the owner of its cell or the holder of a lock,
// and any number of readers. The race detector sees no order in it.
type Word struct{ value atomic.Uint64 }

// Load is for anyone. It pairs with Store.
func (w *Word) Load() uint64 { return w.value.Load() }

// Own is Load for the word's writer. The compiler may fold it into an instruction.
//
//go:norace
func (w *Word) Own() uint64 { return *(*uint64)(unsafe.Pointer(w)) }

// OwnFloat is Own for the bits of a float64. Passing them through an integer
// register would lengthen the chain from one add to the next by a third.
//
//go:norace
func (w *Word) OwnFloat() float64 { return *(*float64)(unsafe.Pointer(w)) }

// Store has release order, and on amd64 is no locked instruction.
func (w *Word) Store(value uint64) { rt.StoreUnseen(&w.value, value) }

// Add is for the word's writer.
func (w *Word) Add(n uint64) { w.Store(w.Own() + n) }
