package index

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/pad"
)

const (
	shardBits  = 4
	mostShards = 1 << shardBits
)

// The top bits of a hash choose the shard, and the low ones the slot.
func shardOf(hash uint64) uint64 { return hash >> (64 - shardBits) }

// A shardSet is the writers' side of a store. A store starts with one shard, and so is small. That
// is split into mostShards, for good, once it has many keys or its writers keep meeting.
type shardSet[K comparable, V any] struct {
	all  []*shard[K, V]
	keys *atomic.Int64 // changes only while some shard's version is odd
}

const (
	keysBeforeSplit  = 64
	waitsBeforeSplit = 64
)

// A shard is a table, and what its writers need.
type shard[K comparable, V any] struct {
	mu      sync.Mutex
	version atomic.Uint64 // odd while a key is coming or going, and after a split

	// These are written under mu.
	table      atomic.Pointer[table[K, V]]
	tombstone  *Entry[K, V] // nil until the first removal
	live, used int          // slots with an entry; and with an entry or the tombstone
	waits      int          // how often a writer has found mu held
}

func newSingleShard[K comparable, V any]() *shardSet[K, V] {
	parts := new(struct {
		set   shardSet[K, V]
		all   [1]*shard[K, V]
		keys  atomic.Int64
		shard shard[K, V]
	})
	parts.all[0] = &parts.shard
	parts.set = shardSet[K, V]{parts.all[:], &parts.keys}
	return &parts.set
}

func newPaddedShards[K comparable, V any]() *shardSet[K, V] {
	parts := new(struct {
		set    shardSet[K, V]
		all    [mostShards]*shard[K, V]
		_      pad.Line
		keys   atomic.Int64
		shards [mostShards]struct {
			_ pad.Line
			shard[K, V]
		}
	})
	for i := range parts.all {
		parts.all[i] = &parts.shards[i].shard
	}
	parts.set = shardSet[K, V]{parts.all[:], &parts.keys}
	return &parts.set
}

func (set *shardSet[K, V]) of(hash uint64) *shard[K, V] {
	return set.all[shardOf(hash)&uint64(len(set.all)-1)]
}

// lock locks the shard for a hash, and returns it with its set. It first splits a single shard that
// has been outgrown.
func (ix *store[K, V]) lock(hash uint64) (*shardSet[K, V], *shard[K, V]) {
	for {
		set := ix.shards.Load()
		s := set.of(hash)
		locked := s.mu.TryLock()
		if !locked {
			s.mu.Lock()
			s.waits++
		}
		isCurrent := ix.shards.Load() == set
		isOutgrown := len(set.all) == 1 && (s.live > keysBeforeSplit || s.waits > waitsBeforeSplit)
		if isCurrent && !isOutgrown {
			return set, s
		}
		if isCurrent {
			ix.split(s)
		}
		s.mu.Unlock()
	}
}

// split replaces the single shard, whose lock the caller holds. Until the last step, writers wait
// for that lock, and readers find the same entries in the old table and in the new ones.
func (ix *store[K, V]) split(single *shard[K, V]) {
	set := newPaddedShards[K, V]()
	set.keys.Store(int64(single.live))
	for e := range single.table.Load().entries() {
		set.of(e.hash).live++
	}
	for _, s := range set.all {
		s.version.Store(single.version.Load()) // or All would skip the entries as too new
		s.table.Store(s.emptyTable())
		s.used = s.live
	}
	for e := range single.table.Load().entries() {
		set.of(e.hash).table.Load().place(e, nil)
	}
	for i, s := range set.all {
		ix.tables[i].Store(s.table.Load())
	}
	single.version.Add(1) // odd for good, so that no Insert refuses a key by the old set's count
	ix.shards.Store(set)
}

// emptyTable returns one with room for half as many entries again as s has, so that many changes
// pass before the next rebuild.
func (s *shard[K, V]) emptyTable() *table[K, V] {
	t := make(table[K, V], 1<<bits.Len(uint(slotsFor(s.live+s.live/2+1))))
	return &t
}

// rebuild replaces a shard's table with one that has no tombstones. The caller holds its lock.
func (ix *store[K, V]) rebuild(set *shardSet[K, V], s *shard[K, V]) {
	fresh := s.emptyTable()
	for e := range s.table.Load().entries() {
		fresh.place(e, nil)
	}
	s.used = s.live
	ix.publish(set, s, fresh)
}

// publish gives a shard a table, and shows that to readers.
func (ix *store[K, V]) publish(set *shardSet[K, V], s *shard[K, V], t *table[K, V]) {
	s.table.Store(t)
	for i := range ix.tables {
		if set.all[i%len(set.all)] == s {
			ix.tables[i].Store(t)
		}
	}
}

// countKey counts one more key, unless maxKeys is positive and reached.
func (set *shardSet[K, V]) countKey(maxKeys int64) bool {
	for {
		keys := set.keys.Load()
		if maxKeys > 0 && keys >= maxKeys {
			return false
		}
		if set.keys.CompareAndSwap(keys, keys+1) {
			return true
		}
	}
}
