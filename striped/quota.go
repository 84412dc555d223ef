package striped

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// A Quota grants units up to a limit, and does not wait for them. It never
// grants past the limit, and never refuses units that are free. A Release
// happens before any TryAcquire that could not have succeeded without it. Make
// one with [NewQuota].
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

	_    pad.Line
	pool atomic.Int64 // negative while use exceeds a lowered limit
	rest countdown    // the calls that the pool must serve before a cache may open
	lock wait.Lock    // held to open or close a cache, or to change the limit
	_    pad.Line
}

const overRelease = "striped: Quota: released more than was acquired"

// NewQuota returns a quota with nothing in use. It panics if limit is negative.
func NewQuota(limit int64) *Quota {
	checkAmount("limit", limit)
	q := &Quota{made: true}
	q.limit.Store(limit)
	q.pool.Store(limit)
	return q
}

// TryAcquire takes n units if that many are free, and reports whether it did.
// It panics if n is negative.
func (q *Quota) TryAcquire(n int64) bool {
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
	if q.takeFromPool(n) {
		if q.rest.tick() {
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
	q.beginMove()
	defer q.endMove()
	q.closeCaches()
	return q.takeFromPool(n)
}

// Release gives n units back. It panics if n is negative.
//
// Releasing more than was acquired panics too, and gives nothing back. If a cache
// hides the mistake, the surplus can be acquired until it is found: at the latest
// by the next Used or SetLimit, if releases then still exceed acquisitions. It is
// then discarded, and the next TryAcquire, Release or SetLimit panics, once. That
// TryAcquire takes nothing; that Release or SetLimit takes effect first.
func (q *Quota) Release(n int64) {
	checkAmount("amount", n)
	if q.cacheSpace.Load() > 0 {
		cache := q.caches.Tallest().Find(atomiccounter.ProcID())
		if cache != nil && cache.put(n) {
			return
		}
	}
	q.check()
	released := q.putInPool(n) || q.releaseLocked(n)
	q.reportOverRelease()
	if !released {
		panic(overRelease)
	}
	if q.rest.tick() {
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
	q.beginMove()
	defer q.endMove()
	q.closeCaches()
	return q.outsidePool(), q.limit.Load()
}

// Limit returns the limit.
func (q *Quota) Limit() int64 {
	q.check()
	q.lock.Lock() // SetLimit changes the pool first
	defer q.lock.Unlock()
	return q.limit.Load()
}

// SetLimit changes the limit. Units in use stay so: below them, TryAcquire
// refuses until enough are released. SetLimit panics if limit is negative.
func (q *Quota) SetLimit(limit int64) {
	q.check()
	checkAmount("limit", limit)
	q.beginMove()
	q.closeCaches()
	q.pool.Add(limit - q.limit.Load())
	q.limit.Store(limit)
	q.endMove()
	q.reportOverRelease()
}

// takeFromPool takes n units, if the pool has them.
func (q *Quota) takeFromPool(n int64) bool {
	for {
		pool := q.pool.Load()
		if pool < n {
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

// beginMove takes the lock, and tells TryAcquire not to trust what it reads.
func (q *Quota) beginMove() {
	q.lock.Lock()
	q.version.Add(1)
}

func (q *Quota) endMove() {
	q.version.Add(1)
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
