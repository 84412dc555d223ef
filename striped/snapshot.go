package striped

import (
	"errors"
	"math"
	"slices"
)

// A Snapshot is a [Histogram]'s content. It shares no memory with the histogram.
type Snapshot struct {
	Bounds  []float64 // the finite upper bounds, rising
	Buckets []uint64  // not cumulative; the last, one past Bounds, takes the rest
	Count   uint64    // the sum of Buckets
	Sum     float64   // the sum of the observed values
}

// Mean returns the mean of the observed values, or NaN if there are none.
func (s Snapshot) Mean() float64 { return s.Sum / float64(s.Count) }

// Merge returns the observations of s and other together, and changes neither. It
// returns an error if their bounds differ. The zero Snapshot merges with any.
func (s Snapshot) Merge(other Snapshot) (Snapshot, error) {
	if len(s.Buckets) == 0 {
		s, other = other, s
	}
	alike := slices.Equal(s.Bounds, other.Bounds) && len(s.Buckets) == len(other.Buckets)
	if !alike && len(other.Buckets) > 0 {
		return Snapshot{}, errors.New("striped: cannot merge snapshots with different bounds")
	}
	merged := Snapshot{slices.Clone(s.Bounds), slices.Clone(s.Buckets), s.Count + other.Count, s.Sum + other.Sum}
	for i, n := range other.Buckets {
		merged.Buckets[i] += n
	}
	return merged, nil
}

// Quantile estimates the value that the fraction q of observations do not
// exceed. Like Prometheus's histogram_quantile, it interpolates within a bucket,
// takes the first to start at 0 if its bound is positive, and answers with the
// highest bound for the last.
//
// It differs from histogram_quantile in two cases. Where q is exactly the share
// up to a bound, as 0.28 is of 7 in 25, it returns that bound; rounding can send
// histogram_quantile on to the next bucket that is in use. And for a q of 0 it
// returns the lower end of the first bucket in use, even if that is not the first.
//
// It returns NaN if q is NaN or s has no observations or bounds, -Inf for q
// below 0, and +Inf for q above 1.
func (s Snapshot) Quantile(q float64) float64 {
	switch {
	case math.IsNaN(q) || s.Count == 0 || len(s.Bounds) == 0 || len(s.Buckets) < len(s.Bounds):
		return math.NaN()
	case q < 0:
		return math.Inf(-1)
	case q > 1:
		return math.Inf(1)
	}
	lower := min(0, s.Bounds[0])
	var before uint64
	for i, upper := range s.Bounds {
		n := s.Buckets[i]
		share := shareOf(before+n, s.Count)
		if n > 0 && q == share {
			return upper
		}
		if n > 0 && q < share {
			part := (q*float64(s.Count) - float64(before)) / float64(n)
			between := lower*(1-part) + upper*part // upper-lower could overflow
			return min(upper, max(lower, between))
		}
		lower = upper
		before += n
	}
	return lower
}

// shareOf is what to compare a quantile with. It is correctly rounded, so 7 of 25
// is the same float64 as 0.28, whereas 0.28 times 25 is a little over 7.
func shareOf(part, whole uint64) float64 { return float64(part) / float64(whole) }
