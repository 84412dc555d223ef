package striped

import (
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// A Quota grants units up to a limit, and does not wait for them. It never
// grants past the limit, and never refuses units that are free. A Release
// happens before any TryAcquire that could not have succeeded without it. Make
// one with [NewQuota].
//
// With room to spare, each P grants from a cache of its own. Nearly full, a
// Quota works on one shared word, and is no faster than one.
type Quota struct {
	// At all times, limit = units in use + pool + the units in every cache.
	caches cell.Set[unitCache]
	limit  atomic.Int64 // written under mu
	made   bool

	_     cpu.CacheLinePad
	pool  atomic.Int64  // negative while use exceeds a lowered limit
	epoch atomic.Uint64 // even only while every cache is closed; written under mu
	mu    sync.Mutex    // held to open or close caches
	_     cpu.CacheLinePad
}

// A unitCache is zero when closed, and otherwise one more than its units. Only
// the holder of Quota.mu opens or closes it. A new column is closed.
type unitCache = atomic.Uint64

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
	if p, column := atomiccounter.ProcID(), q.caches.Tallest(); column.Has(p) {
		cache := column.Cell(p)
		if old := cache.Load(); old > uint64(n) && cache.CompareAndSwap(old, old-uint64(n)) {
			return true
		}
	}
	return q.acquireShared(n)
}

// Release gives n units back. It panics if n is negative.
//
// Releasing more than was acquired panics too, but a cache may hide it for a
// time: at the latest, the next Used or SetLimit panics, provided that releases
// then still exceed acquisitions. Until then the surplus can be acquired. A
// Release that panics gives nothing back; any other call discards the surplus.
func (q *Quota) Release(n int64) {
	checkAmount("amount", n)
	if p, column := atomiccounter.ProcID(), q.caches.Tallest(); column.Has(p) {
		cache := column.Cell(p)
		old := cache.Load()
		if old != 0 && n <= q.limit.Load()-int64(old-1) && cache.CompareAndSwap(old, old+uint64(n)) {
			return
		}
	}
	q.releaseShared(n)
}

// Used returns the number of units in use at one moment during the call.
func (q *Quota) Used() int64 {
	q.check()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closeCaches()
	return int64(q.lent())
}

// Limit returns the limit.
func (q *Quota) Limit() int64 {
	q.check()
	q.mu.Lock() // SetLimit changes the pool first
	defer q.mu.Unlock()
	return q.limit.Load()
}

// SetLimit changes the limit. Units in use stay so: below them, TryAcquire
// refuses until enough are released. SetLimit panics if limit is negative.
func (q *Quota) SetLimit(limit int64) {
	q.check()
	checkAmount("limit", limit)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closeCaches()
	q.pool.Add(limit - q.limit.Load())
	q.limit.Store(limit)
}

func (q *Quota) acquireShared(n int64) bool {
	q.check()
	epoch := q.epoch.Load()
	if q.take(n) {
		q.fillCache(n)
		return true
	}
	if epoch%2 == 0 && q.epoch.Load() == epoch {
		return false // the pool held every free unit when take looked
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closeCaches()
	return q.take(n)
}

func (q *Quota) releaseShared(n int64) {
	q.check()
	if q.put(uint64(n)) {
		q.fillCache(n)
		return
	}
	q.mu.Lock() // put may have met a SetLimit halfway
	defer q.mu.Unlock()
	if !q.put(uint64(n)) {
		panic(overRelease)
	}
}

// take takes n units from the pool, if it has them.
func (q *Quota) take(n int64) bool {
	for {
		if pool := q.pool.Load(); pool < n {
			return false
		} else if q.pool.CompareAndSwap(pool, pool-n) {
			return true
		}
	}
}

// put puts n units in the pool, unless it would then exceed the limit.
func (q *Quota) put(n uint64) bool {
	for {
		if pool := q.pool.Load(); n > uint64(max(0, q.limit.Load()-pool)) {
			return false
		} else if q.pool.CompareAndSwap(pool, pool+int64(n)) {
			return true
		}
	}
}

// lent returns the number of units outside the pool. The caller holds mu.
func (q *Quota) lent() uint64 { return uint64(max(0, q.limit.Load()-q.pool.Load())) }

// fillCache gives the caller's cache a share of the pool, if the share would
// serve calls for n units. Half the pool stays for those that no cache serves.
func (q *Quota) fillCache(n int64) {
	if q.pool.Load()/4 < max(n, 1) {
		return
	}
	p, column := atomiccounter.ProcID(), q.caches.Tallest()
	if !column.Has(p) {
		column = q.caches.Reach(p, 1)
	}
	share := q.pool.Load() / int64(2*column.Rows())
	if share < max(n, 1) || !q.mu.TryLock() {
		return
	}
	defer q.mu.Unlock()
	q.epoch.Or(1)
	if q.take(share) {
		cache := column.Cell(p)
		cache.CompareAndSwap(0, 1)
		cache.Add(uint64(share))
	}
}

// closeCaches moves every cached unit to the pool. A closed cache takes no
// release, so none can hide behind the sweep. The caller holds mu.
func (q *Quota) closeCaches() {
	surplus := false
	if q.epoch.Load()%2 != 0 {
		for cache := range q.caches.All() {
			for units := max(cache.Swap(0), 1) - 1; units > 0 && !q.put(units); {
				surplus, units = true, min(units, q.lent())
			}
		}
		q.epoch.Add(1)
	}
	// A release that raced a lower SetLimit was checked against the old limit.
	for pool := q.pool.Load(); pool > q.limit.Load(); pool = q.pool.Load() {
		surplus = true
		q.pool.CompareAndSwap(pool, q.limit.Load())
	}
	if surplus {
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
