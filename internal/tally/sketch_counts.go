package tally

import (
	"math/bits"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// sparseCounts is a hash table from bucket keys to counts, with linear probing. Unlike a Go
// map it never allocates, so it can be used under a pinned lock. A nil one has no room.
type sparseCounts struct {
	used  cell.Word
	slots []countSlot // a power of two
}

type countSlot struct{ key, count cell.Word }

// newSparseCounts returns a table with room for at least n keys.
//
//go:norace
func newSparseCounts(n int) *sparseCounts {
	length := 1 << bits.Len(uint(max(3, n+n/3)))
	return &sparseCounts{slots: make([]countSlot, length)}
}

func (c *sparseCounts) len() int {
	if c == nil {
		return 0
	}
	return int(c.used.Own())
}

// room returns how many more keys c can take. It leaves a quarter of the slots free.
func (c *sparseCounts) room() int {
	if c == nil {
		return 0
	}
	return len(c.slots)/4*3 - c.len()
}

// add needs room, unless the key is there.
func (c *sparseCounts) add(key int, n uint64) {
	const goldenRatio = 0x9e3779b97f4a7c15
	for i := uint(uint64(key) * goldenRatio >> 40); ; i++ {
		slot := &c.slots[i&uint(len(c.slots)-1)]
		if slot.key.Own() == 0 {
			slot.key.Store(uint64(key))
			c.used.Add(1)
		}
		if slot.key.Own() == uint64(key) {
			slot.count.Add(n)
			return
		}
	}
}

// all yields each count. c may be nil.
func (c *sparseCounts) all(yield func(buckets.Bucket) bool) {
	if c == nil {
		return
	}
	for i := range c.slots {
		slot := &c.slots[i]
		if slot.key.Own() != 0 && !yield(buckets.Bucket{Index: int(slot.key.Own()), Count: slot.count.Own()}) {
			return
		}
	}
}

func (c *sparseCounts) addAll(other *sparseCounts) {
	for kc := range other.all {
		c.add(kc.Index, kc.Count)
	}
}

func (c *sparseCounts) clear() {
	c.used.Store(0)
	for i := range c.slots {
		c.slots[i].key.Store(0)
		c.slots[i].count.Store(0)
	}
}
