// Package mutex provides locks that are fast under contention and starve no one: a
// [Mutex] that can be given up on, and an [RWMutex] whose readers share no cache line.
package mutex

import (
	"context"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// In normal mode, whoever finds the lock free takes it. A running goroutine
// usually beats one that was just woken, which is fast and unfair.
//
// So once a waiter has run out of patience, usually after 1 ms, the lock enters
// starvation mode. There it passes from each holder straight to the oldest
// waiter, and newcomers join the back of the queue.
//
// Every hand-off costs a switch of goroutines, so the lock returns to normal mode
// as soon as the receiver is the last waiter, or has patience left.

// A Mutex is a mutual exclusion lock. Each Unlock happens before the next
// acquisition, and a failed attempt orders nothing. Any goroutine may unlock it.
// It works with sync.Cond.
//
// The zero value is unlocked. A Mutex must not be copied, or overwritten while
// any call, even an Unlock, is running.
type Mutex struct {
	// This holds a state, and is only accessed atomically. It is a plain uint32 because
	// atomic.Uint32's methods would stop Lock inlining.
	state uint32

	// guard locks the queue. Its spare bits cache the state as of the guard's last unlock,
	// without locked and starving. Lock uses that as the expected value of its
	// compare-and-swap, so it can succeed while others wait. A stale value only sends Lock
	// to its slow path. Loading the state itself would stall behind the last Unlock, and
	// add a tenth to the uncontended time.
	guard wait.Lock
	queue wait.List[claim]
}

// Lock locks m, and waits until it can.
func (m *Mutex) Lock() {
	if rt.Race {
		rt.HideOrder()
		defer m.showOrder(true)
	}
	guess := atomic.LoadUint32((*uint32)(&m.guard)) & wait.NoteBits
	if !atomic.CompareAndSwapUint32(&m.state, guess, guess|locked) {
		m.lockSlow()
	}
}

// TryLock locks m if it is free, and reports whether it did. A lock that is
// being handed to a starving waiter is not free.
func (m *Mutex) TryLock() bool {
	rt.HideOrder()
	acquired := m.tryLock()
	m.showOrder(acquired)
	return acquired
}

// showOrder ends an attempt to lock, which the race detector saw nothing of.
func (m *Mutex) showOrder(acquired bool) {
	rt.ShowOrder()
	if acquired {
		rt.Acquire(m)
	}
}

func (m *Mutex) tryLock() bool {
	for {
		old := m.load()
		if !old.free() {
			return false
		}
		if m.change(old, old.with(locked)) {
			return true
		}
	}
}

// LockContext is Lock, but gives up when ctx is done. It returns nil holding the
// lock, or ctx's error without it. If ctx is done before the lock comes free, or
// before the call, the result is the error.
//
// In a testing/synctest bubble it waits on a channel, so the bubble's clock runs,
// and whoever unlocks must be in that bubble too. Lock has no such limit.
func (m *Mutex) LockContext(ctx context.Context) error {
	done := ctx.Done()
	if wait.Done(done) {
		return ctx.Err()
	}
	rt.HideOrder()
	acquired := m.tryLock() || m.acquire(done, spinFirst)
	if acquired && wait.Done(done) { // the last holder may have cancelled ctx before it unlocked
		m.Unlock()
		acquired = false
	}
	m.showOrder(acquired)
	if !acquired {
		return ctx.Err()
	}
	return nil
}

// Unlock unlocks m. If m is not locked, it panics, and unless another
// faulty Unlock is running it leaves m as it was.
func (m *Mutex) Unlock() {
	if rt.Race {
		rt.Release(m)
		rt.HideOrder()
		defer rt.ShowOrder()
	}
	left := atomic.AddUint32(&m.state, locked)
	if left != 0 {
		m.unlockSlow(state(left))
	}
}

func (m *Mutex) unlockSlow(left state) {
	if left.has(locked) {
		m.clear(locked)
		m.dispatch() // for anyone who parked while m looked locked
		panic("mutex: unlock of an unlocked Mutex")
	}
	if left.needsDispatch() {
		m.dispatch()
	}
}
