package mutex

import (
	"sync/atomic"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/policy"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

const patience = time.Millisecond

// A waiter is one call that has had to park.
type waiter struct {
	prev, next *waiter       // guarded by the mutex's guard
	since      int64         // when it first parked, by rt.Nanotime
	status     atomic.Uint32 // written under the guard, before the waiter is woken

	// It sleeps on a channel if it can be cancelled. Otherwise it uses the
	// runtime's semaphore, which is cheaper and belongs to no synctest bubble.
	sema  uint32
	ready chan struct{}
}

// A waiter's status.
const (
	queued  uint32 = iota
	roused         // it owns the woken bit, and must compete
	granted        // it holds the lock
)

func newWaiter(done <-chan struct{}) *waiter {
	w := &waiter{since: rt.Nanotime()}
	if done != nil {
		w.ready = make(chan struct{}, 1)
	}
	return w
}

func (w *waiter) starves() bool {
	return policy.HandOff && time.Duration(rt.Nanotime()-w.since) >= patience
}

// sleep returns true when woken, or false when done is closed.
func (w *waiter) sleep(done <-chan struct{}) bool {
	if w.ready == nil {
		rt.Sleep(&w.sema)
		return true
	}
	select {
	case <-w.ready:
		return true
	case <-done:
		return false
	}
}

// wake ends one sleep. A waiter that holds the lock should run at once.
func (w *waiter) wake(holdsLock bool) {
	if w.ready == nil {
		rt.Wake(&w.sema, holdsLock)
	} else {
		w.ready <- struct{}{}
	}
}

// A queue is a circular list of waiters.
type queue struct{ first *waiter }

func (q *queue) insert(w *waiter, atFront bool) {
	if q.first == nil {
		q.first, w.prev, w.next = w, w, w
		return
	}
	w.prev, w.next = q.first.prev, q.first
	w.prev.next, w.next.prev = w, w
	if atFront {
		q.first = w
	}
}

func (q *queue) remove(w *waiter) {
	if w.next == w {
		q.first = nil
	} else if q.first == w {
		q.first = w.next
	}
	w.prev.next, w.next.prev = w.next, w.prev
}
