package striped

import (
	"math"
	"math/bits"
	"slices"
)

// A locator finds a value's bucket without a branch that depends on the value.
//
// The bits of positive floats sort as integers do, so their leading bits cut
// the range of the bounds into slots. A table gives the first bucket in each
// slot, and a binary search of fixed length finishes. With bounds that grow
// geometrically, that is one comparison.
type locator struct {
	bounds []float64 // then +Inf, as far as a search can overrun
	first  []uint16  // for each slot, how many bounds are in the slots before
	origin int64     // where slot 0 starts; it also takes everything lower
	shift  uint8     // the log of a slot's width
	step   int       // the search's first step, which covers the fullest slot
}

const slotsPerBound = 4 // at most; the table is then as large as the bounds

func newLocator(bounds []float64) locator {
	l := locator{first: make([]uint16, 1)}
	if i := slices.IndexFunc(bounds, func(bound float64) bool { return bound > 0 }); i >= 0 {
		l.origin = int64(math.Float64bits(bounds[i]))
		span := math.Float64bits(bounds[len(bounds)-1]) - uint64(l.origin)
		l.shift = uint8(bits.Len64(span / uint64(slotsPerBound*len(bounds))))
		l.first = make([]uint16, span>>l.shift+1)
	}
	for _, bound := range bounds {
		l.first[l.slot(bound)]++
	}
	l.step = 1 << bits.Len16(slices.Max(l.first)) / 2
	var before uint16
	for slot, count := range l.first {
		l.first[slot], before = before, before+count
	}
	l.bounds = slices.Concat(bounds, slices.Repeat([]float64{math.Inf(1)}, 2*l.step))
	return l
}

func (l *locator) slot(v float64) int {
	offset := max(int64(math.Float64bits(v)), l.origin) - l.origin
	slot, last := offset>>(l.shift&63), int64(len(l.first)-1)
	return int(slot - (slot-last)&^((slot-last)>>63)) // min, which the compiler would make a branch
}

// bucket returns the number of bounds below v. NaN is above them all.
func (l *locator) bucket(v float64) int {
	if v != v {
		v = math.Inf(1)
	}
	i := int(l.first[l.slot(v)])
	for step := l.step; step > 0; step >>= 1 {
		below := 0
		if l.bounds[i+step-1] < v {
			below = 1
		}
		i += step & -below
	}
	return i
}
