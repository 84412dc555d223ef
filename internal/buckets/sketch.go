package buckets

import (
	"fmt"
	"math"
	"slices"
)

// A Sketch is the content of a sketch. It has the fields of a striped.SketchSnapshot,
// which documents them.
type Sketch struct {
	Count              uint64
	Sum                float64
	Min, Max           float64
	Scale              int
	Positive, Negative []Bucket
	Zero               uint64
	NonFinite          uint64
}

// InUse returns how many buckets have a count, apart from that of the zeros.
func (s Sketch) InUse() int { return len(s.Positive) + len(s.Negative) }

// Quantile is striped.SketchSnapshot's.
func (s Sketch) Quantile(q float64) float64 {
	switch {
	case s.Count == 0:
		return math.NaN()
	case !isFraction(q):
		return beyondRange(q)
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

// MergeSketches returns the observations of all the parts, in new slices. The result has
// the coarsest scale of the parts that have buckets, or if none has, the finest of all.
func MergeSketches(parts ...Sketch) Sketch {
	merged := Sketch{Scale: mergedScale(parts)}
	var positive, negative int
	for _, part := range parts {
		positive += len(part.Positive)
		negative += len(part.Negative)
	}
	merged.Positive = slices.Grow(merged.Positive, positive)
	merged.Negative = slices.Grow(merged.Negative, negative)
	for _, part := range parts {
		merged.addTotals(part)
		merged.Positive = appendCoarser(merged.Positive, part.Positive, part.Scale-merged.Scale)
		merged.Negative = appendCoarser(merged.Negative, part.Negative, part.Scale-merged.Scale)
	}
	merged.Positive = SumByIndex(merged.Positive)
	merged.Negative = SumByIndex(merged.Negative)
	return merged
}

// Absorb adds the observations of other, which has the same scale, to s. It changes the
// slices of s in place, and keeps none of other's.
func (s *Sketch) Absorb(other Sketch) {
	s.addTotals(other)
	s.Positive = AddTo(s.Positive, other.Positive)
	s.Negative = AddTo(s.Negative, other.Negative)
}

// addTotals merges everything but the buckets.
func (s *Sketch) addTotals(other Sketch) {
	switch {
	case s.Count == 0:
		s.Min = other.Min
		s.Max = other.Max
	case other.Count > 0:
		s.Min = min(s.Min, other.Min)
		s.Max = max(s.Max, other.Max)
	}
	s.Count += other.Count
	s.Sum += other.Sum
	s.Zero += other.Zero
	s.NonFinite += other.NonFinite
}

// Since returns the observations that s has and earlier lacks, with no sum. earlier must be
// zero, or an earlier state of the same sketch. An extreme is exact only if it is that of s.
func (s Sketch) Since(earlier Sketch) Sketch {
	minus := func(now, before []Bucket) []Bucket {
		return SumByIndex(Concat(0, Negate(Concat(0, before)), now))
	}
	rise := Sketch{
		Count: s.Count - earlier.Count, Zero: s.Zero - earlier.Zero, NonFinite: s.NonFinite - earlier.NonFinite, Scale: s.Scale,
	}
	if rise.Count > 0 {
		rise.Positive = minus(s.Positive, earlier.Positive)
		rise.Negative = minus(s.Negative, earlier.Negative)
		rise.SetExtremes(s.Min, s.Max)
	}
	return rise
}

func mergedScale(parts []Sketch) int {
	coarsestInUse := math.MaxInt
	finest := math.MinInt
	for _, part := range parts {
		finest = max(finest, part.Scale)
		if part.InUse() > 0 {
			coarsestInUse = min(coarsestInUse, part.Scale)
		}
	}
	return min(coarsestInUse, finest)
}

// appendCoarser appends the buckets in from, with their indexes at a scale that is lower by steps.
func appendCoarser(to, from []Bucket, steps int) []Bucket {
	to = slices.Grow(to, len(from))
	for _, bucket := range from {
		to = append(to, Bucket{CoarserIndex(bucket.Index, steps), bucket.Count})
	}
	return to
}

// Coarsen returns s at the given scale, or s itself if that is no coarser than its own.
func (s Sketch) Coarsen(scale int) Sketch {
	if scale >= s.Scale {
		return s
	}
	s.Positive = SumByIndex(appendCoarser(nil, s.Positive, s.Scale-scale))
	s.Negative = SumByIndex(appendCoarser(nil, s.Negative, s.Scale-scale))
	s.Scale = scale
	return s
}

// SetExtremes sets Min and Max. Where a given value is not in the outermost bucket on its
// side, as NaN never is, the middle of that bucket is used instead.
func (s *Sketch) SetExtremes(least, greatest float64) {
	lowest, highest := s.outermost()
	if KeyOf(least, s.Scale) != lowest.key() {
		least = lowest.middle(s.Scale)
	}
	if KeyOf(greatest, s.Scale) != highest.key() {
		greatest = highest.middle(s.Scale)
	}
	if least > greatest { // both are in one bucket, and one is an estimate
		least, greatest = greatest, least
	}
	s.Min = least
	s.Max = greatest
}

// Check returns what is wrong with s, if no sketch could have it as its content.
func (s Sketch) Check() error {
	if s.Scale < CoarsestScale || s.Scale > FinestScale {
		return fmt.Errorf("scale %d, want %d to %d", s.Scale, CoarsestScale, FinestScale)
	}
	if !(s.Min <= s.Max) {
		return fmt.Errorf("min %v and max %v", s.Min, s.Max)
	}
	firstIndex := IndexOf(math.SmallestNonzeroFloat64, s.Scale)
	lastIndex := IndexOf(math.MaxFloat64, s.Scale)
	count := s.Zero
	for _, list := range [][]Bucket{s.Positive, s.Negative} {
		lowest := firstIndex
		for _, bucket := range list {
			if bucket.Index < lowest || bucket.Index > lastIndex {
				return fmt.Errorf("index %d, which is out of order or of range", bucket.Index)
			}
			if bucket.Count == 0 {
				return fmt.Errorf("an empty bucket at index %d", bucket.Index)
			}
			lowest = bucket.Index + 1
			count += bucket.Count
		}
	}
	if count != s.Count {
		return fmt.Errorf("count %d, and %d in its buckets", s.Count, count)
	}
	lowest, highest := s.outermost()
	if KeyOf(s.Min, s.Scale) != lowest.key() || KeyOf(s.Max, s.Scale) != highest.key() {
		return fmt.Errorf("min %v and max %v, which are not in the outermost buckets", s.Min, s.Max)
	}
	return nil
}

// A signedBucket is a bucket of either sign, or with a sign of 0 the zeros.
type signedBucket struct {
	Bucket
	sign int
}

func (b signedBucket) middle(scale int) float64 {
	return float64(b.sign) * min(math.MaxFloat64, middleOf(b.Index, scale))
}

func (b signedBucket) key() int {
	if b.sign == 0 {
		return ZeroKey
	}
	return Key(b.Index, b.sign < 0)
}

// ascending yields the buckets that are in use, from the lowest values to the highest.
func (s Sketch) ascending(yield func(signedBucket) bool) {
	for _, bucket := range slices.Backward(s.Negative) {
		if !yield(signedBucket{bucket, -1}) {
			return
		}
	}
	if s.Zero > 0 && !yield(signedBucket{Bucket{Count: s.Zero}, 0}) {
		return
	}
	for _, bucket := range s.Positive {
		if !yield(signedBucket{bucket, 1}) {
			return
		}
	}
}

// outermost returns the buckets of the lowest and highest values. If s is empty, both
// are the bucket of zeros.
func (s Sketch) outermost() (lowest, highest signedBucket) {
	for bucket := range s.ascending {
		if lowest.Count == 0 {
			lowest = bucket
		}
		highest = bucket
	}
	return lowest, highest
}
