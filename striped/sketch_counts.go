package striped

import (
	"math/bits"

	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// A bucketKey names one of a Sketch's counts. Keys sort as the negative buckets by
// index, zero, the positive buckets by index, and then what is not finite. None is 0.
type bucketKey uint32

const (
	indexBias = 1 << 19 // more than any index is from 0

	negativeKeys bucketKey = indexBias
	zeroKey      bucketKey = 2 * indexBias
	positiveKeys bucketKey = 3 * indexBias
	nonFiniteKey bucketKey = 4 * indexBias
)

func newBucketKey(index int, negative bool) bucketKey {
	if negative {
		return bucketKey(int(negativeKeys) + index)
	}
	return bucketKey(int(positiveKeys) + index)
}

func keyOf(v float64, scale int) bucketKey {
	switch {
	case v == 0:
		return zeroKey
	case !isFinite(v):
		return nonFiniteKey
	}
	return newBucketKey(indexOf(v, scale), v < 0)
}

type keyCount struct {
	key   bucketKey
	count uint64
}

// sparseCounts is a hash table of counts, with linear probing. Unlike a Go map it
// never allocates, so it can be used under a pinned lock. A nil one has no room.
type sparseCounts struct {
	used  cell.Word
	slots []countSlot // a power of two
}

type countSlot struct{ key, count cell.Word }

// newSparseCounts returns a table with room for at least n keys.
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
func (c *sparseCounts) add(key bucketKey, n uint64) {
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
func (c *sparseCounts) all(yield func(keyCount) bool) {
	if c == nil {
		return
	}
	for i := range c.slots {
		slot := &c.slots[i]
		if slot.key.Own() != 0 && !yield(keyCount{bucketKey(slot.key.Own()), slot.count.Own()}) {
			return
		}
	}
}

func (c *sparseCounts) addAll(other *sparseCounts) {
	for kc := range other.all {
		c.add(kc.key, kc.count)
	}
}

func (c *sparseCounts) clear() {
	c.used.Store(0)
	for i := range c.slots {
		c.slots[i].key.Store(0)
		c.slots[i].count.Store(0)
	}
}
