// Package index finds values by key without a lock, for every keyed type.
package index

import (
	"iter"
	"math"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/pad"
)

const shardBits = 4

// A store is the content of an [Index]: a set of hash tables with linear
// probing, which readers search without a lock. An entry never moves within a
// table, and a table is replaced whole to grow or shrink. So a reader of an old
// table may find an entry that was removed after it began.
type store[K comparable, V any] struct {
	plan      Plan
	planned   bool                                        // the plan covers the whole key
	tables    [1 << shardBits]atomic.Pointer[table[K, V]] // each written under its shard's lock
	tombstone *Entry[K, V]                                // fills a slot that probes must pass; no key has its hash

	_      pad.Line
	keys   atomic.Int64 // changes only while some shard's version is odd
	shards [1 << shardBits]shard
}

// An Entry is a key and its value, from its insertion to its removal.
type Entry[K comparable, V any] struct {
	hash     uint64
	Key      K
	Value    V
	inserted atomic.Uint64 // its shard's version then, or removed
}

const removed = math.MaxUint64

// Hash returns the hash that e was inserted under.
func (e *Entry[K, V]) Hash() uint64 { return e.hash }

// Removed reports whether e has been removed.
func (e *Entry[K, V]) Removed() bool { return e.inserted.Load() == removed }

// A shard is the writers' side of a table.
type shard struct {
	_          pad.Line
	mu         sync.Mutex
	version    atomic.Uint64 // odd while a key is coming or going
	live, used int           // slots with an entry; and with an entry or the tombstone
}

// The top bits of a hash choose the shard, and the low ones the slot.
func shardOf(hash uint64) uint64 { return hash >> (64 - shardBits) }

// An Index maps keys to entries, each with a V in it. The zero Index is empty.
type Index[K comparable, V any] struct {
	store atomic.Pointer[store[K, V]] // nil until the first insertion
}

func (l *Index[K, V]) create() *store[K, V] {
	ix := &store[K, V]{tombstone: new(Entry[K, V])}
	ix.plan, ix.planned = planFor(reflect.TypeFor[K]())
	empty := make(table[K, V], 1) // too small for any entry, so never written
	for i := range ix.tables {
		ix.tables[i].Store(&empty)
	}
	l.store.CompareAndSwap(nil, ix)
	return l.store.Load()
}

// Len returns the number of keys.
func (l *Index[K, V]) Len() int {
	ix := l.store.Load()
	if ix == nil {
		return 0
	}
	return int(ix.keys.Load())
}

// Version returns a number that has changed if a key may have come or gone. While one is doing
// so, it differs from what it will be afterwards.
func (l *Index[K, V]) Version() (version uint64) {
	if ix := l.store.Load(); ix != nil {
		for i := range ix.shards {
			version += ix.shards[i].version.Load()
		}
	}
	return version
}

// Find returns key's entry, or nil. It also returns key's hash, unless the index has
// never had a key.
//
// It is every keyed write's fast path, so the probing is spelled out here.
func (l *Index[K, V]) Find(key K) (*Entry[K, V], uint64) {
	ix := l.store.Load()
	if ix == nil {
		return nil, 0
	}
	var hash uint64
	if ix.planned {
		hash = spread(ix.plan.sum(unsafe.Pointer(&key)))
	} else {
		hash = hashAny(ix.plan.seed, key)
	}
	t := *ix.tables[shardOf(hash)].Load()
	for i := hash; ; i++ {
		e := t[i&uint64(len(t)-1)].Load()
		if e == nil || e.hash == hash && e.Key == key {
			return e, hash
		}
	}
}

// find returns key's slot and entry, or a nil entry.
func (ix *store[K, V]) find(hash uint64, key K) (*atomic.Pointer[Entry[K, V]], *Entry[K, V]) {
	t := *ix.tables[shardOf(hash)].Load()
	for i := hash; ; i++ {
		slot := &t[i&uint64(len(t)-1)]
		if e := slot.Load(); e == nil || e.hash == hash && e.Key == key {
			return slot, e
		}
	}
}

// Insert returns key's entry, which it makes if need be. It returns nil if the key
// is unequal to itself, or if it is absent while maxKeys is positive and reached.
//
// A new entry comes from create, if that is not nil. It runs with no lock held, and
// may set the Value.
func (l *Index[K, V]) Insert(key K, maxKeys int64, create func() *Entry[K, V]) *Entry[K, V] {
	ix := l.store.Load()
	if ix == nil {
		ix = l.create()
	}
	_, hash := l.Find(key)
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

	var fresh *Entry[K, V]
	if create == nil {
		fresh = new(Entry[K, V])
	} else {
		fresh = create()
	}
	fresh.hash = hash
	fresh.Key = ownCopy(key)
	return ix.insert(fresh, maxKeys)
}

// insert returns fresh, or the entry that got in before it, or nil if there is no room.
func (ix *store[K, V]) insert(fresh *Entry[K, V], maxKeys int64) *Entry[K, V] {
	s := &ix.shards[shardOf(fresh.hash)]
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, e := ix.find(fresh.hash, fresh.Key); e != nil {
		return e
	}
	if maxKeys > 0 && ix.keys.Load() >= maxKeys {
		return nil // before the version changes, which would send other refusals here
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
func (ix *store[K, V]) countKey(maxKeys int64) bool {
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

// Remove unlinks key's entry and returns it, or nil.
func (l *Index[K, V]) Remove(key K) *Entry[K, V] {
	_, hash := l.Find(key)
	if hash == 0 {
		return nil
	}
	return l.RemoveHashed(hash, key)
}

// RemoveHashed is Remove for a key whose hash is known.
func (l *Index[K, V]) RemoveHashed(hash uint64, key K) *Entry[K, V] {
	ix := l.store.Load()
	if ix == nil {
		return nil
	}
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
func (ix *store[K, V]) rebuild(s *shard, current *atomic.Pointer[table[K, V]]) {
	fresh := make(table[K, V], 1<<bits.Len(uint(slotsFor(s.live+s.live/2+1))))
	for e := range current.Load().entries(ix.tombstone) {
		fresh.place(e, nil)
	}
	current.Store(&fresh)
	s.used = s.live
}

// All yields the entries, and holds no lock. It skips those that were inserted after
// it reached their shard. Otherwise it could yield twice a key that is deleted and added
// again meanwhile.
func (l *Index[K, V]) All() iter.Seq[*Entry[K, V]] {
	return func(yield func(*Entry[K, V]) bool) {
		ix := l.store.Load()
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
