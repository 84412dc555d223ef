package index

import (
	"iter"
	"math/rand/v2"
	"sync/atomic"
)

// A table's length is a power of two, at least 8, and at least slotsFor its used slots. A slot
// whose entry was removed holds a tombstone, which probes must pass. No key has its hash of 0.
type table[K comparable, V any] []atomic.Pointer[Entry[K, V]]

// slotsFor leaves half of a large table nil, and more of a small one. There a
// second probe, which the CPU mispredicts, costs more than the memory.
func slotsFor(used int) int { return 2*used + min(3*used, 96) }

// place puts e in its first free slot, and returns what was there.
func (t table[K, V]) place(e, tombstone *Entry[K, V]) *Entry[K, V] {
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
func (t table[K, V]) entries() iter.Seq[*Entry[K, V]] {
	return func(yield func(*Entry[K, V]) bool) {
		const slotsInLine = 8
		lines := uint(len(t)) / slotsInLine
		line := rand.Uint()
		stride := rand.Uint() | 1 // odd, so it reaches each of a power of two
		for range lines {
			line = (line + stride) & (lines - 1)
			for i := range uint(slotsInLine) {
				e := t[line*slotsInLine+i].Load()
				if e != nil && e.hash != 0 && !yield(e) {
					return
				}
			}
		}
	}
}
