// Package mutex provides a lock that is fast under contention, starves no one,
// and can be given up on.
package mutex

import (
	"context"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/poll"
)

// In normal mode, whoever finds the lock free takes it. A running goroutine
// usually beats one that was just woken, which is fast and unfair. So once a
// waiter has waited 1 ms, the lock enters starvation mode, where it passes from
// each holder to the oldest waiter. It leaves when the receiver was the last
// waiter, or had waited less than that. (Behind more than 125 others, a waiter is
// more patient: see perWaiterAhead.)
//
//	locked starving woken waiters
//	0      0        0     0       Free.
//	0      0        0     n       Free. Whoever made it so will call dispatch.
//	0      0        1     any     Free. Someone awake will take it, or dispatch.
//	1      0        0     0       Held. Unlock has nothing more to do.
//	1      0        0     n       Held. Unlock will wake the first waiter.
//	1      0        1     any     Held. Someone is awake, so Unlock wakes nobody.
//	1      1        any   n       Held. Nobody spins, and Unlock will hand off.
//	0      1        any   n       Not free: a hand-off is under way.
//	any    1        any   0       Never.
//
// One goroutine at a time owns woken: a spinner that set it, or the waiter that
// dispatch set it for. The owner clears it when it locks, parks or gives up.
// Starving and the count change only under the queue's guard.
const (
	woken     = 1 << 0
	starving  = 1 << 1
	oneWaiter = 1 << 2
	waiters   = locked - oneWaiter

	// Adding the top bit flips it and no other, even in a faulty Unlock.
	locked = 1 << 31
)

// A Mutex is a mutual exclusion lock. Each Unlock happens before the next
// acquisition, and any goroutine may unlock it. It works with sync.Cond.
//
// The zero value is unlocked. A Mutex must not be copied, or overwritten while
// any call, even an Unlock, is running.
type Mutex struct {
	// These are atomic, but atomic.Uint32's methods would stop Lock inlining.
	state uint32

	// The top bit of guard locks the queue. The rest is a guess at state's woken
	// and count, which lets Lock succeed while others wait. Any guess is safe.
	// Loading state itself would stall behind the last Unlock, for a tenth of
	// the uncontended time.
	guard uint32

	queue queue
}

// Lock locks m, and waits until it can.
func (m *Mutex) Lock() {
	free := atomic.LoadUint32(&m.guard) &^ locked
	if !atomic.CompareAndSwapUint32(&m.state, free, free|locked) {
		m.lockSlow(nil)
	}
}

// TryLock locks m if it is free, and reports whether it did. A lock that is
// being handed to a starving waiter is not free.
func (m *Mutex) TryLock() bool {
	for {
		state := atomic.LoadUint32(&m.state)
		if state&(locked|starving) != 0 {
			return false
		}
		if atomic.CompareAndSwapUint32(&m.state, state, state|locked) {
			return true
		}
	}
}

// LockContext is Lock, but gives up when ctx is done. It returns nil holding the
// lock, or ctx's error without it. A context that is already done never locks.
//
// In a testing/synctest bubble it waits on a channel, so the bubble's clock runs,
// and whoever unlocks must be in that bubble too. Lock has no such limit.
func (m *Mutex) LockContext(ctx context.Context) error {
	done := ctx.Done()
	if !poll.Closed(done) && (m.TryLock() || m.lockSlow(done)) {
		return nil
	}
	return ctx.Err()
}

// Unlock unlocks m. If m is not locked, it panics and leaves m as it was.
func (m *Mutex) Unlock() {
	if state := atomic.AddUint32(&m.state, locked); state != 0 {
		m.unlockSlow(state)
	}
}

func (m *Mutex) unlockSlow(state uint32) {
	if state&locked != 0 {
		atomic.AndUint32(&m.state, ^uint32(locked))
		m.dispatch() // for anyone who parked while m looked locked
		panic("mutex: unlock of an unlocked Mutex")
	}
	if needsDispatch(state) {
		m.dispatch()
	}
}

// needsDispatch reports whether there are waiters whom nobody else will serve.
func needsDispatch(state uint32) bool {
	return state&waiters != 0 && state&locked == 0 && state&(woken|starving) != woken
}
