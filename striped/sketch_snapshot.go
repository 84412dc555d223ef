package striped

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A SketchSnapshot is a [Sketch]'s content. It shares no memory with the sketch. The
// zero value is empty.
type SketchSnapshot struct {
	Count    uint64  // of the finite observations: Zero, and every bucket
	Sum      float64 // of the same observations
	Min, Max float64 // of the same observations; 0 if there are none

	// Each doubling of magnitude is cut into 2^Scale buckets. This is Prometheus's
	// schema, and OpenTelemetry's scale.
	Scale int

	Positive, Negative []SketchBucket // those that are in use, by rising Index
	Zero               uint64         // how many observations were 0
	NonFinite          uint64         // how many were NaN or infinite; nothing else includes them
}

// A SketchBucket counts the observations of one sign whose magnitude is above
// Bound(Index-1), and no more than Bound(Index). Prometheus numbers it the same
// way, and OpenTelemetry one lower.
type SketchBucket struct {
	Index int
	Count uint64
}

// Bound returns the largest magnitude in the bucket with the given index.
func (s SketchSnapshot) Bound(index int) float64 { return timesBound(1, index, s.Scale) }

// Mean returns the mean of the finite observations, or NaN if there are none.
func (s SketchSnapshot) Mean() float64 { return s.Sum / float64(s.Count) }

// Quantile estimates the least observation that the fraction q of observations do
// not exceed. The result is within the sketch's relative error of it, and from Min
// to Max, which it equals for a q of 0 and 1.
//
// It returns NaN if q is NaN or Count is 0, -Inf for q below 0, and +Inf for q above 1.
func (s SketchSnapshot) Quantile(q float64) float64 {
	switch {
	case math.IsNaN(q) || s.Count == 0:
		return math.NaN()
	case q < 0:
		return math.Inf(-1)
	case q > 1:
		return math.Inf(1)
	case q == 0:
		return s.Min
	case q == 1:
		return s.Max
	}
	var seen uint64
	for bucket := range s.ascending {
		seen += bucket.Count
		if q <= shareOf(seen, s.Count) {
			return min(s.Max, max(s.Min, bucket.middle(s.Scale)))
		}
	}
	return s.Max
}

// Merge returns the observations of s and other together, and changes neither. The
// result has the coarser of their scales, unless that snapshot has no buckets.
func (s SketchSnapshot) Merge(other SketchSnapshot) SketchSnapshot {
	merged := SketchSnapshot{
		Count:     s.Count + other.Count,
		Sum:       s.Sum + other.Sum,
		Min:       min(s.Min, other.Min),
		Max:       max(s.Max, other.Max),
		Scale:     mergedScale(s, other),
		Zero:      s.Zero + other.Zero,
		NonFinite: s.NonFinite + other.NonFinite,
	}
	switch {
	case s.Count == 0:
		merged.Min = other.Min
		merged.Max = other.Max
	case other.Count == 0:
		merged.Min = s.Min
		merged.Max = s.Max
	}
	s = s.Coarsen(merged.Scale)
	other = other.Coarsen(merged.Scale)
	merged.Positive = sumByIndex(slices.Concat(s.Positive, other.Positive))
	merged.Negative = sumByIndex(slices.Concat(s.Negative, other.Negative))
	return merged
}

func mergedScale(a, b SketchSnapshot) int {
	switch {
	case a.hasBuckets() && b.hasBuckets():
		return min(a.Scale, b.Scale)
	case a.hasBuckets():
		return a.Scale
	case b.hasBuckets():
		return b.Scale
	}
	return max(a.Scale, b.Scale)
}

func (s SketchSnapshot) hasBuckets() bool { return len(s.Positive)+len(s.Negative) > 0 }

// Coarsen returns s at the given scale, or s itself if that is no coarser than its
// own. Each step down merges pairs of buckets exactly, and about doubles the error.
// It panics if scale is less than -10.
func (s SketchSnapshot) Coarsen(scale int) SketchSnapshot {
	if scale < coarsestScale {
		panic(fmt.Sprintf("striped: Coarsen: scale is %d, want at least %d", scale, coarsestScale))
	}
	if scale >= s.Scale {
		return s
	}
	coarsened := func(buckets []SketchBucket) []SketchBucket {
		buckets = slices.Clone(buckets)
		for i := range buckets {
			buckets[i].Index = (buckets[i].Index-1)>>(s.Scale-scale) + 1
		}
		return sumByIndex(buckets)
	}
	s.Positive = coarsened(s.Positive)
	s.Negative = coarsened(s.Negative)
	s.Scale = scale
	return s
}

// sumByIndex sorts buckets and sums those of one index, in place.
func sumByIndex(buckets []SketchBucket) []SketchBucket {
	slices.SortFunc(buckets, func(a, b SketchBucket) int { return cmp.Compare(a.Index, b.Index) })
	summed := buckets[:0]
	for _, bucket := range buckets {
		if last := len(summed) - 1; last >= 0 && summed[last].Index == bucket.Index {
			summed[last].Count += bucket.Count
		} else {
			summed = append(summed, bucket)
		}
	}
	return summed
}

// A signedBucket is a bucket of either sign, or with a sign of 0 the zeros.
type signedBucket struct {
	SketchBucket
	sign int
}

func (b signedBucket) middle(scale int) float64 {
	return float64(b.sign) * min(math.MaxFloat64, middleOf(b.Index, scale))
}

func (b signedBucket) key() bucketKey {
	if b.sign == 0 {
		return zeroKey
	}
	return newBucketKey(b.Index, b.sign < 0)
}

// ascending yields the buckets that are in use, from the lowest values to the highest.
func (s SketchSnapshot) ascending(yield func(signedBucket) bool) {
	for _, bucket := range slices.Backward(s.Negative) {
		if !yield(signedBucket{bucket, -1}) {
			return
		}
	}
	if s.Zero > 0 && !yield(signedBucket{SketchBucket{Count: s.Zero}, 0}) {
		return
	}
	for _, bucket := range s.Positive {
		if !yield(signedBucket{bucket, 1}) {
			return
		}
	}
}

func (s SketchSnapshot) outermost() (lowest, highest signedBucket) {
	for bucket := range s.ascending {
		if lowest.Count == 0 {
			lowest = bucket
		}
		highest = bucket
	}
	return lowest, highest
}
