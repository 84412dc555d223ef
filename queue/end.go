package queue

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// An end is a shard's head or tail.
//
// Neither advancing nor unlocking is a barrier, so the holder may look for
// sleepers, or return, before other cores see that it has advanced. Whoever finds
// an end locked must therefore allow that it has moved: it may not sleep, or
// report that the shard is empty or full.
//
// An end is not generic, so that its methods inline in the user's package.
type end struct {
	lock   wait.Lock
	passed atomic.Uint64 // how many values have passed this end; written under lock
}

func (e *end) position() uint64 { return e.passed.Load() }

// look returns the position, and whether the end is at rest. If it is, the
// position includes every push or pop that took the lock before the call.
func (e *end) look() (position uint64, atRest bool) {
	atRest = !e.lock.Held()
	return e.position(), atRest
}

// advance hands slots to the other end. It pairs with the load in position.
func (e *end) advance(to uint64) { rt.StoreRelease(&e.passed, to) }

func (e *end) unlock() { e.lock.Unlock() }
