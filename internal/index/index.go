// Package index finds values by key without a lock, for every keyed type.
package index

import (
	"iter"
	"math"
	"math/rand/v2"
	"reflect"
	"sync/atomic"
	"unsafe"
)

// A store is the content of an [Index]: a set of hash tables with linear
// probing, which readers search without a lock. An entry never moves within a
// table, and a table is replaced whole to grow or shrink. So a reader of an old
// table may find an entry that was removed after it began.
type store[K comparable, V any] struct {
	plan    Plan
	planned bool // the plan covers the whole key

	// tables has each shard's table, for readers. While there is one shard, all are the same.
	tables [mostShards]atomic.Pointer[table[K, V]]
	shards atomic.Pointer[shardSet[K, V]]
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

// An Index maps keys to entries, each with a V in it. The zero Index is empty.
type Index[K comparable, V any] struct {
	store atomic.Pointer[store[K, V]] // nil until the first insertion
}

func (l *Index[K, V]) create() *store[K, V] {
	ix := new(store[K, V])
	ix.plan, ix.planned = planFor(reflect.TypeFor[K]())
	set := newSingleShard[K, V]()
	ix.publish(set, set.all[0], set.all[0].emptyTable())
	ix.shards.Store(set)
	l.store.CompareAndSwap(nil, ix)
	return l.store.Load()
}

// Len returns the number of keys.
func (l *Index[K, V]) Len() int {
	ix := l.store.Load()
	if ix == nil {
		return 0
	}
	return int(ix.shards.Load().keys.Load())
}

// Version returns a number that has changed if a key may have come or gone. While one is doing
// so, it differs from what it will be afterwards.
func (l *Index[K, V]) Version() (version uint64) {
	if ix := l.store.Load(); ix != nil {
		for _, s := range ix.shards.Load().all {
			version += s.version.Load()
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
	set := ix.shards.Load()
	s := set.of(hash)
	version := s.version.Load()
	full := maxKeys > 0 && set.keys.Load() >= maxKeys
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
	set, s := ix.lock(fresh.hash)
	defer s.mu.Unlock()
	if _, e := ix.find(fresh.hash, fresh.Key); e != nil {
		return e
	}
	if maxKeys > 0 && set.keys.Load() >= maxKeys {
		return nil // before the version changes, which would send other refusals here
	}

	fresh.inserted.Store(s.version.Add(1))
	defer s.version.Add(1)
	counted := set.countKey(maxKeys)
	if !counted {
		return nil
	}
	if slotsFor(s.used+1) > len(*s.table.Load()) {
		ix.rebuild(set, s)
	}
	replaced := s.table.Load().place(fresh, s.tombstone)
	if replaced == nil {
		s.used++
	}
	s.live++
	return fresh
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
	set, s := ix.lock(hash)
	defer s.mu.Unlock()
	slot, e := ix.find(hash, key)
	if e == nil {
		return nil
	}
	if s.tombstone == nil {
		s.tombstone = new(Entry[K, V])
	}
	s.version.Add(1)
	slot.Store(s.tombstone)
	e.inserted.Store(removed)
	set.keys.Add(-1)
	s.version.Add(1)
	s.live--
	if 8*slotsFor(s.live+1) < len(*s.table.Load()) {
		ix.rebuild(set, s)
	}
	return e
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
		shards := ix.shards.Load().all
		first := rand.N(len(shards))
		for step := range shards {
			s := shards[(first+step)%len(shards)]
			version := s.version.Load()
			for e := range s.table.Load().entries() {
				if e.inserted.Load() <= version && !yield(e) {
					return
				}
			}
		}
	}
}
