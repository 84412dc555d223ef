package striped

import (
	"iter"
	"math"
	"math/bits"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/pad"
)

const shardBits = 4

// An index finds the entry for a key. It is a set of hash tables with linear
// probing, which readers search without a lock. An entry never moves within a
// table, and a table is replaced whole to grow or shrink. So a reader of an old
// table may find an entry that was removed after it began.
type index[K comparable, V any] struct {
	hasher    hasher[K]
	tables    [1 << shardBits]atomic.Pointer[table[K, V]] // each written under its shard's lock
	tombstone *entry[K, V]                                // fills a slot that probes must pass; no key has its hash

	_      pad.Line
	keys   atomic.Int64 // changes only while some shard's version is odd
	shards [1 << shardBits]shard
}

// An entry is a key and its value, from its insertion to its removal.
type entry[K comparable, V any] struct {
	hash     uint64
	key      K
	value    V
	inserted atomic.Uint64 // its shard's version then, or removed
}

const removed = math.MaxUint64

// A shard is the writers' side of a table.
type shard struct {
	_          pad.Line
	mu         sync.Mutex
	version    atomic.Uint64 // odd while a key is coming or going
	live, used int           // slots with an entry; and with an entry or the tombstone
}

// The top bits of a hash choose the shard, and the low ones the slot.
func shardOf(hash uint64) uint64 { return hash >> (64 - shardBits) }

// A lazyIndex is nil until the first insertion, so that zero values work.
type lazyIndex[K comparable, V any] struct {
	atomic.Pointer[index[K, V]]
}

func (l *lazyIndex[K, V]) create() *index[K, V] {
	ix := &index[K, V]{hasher: newHasher[K](), tombstone: new(entry[K, V])}
	empty := make(table[K, V], 1) // too small for any entry, so never written
	for i := range ix.tables {
		ix.tables[i].Store(&empty)
	}
	l.CompareAndSwap(nil, ix)
	return l.Load()
}

func (l *lazyIndex[K, V]) len() int {
	ix := l.Load()
	if ix == nil {
		return 0
	}
	return int(ix.keys.Load())
}

// lookUp returns key's entry, or nil.
func (l *lazyIndex[K, V]) lookUp(key K) *entry[K, V] {
	ix := l.Load()
	if ix == nil {
		return nil
	}
	_, e := ix.find(ix.hasher.hash(key), key)
	return e
}

// find returns key's slot and entry, or a nil entry.
func (ix *index[K, V]) find(hash uint64, key K) (*atomic.Pointer[entry[K, V]], *entry[K, V]) {
	t := *ix.tables[shardOf(hash)].Load()
	for i := hash; ; i++ {
		slot := &t[i&uint64(len(t)-1)]
		if e := slot.Load(); e == nil || e.hash == hash && e.key == key {
			return slot, e
		}
	}
}

// findOrInsert returns key's entry. It returns nil if the key is unequal to itself,
// or if it is absent while maxKeys is positive and reached. A new entry's value
// is zero, or what prepare makes of it, which runs with no lock held.
func (ix *index[K, V]) findOrInsert(hash uint64, key K, maxKeys int64, prepare func(*V)) *entry[K, V] {
	if key != key {
		return nil
	}
	// Refusals write nothing, so a flood of new keys contends on no lock.
	s := &ix.shards[shardOf(hash)]
	version := s.version.Load()
	full := maxKeys > 0 && ix.keys.Load() >= maxKeys
	_, e := ix.find(hash, key)
	unchanged := version%2 == 0 && s.version.Load() == version
	if e != nil || full && unchanged {
		return e
	}

	fresh := &entry[K, V]{hash: hash, key: ownCopy(key)}
	if prepare != nil {
		prepare(&fresh.value)
	}
	return ix.insert(fresh, maxKeys)
}

// insert returns fresh, or the entry that got in before it, or nil if there is no room.
func (ix *index[K, V]) insert(fresh *entry[K, V], maxKeys int64) *entry[K, V] {
	s := &ix.shards[shardOf(fresh.hash)]
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, e := ix.find(fresh.hash, fresh.key); e != nil {
		return e
	}

	fresh.inserted.Store(s.version.Add(1))
	defer s.version.Add(1)
	counted := ix.countKey(maxKeys)
	if !counted {
		return nil
	}
	current := &ix.tables[shardOf(fresh.hash)]
	if slotsFor(s.used+1) > len(*current.Load()) {
		ix.rebuild(s, current)
	}
	replaced := current.Load().place(fresh, ix.tombstone)
	if replaced == nil {
		s.used++
	}
	s.live++
	return fresh
}

// countKey counts one more key, unless maxKeys is positive and reached.
func (ix *index[K, V]) countKey(maxKeys int64) bool {
	for {
		keys := ix.keys.Load()
		if maxKeys > 0 && keys >= maxKeys {
			return false
		}
		if ix.keys.CompareAndSwap(keys, keys+1) {
			return true
		}
	}
}

// remove unlinks key's entry and returns it, or nil.
func (l *lazyIndex[K, V]) remove(key K) *entry[K, V] {
	ix := l.Load()
	if ix == nil {
		return nil
	}
	hash := ix.hasher.hash(key)
	s := &ix.shards[shardOf(hash)]
	s.mu.Lock()
	defer s.mu.Unlock()
	slot, e := ix.find(hash, key)
	if e == nil {
		return nil
	}
	s.version.Add(1)
	slot.Store(ix.tombstone)
	e.inserted.Store(removed)
	ix.keys.Add(-1)
	s.version.Add(1)
	s.live--
	if current := &ix.tables[shardOf(hash)]; 8*slotsFor(s.live+1) < len(*current.Load()) {
		ix.rebuild(s, current)
	}
	return e
}

// rebuild replaces a table with one that has no tombstones and room for half
// as many entries again, so that many changes pass before the next rebuild.
func (ix *index[K, V]) rebuild(s *shard, current *atomic.Pointer[table[K, V]]) {
	fresh := make(table[K, V], 1<<bits.Len(uint(slotsFor(s.live+s.live/2+1))))
	for e := range current.Load().entries(ix.tombstone) {
		fresh.place(e, nil)
	}
	current.Store(&fresh)
	s.used = s.live
}

// all yields the entries, and holds no lock. It passes over those that were
// inserted after it reached their shard, or a key that is deleted and added again
// could be met twice.
func (l *lazyIndex[K, V]) all() iter.Seq[*entry[K, V]] {
	return func(yield func(*entry[K, V]) bool) {
		ix := l.Load()
		if ix == nil {
			return
		}
		first := rand.N(len(ix.shards))
		for step := range ix.shards {
			i := (first + step) % len(ix.shards)
			version := ix.shards[i].version.Load()
			for e := range ix.tables[i].Load().entries(ix.tombstone) {
				if e.inserted.Load() <= version && !yield(e) {
					return
				}
			}
		}
	}
}
