package striped

import (
	"iter"
	"math/bits"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/pad"
)

const shardBits = 4

// An index finds a Map's entries. It is a set of hash tables with linear
// probing, which readers search without a lock. An entry never moves within a
// table, and a table is replaced whole to grow or shrink. A reader of an old
// table may find a deleted entry, and the seals tell it so.
type index[K comparable] struct {
	hasher    hasher[K]
	tables    [1 << shardBits]atomic.Pointer[table[K]] // each written under its shard's lock
	tombstone *entry[K]                                // fills a slot that probes must pass; no key has its hash

	_      pad.Line
	keys   atomic.Int64 // changes only while some shard's version is odd
	shards [1 << shardBits]shard
}

// A table's length is a power of two, and at least slotsFor its used slots.
// Only the empty table that a shard starts with has fewer than 8.
type table[K comparable] []atomic.Pointer[entry[K]]

// slotsFor leaves half of a large table nil, and more of a small one. There a
// second probe, which the CPU mispredicts, costs more than the memory.
func slotsFor(used int) int { return 2*used + min(4*used, 64) }

// A shard is the writers' side of a table.
type shard struct {
	_          pad.Line
	mu         sync.Mutex
	version    atomic.Uint64 // odd while a key is coming or going
	live, used int           // slots with an entry; and with an entry or the tombstone
}

func newIndex[K comparable]() *index[K] {
	ix := &index[K]{hasher: newHasher[K](), tombstone: new(entry[K])}
	empty := make(table[K], 1) // too small for any entry, so never written
	for i := range ix.tables {
		ix.tables[i].Store(&empty)
	}
	return ix
}

// The top bits of a hash choose the shard, and the low ones the slot.
func shardOf(hash uint64) uint64 { return hash >> (64 - shardBits) }

func (ix *index[K]) shard(hash uint64) *shard { return &ix.shards[shardOf(hash)] }

// find returns key's slot and entry, or a nil entry.
func (ix *index[K]) find(hash uint64, key K) (*atomic.Pointer[entry[K]], *entry[K]) {
	t := *ix.tables[shardOf(hash)].Load()
	for i := hash; ; i++ {
		slot := &t[i&uint64(len(t)-1)]
		if e := slot.Load(); e == nil || e.hash == hash && e.key == key {
			return slot, e
		}
	}
}

// insert links e, whose key is absent, unless maxKeys is positive and reached.
// The caller holds the shard's lock.
func (ix *index[K]) insert(e *entry[K], maxKeys int64) bool {
	s := ix.shard(e.hash)
	e.inserted = s.version.Add(1)
	defer s.version.Add(1)
	for {
		if keys := ix.keys.Load(); maxKeys > 0 && keys >= maxKeys {
			return false
		} else if ix.keys.CompareAndSwap(keys, keys+1) {
			break
		}
	}
	current := &ix.tables[shardOf(e.hash)]
	if slotsFor(s.used+1) > len(*current.Load()) {
		ix.rebuild(s, current)
	}
	if current.Load().place(e, ix.tombstone) == nil {
		s.used++
	}
	s.live++
	return true
}

// remove unlinks key's entry and returns it, or nil.
func (ix *index[K]) remove(hash uint64, key K) *entry[K] {
	s := ix.shard(hash)
	s.mu.Lock()
	defer s.mu.Unlock()
	slot, e := ix.find(hash, key)
	if e == nil {
		return nil
	}
	s.version.Add(1)
	slot.Store(ix.tombstone)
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
func (ix *index[K]) rebuild(s *shard, current *atomic.Pointer[table[K]]) {
	fresh := make(table[K], 1<<bits.Len(uint(slotsFor(s.live+s.live/2+1))))
	for e := range current.Load().entries(ix.tombstone) {
		fresh.place(e, nil)
	}
	current.Store(&fresh)
	s.used = s.live
}

// all yields the entries, and holds no lock. It passes over those that were
// inserted after it reached their shard, or a key that is deleted and added again
// could be met twice.
func (ix *index[K]) all() iter.Seq[*entry[K]] {
	return func(yield func(*entry[K]) bool) {
		first := rand.N(len(ix.shards))
		for i := range ix.shards {
			i = (first + i) % len(ix.shards)
			version := ix.shards[i].version.Load()
			for e := range ix.tables[i].Load().entries(ix.tombstone) {
				if e.inserted <= version && !yield(e) {
					return
				}
			}
		}
	}
}

// place puts e in its first free slot, and returns what was there.
func (t table[K]) place(e, tombstone *entry[K]) *entry[K] {
	for i := e.hash; ; i++ {
		slot := &t[i&uint64(len(t)-1)]
		if old := slot.Load(); old == nil || old == tombstone {
			slot.Store(e)
			return old
		}
	}
}

// entries visits t a cache line at a time, in a random order. In the order of the
// slots, a caller that deleted the first few again and again would leave the
// survivors crowded together, and probes among them long.
func (t table[K]) entries(tombstone *entry[K]) iter.Seq[*entry[K]] {
	return func(yield func(*entry[K]) bool) {
		const slotsInLine = 8
		lines := uint(len(t)) / slotsInLine
		line := rand.Uint()
		stride := rand.Uint() | 1 // odd, so it reaches each of a power of two
		for range lines {
			line = (line + stride) & (lines - 1)
			for i := range uint(slotsInLine) {
				e := t[line*slotsInLine+i].Load()
				if e != nil && e != tombstone && !yield(e) {
					return
				}
			}
		}
	}
}
