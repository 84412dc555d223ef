package striped

import (
	"fmt"
	"iter"
	"math"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// A Map is a counter for each key. Totals wrap around as an int64 does. As with
// a Go map, a key of interface type panics if its value cannot be compared.
//
// The zero Map is empty and unbounded. If keys come from outside the program,
// bound it with [NewMap].
type Map[K comparable] struct {
	index    atomic.Pointer[index[K]] // nil until the first Add
	maxKeys  int64                    // 0 for no limit
	overflow atomiccounter.Int64
}

// An entry is one key's counter, from the Add that creates it to its Delete.
// Its total is spill plus every cell.
//
// Delete unlinks the entry and then seals each cell, so an adder that still
// holds it either gets in before the seal or looks the key up again. An entry
// takes a column only while linked and under its shard's lock, so that no cell
// appears after the seals.
type entry[K comparable] struct {
	hash     uint64
	inserted uint64 // its shard's version then
	cells    cell.Set[atomic.Int64]
	key      K
	spill    atomic.Int64 // the adds made under the shard's lock
}

// An add that would leave this value in a cell goes to spill instead.
const sealed = math.MinInt64

// NewMap returns an empty map that holds at most maxKeys keys. It panics if
// maxKeys is less than 1.
func NewMap[K comparable](maxKeys int) *Map[K] {
	if maxKeys < 1 {
		panic(fmt.Sprintf("striped: NewMap: maxKeys is %d, want at least 1", maxKeys))
	}
	return &Map[K]{maxKeys: int64(maxKeys)}
}

// Add adds n to key's total, creating the key if need be. If the key is new and
// the map is full, or if the key is unequal to itself, as NaN is, n goes to
// Overflow instead. A new key's strings are copied.
func (m *Map[K]) Add(key K, n int64) {
	ix := m.index.Load()
	if ix == nil {
		m.index.CompareAndSwap(nil, newIndex[K]())
		ix = m.index.Load()
	}
	hash := ix.hasher.hash(key)
	if _, e := ix.find(hash, key); e != nil {
		if p, column := atomiccounter.ProcID(), e.cells.Tallest(); column.Has(p) {
			word := column.Cell(p)
			if old := word.Load(); old != sealed && old+n != sealed && word.CompareAndSwap(old, old+n) {
				return
			}
		}
	}
	if key != key || m.turnsAway(ix, hash, key) || !m.addLocked(ix, hash, key, n) {
		m.overflow.Add(n)
	}
}

// turnsAway reports whether there was a moment when the map was full and lacked
// key. It writes nothing, so a flood of new keys contends on no lock.
func (m *Map[K]) turnsAway(ix *index[K], hash uint64, key K) bool {
	if m.maxKeys == 0 {
		return false
	}
	s := ix.shard(hash)
	version := s.version.Load()
	if version%2 != 0 || ix.keys.Load() < m.maxKeys {
		return false
	}
	_, e := ix.find(hash, key)
	return e == nil && s.version.Load() == version
}

// addLocked adds, and prepares a cell for the caller's next Add. It returns
// false if there is no room for the key.
func (m *Map[K]) addLocked(ix *index[K], hash uint64, key K, n int64) bool {
	s := ix.shard(hash)
	s.mu.Lock()
	defer s.mu.Unlock()
	_, e := ix.find(hash, key)
	isNew := e == nil
	if isNew {
		e = &entry[K]{hash: hash, key: ownCopy(key)}
	}
	e.cells.Reach(atomiccounter.ProcID(), 1)
	e.spill.Add(n)
	return !isNew || ix.insert(e, m.maxKeys)
}

// Read returns key's total, or 0 if the key is absent.
func (m *Map[K]) Read(key K) int64 {
	ix := m.index.Load()
	if ix == nil {
		return 0
	}
	if _, e := ix.find(ix.hasher.hash(key), key); e != nil {
		total, _ := e.read()
		return total
	}
	return 0
}

// read returns e's total, or 0 and false if a Delete has begun to take it.
func (e *entry[K]) read() (total int64, ok bool) {
	for word := range e.cells.All() {
		n := word.Load()
		if n == sealed {
			return 0, false
		}
		total += n
	}
	return total + e.spill.Load(), true
}

// Delete removes key and returns its total, or 0 if the key is absent. A
// concurrent Add counts either in the result or as an add to a new key.
func (m *Map[K]) Delete(key K) (total int64) {
	ix := m.index.Load()
	if ix == nil {
		return 0
	}
	e := ix.remove(ix.hasher.hash(key), key)
	if e == nil {
		return 0
	}
	for word := range e.cells.All() {
		total += word.Swap(sealed)
	}
	return total + e.spill.Load()
}

// All yields each key with its total, in no fixed order. A key that is present
// throughout the loop comes once, and any other at most once. The loop's body
// may call any method of the map.
func (m *Map[K]) All() iter.Seq2[K, int64] {
	return func(yield func(K, int64) bool) {
		ix := m.index.Load()
		if ix == nil {
			return
		}
		for e := range ix.all() {
			if total, ok := e.read(); ok && !yield(e.key, total) {
				return
			}
		}
	}
}

// Len returns the number of keys.
func (m *Map[K]) Len() int {
	if ix := m.index.Load(); ix != nil {
		return int(ix.keys.Load())
	}
	return 0
}

// MaxKeys returns the limit that NewMap was given, or 0 if there is none.
func (m *Map[K]) MaxKeys() int { return int(m.maxKeys) }

// Overflow returns the sum of the adds that no key took.
func (m *Map[K]) Overflow() int64 { return m.overflow.Read() }
