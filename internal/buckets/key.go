package buckets

import (
	"cmp"
	"slices"

	"github.com/atomiccounter/atomiccounter/internal/floatsum"
)

// A Bucket is an index and its count. It converts to a striped.SketchBucket.
type Bucket struct {
	Index int
	Count uint64
}

func byIndex(a, b Bucket) int { return cmp.Compare(a.Index, b.Index) }

// SumByIndex sorts list and sums the buckets of each index, in place. Counts wrap around,
// so a negated one subtracts. Buckets that come to zero are left out.
func SumByIndex(list []Bucket) []Bucket {
	slices.SortFunc(list, byIndex)
	summed := list[:0]
	for _, bucket := range list {
		if last := len(summed) - 1; last >= 0 && summed[last].Index == bucket.Index {
			summed[last].Count += bucket.Count
		} else {
			summed = append(summed, bucket)
		}
	}
	return slices.DeleteFunc(summed, func(b Bucket) bool { return b.Count == 0 })
}

// Concat returns the lists joined, in a new slice with room for more buckets beside them. It
// copies in a loop, because append's copy cannot be preempted: for a million buckets, that
// would delay a world stop for many milliseconds.
func Concat(more int, lists ...[]Bucket) []Bucket {
	for _, list := range lists {
		more += len(list)
	}
	joined := make([]Bucket, 0, more)
	for _, list := range lists {
		//lint:ignore S1011 see above.
		for _, bucket := range list {
			joined = append(joined, bucket)
		}
	}
	return joined
}

// Negate negates each count in list, in place.
func Negate(list []Bucket) []Bucket {
	for i := range list {
		list[i].Count = -list[i].Count
	}
	return list
}

// AddTo adds the counts in more to those in total, in place, and returns total. Both must
// have each index once, in rising order. Unless more has an index that total lacks, the time
// hardly depends on the length of total.
func AddTo(total, more []Bucket) []Bucket {
	missing := 0
	for _, bucket := range more {
		if i, found := slices.BinarySearchFunc(total, bucket, byIndex); found {
			total[i].Count += bucket.Count
		} else {
			missing++
		}
	}
	if missing == 0 {
		return total
	}
	larger := Concat(missing, total)
	for _, bucket := range more {
		if _, found := slices.BinarySearchFunc(total, bucket, byIndex); !found {
			larger = append(larger, bucket)
		}
	}
	slices.SortFunc(larger, byIndex)
	return larger
}

// A key numbers all of a sketch's counts in one range, so that one table or one list of
// Buckets can hold them. Keys sort as the negative buckets by index, zero, the positive
// buckets by index, and then what is not finite. No key is 0.
const (
	indexBias = 1 << 19 // more than any index is from 0

	negativeKeys = indexBias
	ZeroKey      = 2 * indexBias
	positiveKeys = 3 * indexBias
	NonFiniteKey = 4 * indexBias
)

// Key returns the key of the bucket with the given index and sign.
func Key(index int, negative bool) int {
	if negative {
		return negativeKeys + index
	}
	return positiveKeys + index
}

// KeyOf returns the key under which v is counted.
func KeyOf(v float64, scale int) int {
	switch {
	case v == 0:
		return ZeroKey
	case !floatsum.IsFinite(v):
		return NonFiniteKey
	}
	return Key(IndexOf(v, scale), v < 0)
}

// FromKeys returns a sketch with no sum and no extremes. The indexes in counts are keys,
// and rising. The result takes over that slice.
func FromKeys(counts []Bucket, scale int) Sketch {
	s := Sketch{Scale: scale}
	for i := range counts {
		bucket := &counts[i]
		switch {
		case bucket.Index == NonFiniteKey:
			s.NonFinite = bucket.Count
			continue
		case bucket.Index == ZeroKey:
			s.Zero = bucket.Count
		case bucket.Index < ZeroKey:
			bucket.Index -= negativeKeys
			s.Negative = counts[: i+1 : i+1]
		default:
			bucket.Index -= positiveKeys
			s.Positive = counts[i-len(s.Positive) : i+1 : i+1]
		}
		s.Count += bucket.Count
	}
	return s
}
