package queue

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// An end is a shard's head or tail: a position, which counts the values that
// have passed, and a lock. One store both advances and unlocks, and pairs with
// the other end's load to hand the slots over.
//
// That store is no barrier: a gate's signal, or the caller's next read, may pass
// it. Taking the lock is one. So whoever finds an end locked must allow that it
// has advanced, and may neither sleep nor report empty or full.
//
// It is not generic, so that its methods inline in the user's package.
type end struct {
	word  atomic.Uint64 // position<<1, plus 1 while locked
	other atomic.Uint64 // a past position of the other end, to spare its cache line
}

func (e *end) load() (position uint64, locked bool) {
	word := e.word.Load()
	return word >> 1, word&1 != 0
}

func (e *end) position() uint64 { return e.word.Load() >> 1 }

// presumed is position, but counts a locked end as one step on.
func (e *end) presumed() uint64 { return (e.word.Load() + 1) >> 1 }

// tryLock locks e if it is unlocked and at position.
func (e *end) tryLock(position uint64) bool {
	return e.word.CompareAndSwap(position<<1, position<<1|1)
}

func (e *end) unlockAt(position uint64) { cell.Release(&e.word, position<<1) }

// remember sets other. The caller holds the lock.
func (e *end) remember(other uint64) { cell.Release(&e.other, other) }
