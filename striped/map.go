package striped

import (
	"fmt"
	"iter"
	"math"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/hook"
	"github.com/atomiccounter/atomiccounter/internal/index"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A Map is a counter for each key. Totals wrap around as an int64 does. As with
// a Go map, a key of interface type panics if its value cannot be compared.
//
// The zero Map is empty and unbounded. If keys come from outside the program,
// bound it with [NewMap].
type Map[K comparable] struct {
	index     index.Index[K, keyCounter]
	maxKeys   int64 // 0 for no limit
	overflow  atomiccounter.Int64
	exporters hook.Listeners[K]
}

// A keyCounter is one key's total: the base plus every cell.
//
// Delete unlinks the key, closes the set and then swaps the value sealed into each cell.
// An adder that still holds the counter either adds before that, and is in Delete's total,
// or sees the seal and looks the key up again. A plain store could overwrite the seal, so
// even a cell's owner uses compare-and-swap.
type keyCounter struct {
	cells cell.Set[atomic.Int64]
	base  cell.Word // written under the lock, until the set is closed
}

// An add that would leave this value in a cell goes to the base instead.
const sealed = math.MinInt64

// NewMap returns an empty map that holds at most maxKeys keys. It panics if
// maxKeys is less than 1.
func NewMap[K comparable](maxKeys int) *Map[K] {
	checkMaxKeys("NewMap", maxKeys)
	return &Map[K]{maxKeys: int64(maxKeys)}
}

func checkMaxKeys(function string, maxKeys int) {
	if maxKeys < 1 {
		panic(fmt.Sprintf("striped: %s: maxKeys is %d, want at least 1", function, maxKeys))
	}
}

// Add adds n to key's total, creating the key if need be. If the key is new and
// the map is full, or if the key is unequal to itself, as NaN is, n goes to
// Overflow instead. A new key's strings are copied.
func (m *Map[K]) Add(key K, n int64) {
	e, _ := m.index.Find(key)
	if e != nil {
		if own := e.Value.cells.Tallest().Find(atomiccounter.ProcID()); own != nil {
			rt.HideOrder()
			old := own.Load()
			added := old != sealed && old+n != sealed && own.CompareAndSwap(old, old+n)
			rt.ShowOrder()
			if added {
				return
			}
		}
	}
	for e == nil || !e.Value.addToBase(n) {
		e = m.index.Insert(key, m.maxKeys, nil)
		if e == nil {
			m.overflow.Add(n)
			return
		}
	}
}

// addToBase returns false if the key has been deleted.
func (c *keyCounter) addToBase(n int64) bool {
	c.cells.Lock()
	open := !c.cells.Closed()
	if open {
		c.base.Add(uint64(n))
	}
	c.cells.Unlock()
	c.cells.Warm(0)
	return open
}

// Read returns key's total, or 0 if the key is absent.
func (m *Map[K]) Read(key K) int64 {
	e, _ := m.index.Find(key)
	if e == nil {
		return 0
	}
	total, _ := e.Value.read()
	return total
}

// read returns the total, or 0 and false if a Delete has begun to take it.
func (c *keyCounter) read() (total int64, ok bool) {
	for word := range c.cells.All() {
		n := word.Load()
		if n == sealed {
			return 0, false
		}
		total += n
	}
	return total + int64(c.base.Load()), true
}

// Delete removes key and returns its total, or 0 if the key is absent. A
// concurrent Add counts either in the result or as an add to a new key. If m is
// exported as a counter, the next collection still includes the key's adds.
func (m *Map[K]) Delete(key K) int64 {
	e := m.index.Remove(key)
	if e == nil {
		return 0
	}
	total := e.Value.seal()
	if m.exporters.Any() {
		m.exporters.Notify(hook.Key[K]{Key: e.Key, Life: e, Total: total})
	}
	return total
}

func (c *keyCounter) seal() (total int64) {
	c.cells.Lock()
	c.cells.Close()
	c.cells.Unlock()
	for word := range c.cells.All() {
		total += word.Swap(sealed)
	}
	return total + int64(c.base.Load())
}

// All yields each key with its total, in no fixed order. A key that is present
// throughout the loop comes once, and any other at most once. The loop's body
// may call any method of the map.
func (m *Map[K]) All() iter.Seq2[K, int64] {
	return func(yield func(K, int64) bool) {
		for e := range m.index.All() {
			if total, ok := e.Value.read(); ok && !yield(e.Key, total) {
				return
			}
		}
	}
}

// Len returns the number of keys.
func (m *Map[K]) Len() int { return m.index.Len() }

// MaxKeys returns the limit that NewMap was given, or 0 if there is none.
func (m *Map[K]) MaxKeys() int { return int(m.maxKeys) }

// Overflow returns the sum of the adds that no key took, since the last DrainOverflow.
func (m *Map[K]) Overflow() int64 { return m.overflow.Read() }

// DrainOverflow is Overflow, and sets that sum to zero. A concurrent Add that overflows
// counts either in the result or toward the next.
func (m *Map[K]) DrainOverflow() int64 { return m.overflow.Swap(0) }

func init() {
	hook.Content = func(mapOrVec any) any { return mapOrVec.(interface{ content() any }).content() }
}

func (m *Map[K]) content() any {
	return hook.Keyed[K]{Overflow: &m.overflow, Listeners: &m.exporters, Keys: func(yield func(hook.Key[K]) bool) {
		for e := range m.index.All() {
			if total, ok := e.Value.read(); ok && !yield(hook.Key[K]{Key: e.Key, Life: e, Total: total}) {
				return
			}
		}
	}}
}
