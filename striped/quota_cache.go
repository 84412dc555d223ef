package striped

import (
	"math"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
)

// A unitCache is one P's share of a Quota's free units. Its word has the cache's
// size in the upper half, and its units, which never exceed that, in the lower.
//
// A cache of size zero is closed, as a new one is. Anyone may take and put, but
// only the holder of the quota's lock changes the size.
type unitCache struct{ word atomic.Uint64 }

const maxCacheSize = math.MaxUint32

func unpackCache(word uint64) (size, units int64) {
	return int64(word >> 32), int64(uint32(word))
}

func (c *unitCache) take(n int64) bool {
	old := c.word.Load()
	size, units := unpackCache(old)
	return size > 0 && n <= units && c.word.CompareAndSwap(old, old-uint64(n))
}

func (c *unitCache) put(n int64) bool {
	old := c.word.Load()
	size, units := unpackCache(old)
	return size > 0 && n <= size-units && c.word.CompareAndSwap(old, old+uint64(n))
}

// A miss is the kind of call that a cache could not serve.
type miss int

const (
	missedGrant miss = iota
	missedRelease
)

// unitsAfter returns how many units a cache of the given size should start with, after
// the pool has served a call for n units.
//
// After a grant, the cache leaves room for the release that will follow. It is otherwise
// filled, because TryAcquire can refuse without closing the caches only if a request would
// not fit even were they full. The exception is a cache that was too full for a release:
// its P gives back more than it takes, so it starts nearly empty.
func (c *unitCache) unitsAfter(kind miss, n, size int64) int64 {
	switch {
	case kind == missedGrant:
		return size - n
	case c.word.Load() == 0:
		return size
	default:
		return n
	}
}

// restCalls is how many calls the pool serves alone once the caches have been closed, or
// found not worth opening. Closing visits every cache. Without this rest, a workload in
// which every other request closes them would pay for that each time.
const restCalls = 1024

// countMiss counts a call for n units that the pool has served, and reports whether it should go on
// to openCache. Most of a cold quota's calls need only be counted toward its heat. That count is not
// on the pool's cache line, so a quota that is too full for caches does not keep it.
func (q *Quota) countMiss(n int64) (goesOn bool) {
	if !q.rest.tick() {
		return false
	}
	return q.caches.Tallest() != nil || q.pool.Load()>>2 < max(n, 1) || q.caches.CountWrite()
}

// openCache gives the caller's P a fresh cache, if one would serve two calls for
// n units. Half the pool stays for the requests that no cache serves.
func (q *Quota) openCache(n int64, kind miss) {
	column := q.caches.Tallest()
	size := min(maxCacheSize, q.pool.Load()/int64(2*max(1, column.Rows())))
	if size/2 < max(n, 1) {
		q.rest.start(restCalls)
		return
	}
	cache := column.Find(atomiccounter.ProcID())
	if cache == nil {
		q.caches.GrowIfHot(0)
		return
	}
	units := cache.unitsAfter(kind, n, size)

	q.lock.Lock()
	defer q.unlockAfterScan()
	if q.queued.Load() { // every Release must reach the pool
		q.rest.start(restCalls)
		return
	}
	q.beginMove()
	defer q.endMove()
	q.closeCache(cache)
	if q.overReleased.Load() {
		q.closeCaches() // so that the next call comes to the pool, and panics
		return
	}
	if q.takeFromPool(units, holdingLock) {
		q.cacheSpace.Add(size)
		cache.word.Store(uint64(size)<<32 | uint64(units))
	}
}

// closeCaches moves every cached unit to the pool. A closed cache accepts no release,
// so when this returns the pool has every free unit. The caller has called beginMove.
func (q *Quota) closeCaches() {
	if q.cacheSpace.Load() > 0 {
		for cache := range q.caches.All() {
			q.closeCache(cache)
		}
		q.rest.start(restCalls)
	}
	q.trimPool()
}

// trimPool discards what the pool holds beyond the limit. An over-release that
// raced a lower SetLimit can leave that, having been checked against the old one.
func (q *Quota) trimPool() {
	for {
		pool := q.pool.Load()
		limit := q.limit.Load()
		if pool <= limit {
			return
		}
		q.overReleased.Store(true)
		q.pool.CompareAndSwap(pool, limit)
	}
}

// closeCache moves a cache's units to the pool, and discards any that were never
// acquired. The caller has called beginMove.
func (q *Quota) closeCache(cache *unitCache) {
	if cache.word.Load() == 0 {
		return
	}
	size, units := unpackCache(cache.word.Swap(0))
	for !q.putInPool(units) { // each try offers fewer units, and zero always fits
		q.overReleased.Store(true)
		units = min(units, q.outsidePool())
	}
	q.cacheSpace.Add(-size)
}

// A countdown counts calls roughly: racing callers can overwrite each other's
// steps. That does no harm, and saves a locked instruction.
type countdown struct{ left int32 }

//go:norace
func (c *countdown) start(calls int32) { c.left = calls }

// tick counts a call, and reports whether the countdown had ended.
//
//go:norace
func (c *countdown) tick() bool {
	if c.left <= 0 {
		return true
	}
	c.left--
	return false
}
