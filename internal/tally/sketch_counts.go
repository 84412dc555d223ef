package tally

import (
	"math/bits"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// sparseCounts is a hash table from bucket keys to counts, with linear probing. Unlike a Go
// map it never allocates, so it can be used under a pinned lock. A nil one has no room.
//
// Nothing that is done under that lock may take long. So only a small table is ever copied
// there. A large one that fills is linked behind its successor, and is not written again. A
// reader detaches the whole chain, and goes through it unlocked.
type sparseCounts struct {
	used  cell.Word
	total cell.Word     // the sum of the counts, with those in older
	older *sparseCounts // may have the same keys
	slots []countSlot   // a power of two
}

type countSlot struct{ key, count cell.Word }

// Copying a table of this many slots takes some 20 µs.
const maxSmallSlots = 4096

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
	c.total.Add(n)
	const goldenRatio = 0x9e3779b97f4a7c15
	for i := uint(uint64(key) * goldenRatio >> 32); ; i++ {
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

// small reports whether c may be copied under the lock.
func (c *sparseCounts) small() bool { return c == nil || len(c.slots) <= maxSmallSlots }

func (c *sparseCounts) sum() uint64 {
	if c == nil {
		return 0
	}
	return c.total.Own()
}

// all yields each count in the chain. c may be nil.
func (c *sparseCounts) all(yield func(buckets.Bucket) bool) {
	for ; c != nil; c = c.older {
		for i := range c.slots {
			slot := &c.slots[i]
			if slot.key.Own() != 0 && !yield(buckets.Bucket{Index: int(slot.key.Own()), Count: slot.count.Own()}) {
				return
			}
		}
	}
}

// roomInSuccessor returns the room that a table needs to succeed c, and take n more keys.
// Tables at least double, so a chain takes under twice the memory of its newest table.
func (c *sparseCounts) roomInSuccessor(n int) int { return c.len() + max(n, c.room()+1) }

// succeed makes c, which is new, hold the counts of old.
//
//go:norace
func (c *sparseCounts) succeed(old *sparseCounts) {
	if !old.small() {
		c.older = old
		c.total.Store(old.sum())
		return
	}
	for bucket := range old.all {
		c.add(bucket.Index, bucket.Count)
	}
}

func (c *sparseCounts) clear() {
	c.used.Store(0)
	c.total.Store(0)
	for i := range c.slots {
		c.slots[i].key.Store(0)
		c.slots[i].count.Store(0)
	}
}
