package striped

import (
	"context"

	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// Waiters stand in one list, oldest first. The next to be served is the oldest whose request
// is within the limit. While there is such a waiter the caches stay closed, so every Release
// reaches the pool.
//
// No wake-up is lost. A waiter sets queued, closes the caches and then looks in the pool. A
// Release adds to a cache before it is closed, or else adds to the pool and then loads queued.
// So either the waiter sees the units, or the Release sees the waiter.

// A quotaWaiter's Value is the number of units that it wants. It has them once it is out of
// the list.
type quotaWaiter = wait.Waiter[int64]

// Acquire takes n units, and waits until it can. It returns nil holding them, or ctx's error
// holding none. If ctx is done before the units come free, or before the call, the result is
// the error. It panics where TryAcquire would.
//
// Waiters are served oldest first, so small requests cannot starve a large one. A request
// above the limit waits for SetLimit to raise that. It keeps its place, and holds up nobody.
//
// In a testing/synctest bubble it blocks durably, and while it waits, every user of
// the quota must be in that bubble too.
func (q *Quota) Acquire(ctx context.Context, n int64) error {
	checkAmount("amount", n)
	done := ctx.Done()
	if wait.Done(done) {
		q.check()
		return ctx.Err()
	}
	granted := q.acquireUnlessDone(done, n)
	if !granted {
		return ctx.Err()
	}
	return nil
}

func (q *Quota) acquireUnlessDone(done <-chan struct{}, n int64) (granted bool) {
	if rt.Race {
		rt.HideOrder()
		defer q.showOrderIf(&granted)
	}
	granted = q.TryAcquire(n) || q.await(done, n)
	if granted && wait.Done(done) { // the last holder may have cancelled ctx before it released
		q.Release(n)
		return false
	}
	return granted
}

// await returns true holding n units, or false once done is closed.
func (q *Quota) await(done <-chan struct{}, n int64) (granted bool) {
	w := wait.NewWaiter(n, wait.OnChannel)
	q.lock.Lock()
	q.join(w)
	q.serveAndUnlock()
	if w.Sleep(done) {
		return true
	}

	q.lock.Lock()
	granted = !w.Listed()
	if !granted {
		q.leave(w)
	}
	q.serveAndUnlock()
	return granted
}

// join adds w at the back of the list. The caller holds the lock.
//
//go:norace
func (q *Quota) join(w *quotaWaiter) {
	q.waiters.PushBack(w)
	if q.next == nil && w.Value <= q.limit.Load() {
		q.setNext(w)
	}
}

// leave takes w out of the list. The caller holds the lock.
//
//go:norace
func (q *Quota) leave(w *quotaWaiter) {
	if q.next == w {
		q.setNext(q.waiters.After(w))
	}
	q.waiters.Remove(w)
}

//go:norace
func (q *Quota) setNext(w *quotaWaiter) {
	q.next = w
	if q.queued.Load() != (w != nil) {
		q.queued.Store(w != nil)
	}
}

// serveAndUnlock grants units to waiters, in order, until the next does not fit. The caller
// holds the lock. It is released for each wake-up, so no pinned section grows with the list.
func (q *Quota) serveAndUnlock() {
	for more := true; more; {
		w := q.grantToNext()
		more = w != nil && q.queued.Load()
		q.lock.Unlock()
		if w != nil {
			w.Wake()
		}
		if more {
			q.lock.Lock()
		}
	}
}

// grantToNext returns the waiter that it has given units to, or nil. The caller holds the
// lock, which findNext may release and take again.
//
//go:norace
func (q *Quota) grantToNext() *quotaWaiter {
	w := q.findNext()
	if w == nil {
		return nil
	}
	if q.cacheSpace.Load() > 0 {
		q.gather()
	}
	if !q.takeFromPool(w.Value, holdingLock) {
		return nil
	}
	q.leave(w)
	return w
}

// findNext moves next past the requests that are above the limit, and returns it. The caller
// holds the lock, which findNext releases now and then if there are many.
//
//go:norace
func (q *Quota) findNext() *quotaWaiter {
	const stepsPerHold = 256
	for steps := 1; q.next != nil && q.next.Value > q.limit.Load(); steps++ {
		q.setNext(q.waiters.After(q.next))
		if steps%stepsPerHold == 0 {
			q.unlockAfterScan()
			q.lock.Lock()
		}
	}
	return q.next
}
