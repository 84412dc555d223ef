package mutex

import (
	"sync/atomic"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A waiter starves once it has waited for patience, or for perWaiterAhead times
// the queue that it joined, if that is longer. Without the second, a queue that
// takes 1 ms just to hand the lock along would stay in starvation mode for good,
// at a fiftieth of the throughput.
const (
	patience       = time.Millisecond
	perWaiterAhead = 8 * time.Microsecond
)

// A waiter is one call that has had to park.
type waiter struct {
	prev, next *waiter       // guarded by the mutex's guard
	starvesAt  int64         // by rt.Nanotime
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

func newWaiter(done <-chan struct{}, ahead uint32) *waiter {
	patientFor := max(patience, time.Duration(ahead)*perWaiterAhead)
	w := &waiter{starvesAt: rt.Nanotime() + int64(patientFor)}
	if done != nil {
		w.ready = make(chan struct{}, 1)
	}
	return w
}

func (w *waiter) starves() bool { return rt.Nanotime() >= w.starvesAt }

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

// wake ends one sleep. A waiter that holds the lock runs at once: otherwise
// everyone would queue behind it for as long as the caller ran on, and the lock
// would never leave starvation mode.
func (w *waiter) wake(status uint32) {
	holdsLock := status == granted
	if w.ready == nil {
		rt.Wake(&w.sema, holdsLock)
		return
	}
	w.ready <- struct{}{}
	if holdsLock {
		rt.YieldToWoken()
	}
}

// A queue is a circular list of waiters, oldest first.
type queue struct{ first *waiter }

// starves reports whether the oldest waiter has run out of patience.
func (q *queue) starves() bool { return q.first != nil && q.first.starves() }

func (q *queue) pushBack(w *waiter) {
	if q.first == nil {
		w.prev = w
		w.next = w
		q.first = w
		return
	}
	w.prev = q.first.prev
	w.next = q.first
	w.prev.next = w
	w.next.prev = w
}

func (q *queue) pushFront(w *waiter) {
	q.pushBack(w)
	q.first = w
}

func (q *queue) remove(w *waiter) {
	if w.next == w {
		q.first = nil
	} else if q.first == w {
		q.first = w.next
	}
	w.prev.next = w.next
	w.next.prev = w.prev
}
