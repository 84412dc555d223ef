package buckets

import (
	"math"
	"math/bits"
	"slices"
)

// A Locator finds a value's bucket without a branch that depends on the value.
//
// The bits of positive floats sort as integers do, so their leading bits cut
// the range of the bounds into slots. A table gives the first bucket in each
// slot, and a binary search of fixed length finishes. With bounds that grow
// geometrically, that is one comparison.
type Locator struct {
	bounds []float64 // then +Inf, as far as a search can overrun
	first  []uint16  // for each slot, how many bounds are in the slots before
	origin int64     // the leading bits of slot 0, which also takes everything lower
	shift  uint8     // the log of a slot's width; at least 1, so that nothing overflows
	step   int       // the search's first step, which covers the fullest slot
}

const slotsPerBound = 4 // at most; the table is then as large as the bounds

// NewLocator returns the locator for finite, rising bounds, which it copies.
func NewLocator(bounds []float64) *Locator {
	l := &Locator{first: make([]uint16, 1), shift: 1}
	if i := slices.IndexFunc(bounds, func(bound float64) bool { return bound > 0 }); i >= 0 {
		lowest := math.Float64bits(bounds[i])
		highest := math.Float64bits(bounds[len(bounds)-1])
		l.shift = uint8(max(1, bits.Len64((highest-lowest)/uint64(slotsPerBound*len(bounds)))))
		l.origin = int64(lowest >> l.shift)
		l.first = make([]uint16, highest>>l.shift-lowest>>l.shift+1)
	}
	for _, bound := range bounds {
		l.first[l.Slot(bound)]++
	}
	l.step = max(1, 1<<bits.Len16(slices.Max(l.first))/2)
	var before uint16
	for slot, count := range l.first {
		l.first[slot] = before
		before += count
	}
	l.bounds = slices.Concat(bounds, slices.Repeat([]float64{math.Inf(1)}, 2*l.step))
	return l
}

// Bounds returns the bounds. The caller must not change them.
func (l *Locator) Bounds() []float64 { return slices.Clip(l.bounds[:l.Buckets()-1]) }

// Buckets returns the number of buckets, which is one more than that of bounds.
func (l *Locator) Buckets() int { return len(l.bounds) - 2*l.step + 1 }

// Slot returns the first argument of Search. It clamps with masks, because the compiler
// would turn min and max into branches.
func (l *Locator) Slot(v float64) int {
	slot := int64(math.Float64bits(v))>>(l.shift&63) - l.origin
	slot &^= slot >> 63
	beyond := slot - int64(len(l.first)-1)
	return int(slot - beyond&^(beyond>>63))
}

// Search returns the number of bounds below v, given v's slot. It is separate from
// Slot so that both inline. For NaN its result is meaningless.
func (l *Locator) Search(slot int, v float64) int {
	i := int(l.first[slot])
	for step := l.step; step > 1; step >>= 1 {
		i += step & -oneIf(l.bounds[i+step-1] < v)
	}
	return i + oneIf(l.bounds[i] < v)
}

// oneIf compiles to no branch.
func oneIf(condition bool) (n int) {
	if condition {
		n = 1
	}
	return n
}
