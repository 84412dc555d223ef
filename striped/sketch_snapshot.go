package striped

import (
	"fmt"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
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
func (s SketchSnapshot) Bound(index int) float64 { return buckets.Bound(index, s.Scale) }

// Mean returns the mean of the finite observations, or NaN if there are none.
func (s SketchSnapshot) Mean() float64 { return s.Sum / float64(s.Count) }

// Quantile estimates the least observation that the fraction q of observations do
// not exceed. The result is within the sketch's relative error of it, and from Min
// to Max, which it equals for a q of 0 and 1.
//
// It returns NaN if q is NaN or Count is 0, -Inf for q below 0, and +Inf for q above 1.
func (s SketchSnapshot) Quantile(q float64) float64 { return s.content().Quantile(q) }

// Merge returns the observations of s and other together, and changes neither. The
// result has the coarser of their scales, unless that snapshot has no buckets.
func (s SketchSnapshot) Merge(other SketchSnapshot) SketchSnapshot {
	return snapshotOf(buckets.MergeSketches(s.content(), other.content()))
}

// Coarsen returns s at the given scale, or s itself if that is no coarser than its
// own. Each step down merges pairs of buckets exactly, and about doubles the error.
// It panics if scale is less than -10.
func (s SketchSnapshot) Coarsen(scale int) SketchSnapshot {
	if scale < buckets.CoarsestScale {
		panic(fmt.Sprintf("striped: Coarsen: scale is %d, want at least %d", scale, buckets.CoarsestScale))
	}
	return snapshotOf(s.content().Coarsen(scale))
}

// content returns s in the form that package buckets works on. The two share their slices.
func (s SketchSnapshot) content() buckets.Sketch {
	return buckets.Sketch{
		Count: s.Count, Sum: s.Sum, Min: s.Min, Max: s.Max, Scale: s.Scale, Zero: s.Zero, NonFinite: s.NonFinite,
		Positive: recast[buckets.Bucket](s.Positive), Negative: recast[buckets.Bucket](s.Negative),
	}
}

// snapshotOf is the inverse of content.
func snapshotOf(s buckets.Sketch) SketchSnapshot {
	return SketchSnapshot{
		Count: s.Count, Sum: s.Sum, Min: s.Min, Max: s.Max, Scale: s.Scale, Zero: s.Zero, NonFinite: s.NonFinite,
		Positive: recast[SketchBucket](s.Positive), Negative: recast[SketchBucket](s.Negative),
	}
}

type bucketShape interface {
	~struct {
		Index int
		Count uint64
	}
}

// recast changes the type of a slice's elements without copying them. Go converts between
// structs with the same fields, but not between slices of them.
func recast[To, From bucketShape](list []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(list))), len(list))
}
