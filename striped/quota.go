package striped

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// A Quota grants units up to a limit. It never grants past the limit. It refuses units that are
// free only if an earlier Acquire is waiting for them. Make one with [NewQuota].
//
// A Release or SetLimit happens before any grant that could not have been made without
// it, and before any read that includes it. Grants and refusals order nothing else.
//
// A busy Quota with room to spare lets each P grant from a cache of its own.
// Nearly full, it works on one shared word, and is no faster than one.
type Quota struct {
	// The limit is the units in use, plus the pool, plus the units in every cache.
	caches cell.Set[unitCache]
	made   bool

	// These are written under lock.
	limit        atomic.Int64
	cacheSpace   atomic.Int64  // the sum of the caches' sizes: the most that they can hold
	version      atomic.Uint64 // odd while the lock's holder is moving units
	overReleased atomic.Bool   // a surplus was discarded, and no call has yet panicked for it
	queued       atomic.Bool   // next is not nil
	waiters      wait.List[int64]
	next         *quotaWaiter // every waiter ahead of this one wants more than the limit

	_    pad.Line
	pool atomic.Int64 // negative while use exceeds a lowered limit
	rest countdown    // the calls that the pool must serve before a cache may open
	lock wait.Lock    // held to open or close a cache, or to change the limit or the waiters
	_    pad.Line
}

const overRelease = "striped: Quota: released more than was acquired"

// NewQuota returns a quota with nothing in use. It panics if limit is negative.
func NewQuota(limit int64) *Quota {
	checkAmount("limit", limit)
	q := &Quota{made: true}
	rt.HideOrder()
	defer rt.ShowOrder()
	q.limit.Store(limit)
	q.pool.Store(limit)
	return q
}

// TryAcquire takes n units if that many are free, and reports whether it did.
// It refuses while an Acquire waits for an amount that is within the limit.
// It panics if n is negative.
func (q *Quota) TryAcquire(n int64) (granted bool) {
	if rt.Race {
		rt.HideOrder()
		defer q.showOrderIf(&granted)
	}
	checkAmount("amount", n)
	if space := q.cacheSpace.Load(); space > 0 && n <= space {
		cache := q.caches.Tallest().Find(atomiccounter.ProcID())
		if cache != nil && cache.take(n) {
			return true
		}
	}
	q.check()
	q.reportOverRelease()

	version := q.version.Load()
	if q.takeFromPool(n, behindWaiters) {
		goesOn := q.countMiss(n)
		if goesOn {
			q.openCache(n, missedGrant)
		}
		return true
	}
	// If n would not fit even were every cache full, there is no need to look in them.
	tooLarge := n-q.cacheSpace.Load() > q.pool.Load()
	if tooLarge && version%2 == 0 && q.version.Load() == version {
		return false
	}
	return q.acquireLocked(n)
}

func (q *Quota) acquireLocked(n int64) bool {
	q.lock.Lock()
	defer q.unlockAfterScan()
	if q.findNext() != nil || n > q.limit.Load() {
		return false
	}
	q.gather()
	return q.takeFromPool(n, holdingLock)
}

// showOrderIf ends a call that the race detector saw nothing of. If the call has learned
// of earlier releases, the detector now sees them before it.
func (q *Quota) showOrderIf(learned *bool) {
	rt.ShowOrder()
	if *learned {
		rt.Acquire(q)
	}
}

// Release gives n units back. It panics if n is negative.
//
// Releasing more than was acquired panics too, and gives nothing back. If a cache
// hides the mistake, the surplus can be acquired until it is found: at the latest
// by the next Used or SetLimit, if releases then still exceed acquisitions. It is
// then discarded, and the next TryAcquire, Release or SetLimit panics, once. That
// TryAcquire takes nothing; that Release or SetLimit takes effect first.
func (q *Quota) Release(n int64) {
	if rt.Race {
		rt.Release(q)
		rt.HideOrder()
		defer rt.ShowOrder()
	}
	checkAmount("amount", n)
	if q.cacheSpace.Load() > 0 {
		cache := q.caches.Tallest().Find(atomiccounter.ProcID())
		if cache != nil && cache.put(n) {
			return
		}
	}
	q.check()
	released := q.putInPool(n) || q.releaseLocked(n)
	if q.queued.Load() {
		q.lock.Lock()
		q.serveAndUnlock()
	}
	q.reportOverRelease()
	if !released {
		panic(overRelease)
	}
	goesOn := q.countMiss(n)
	if goesOn {
		q.openCache(n, missedRelease)
	}
}

// releaseLocked retries a Release that the pool refused. A SetLimit under way may have
// changed the pool and not yet the limit, which makes a valid release look too large.
func (q *Quota) releaseLocked(n int64) bool {
	q.lock.Lock()
	defer q.lock.Unlock()
	return q.putInPool(n)
}

// Used returns the number of units in use at one moment during the call.
func (q *Quota) Used() int64 {
	used, _ := q.Read()
	return used
}

// Read returns the units in use and the limit, as they stood together at one
// moment during the call.
func (q *Quota) Read() (used, limit int64) {
	q.check()
	rt.HideOrder()
	q.lock.Lock()
	q.gather()
	used = q.outsidePool()
	limit = q.limit.Load()
	q.unlockAfterScan()
	rt.ShowOrder()
	rt.Acquire(q)
	return used, limit
}

// Limit returns the limit.
func (q *Quota) Limit() int64 {
	q.check()
	rt.HideOrder()
	q.lock.Lock() // SetLimit changes the pool first
	limit := q.limit.Load()
	q.lock.Unlock()
	rt.ShowOrder()
	rt.Acquire(q)
	return limit
}

// SetLimit changes the limit. Lowering it revokes nothing: while more than the limit is in
// use, TryAcquire refuses. Raising it serves the waiters that now fit. SetLimit panics if limit is
// negative.
func (q *Quota) SetLimit(limit int64) {
	if rt.Race {
		rt.Release(q)
		rt.HideOrder()
		defer rt.ShowOrder()
	}
	q.check()
	checkAmount("limit", limit)
	q.lock.Lock()
	q.beginMove()
	q.closeCaches()
	// Any request may now be within the limit. This comes first, so that no TryAcquire
	// sees the new units and not the waiter.
	q.setNext(q.waiters.First())
	q.pool.Add(limit - q.limit.Load())
	q.limit.Store(limit)
	q.endMove()
	q.serveAndUnlock()
	rt.RenewPreemption()
	q.reportOverRelease()
}

// A precedence says whether a caller may take units that a waiter is owed.
type precedence bool

const (
	behindWaiters precedence = true
	holdingLock   precedence = false // the caller has looked at the waiters itself
)

// takeFromPool takes n units, if the pool has them. It loads queued after the pool, since
// units that a waiter is owed reach the pool after queued is set.
func (q *Quota) takeFromPool(n int64, place precedence) bool {
	for {
		pool := q.pool.Load()
		if pool < n || place == behindWaiters && q.queued.Load() {
			return false
		}
		if q.pool.CompareAndSwap(pool, pool-n) {
			return true
		}
	}
}

// putInPool puts n units back, unless the pool would then exceed the limit.
func (q *Quota) putInPool(n int64) bool {
	for {
		pool := q.pool.Load()
		if n > max(0, q.limit.Load()-pool) {
			return false
		}
		if q.pool.CompareAndSwap(pool, pool+n) {
			return true
		}
	}
}

// outsidePool returns the units that are in use or cached. The caller holds the lock.
func (q *Quota) outsidePool() int64 { return max(0, q.limit.Load()-q.pool.Load()) }

// beginMove tells TryAcquire not to trust what it reads, until endMove. The caller holds the lock.
func (q *Quota) beginMove() { q.version.Add(1) }

func (q *Quota) endMove() { q.version.Add(1) }

// gather moves every free unit to the pool. The caller holds the lock.
func (q *Quota) gather() {
	q.beginMove()
	q.closeCaches()
	q.endMove()
}

// unlockAfterScan is for a holder that may have visited every cache, which can take long.
func (q *Quota) unlockAfterScan() {
	q.lock.Unlock()
	rt.RenewPreemption()
}

func (q *Quota) reportOverRelease() {
	if q.overReleased.Load() && q.overReleased.Swap(false) {
		panic(overRelease)
	}
}

func (q *Quota) check() {
	if !q.made {
		panic("striped: a Quota must be made by NewQuota")
	}
}

func checkAmount(what string, n int64) {
	if n < 0 {
		panic("striped: Quota: negative " + what)
	}
}
