package striped

import "math"

// A Snapshot is a [Histogram]'s content. It shares no memory with the histogram.
type Snapshot struct {
	Bounds  []float64 // the finite upper bounds, rising
	Buckets []uint64  // not cumulative; the last, one past Bounds, takes the rest
	Count   uint64    // the sum of Buckets
	Sum     float64   // the sum of the observed values
}

// Mean returns the mean of the observed values, or NaN if there are none.
func (s Snapshot) Mean() float64 { return s.Sum / float64(s.Count) }

// Quantile estimates the value that the fraction q of observations do not
// exceed, as Prometheus's histogram_quantile does. It interpolates within a
// bucket, takes the first to start at 0 if its bound is positive, and answers
// with the highest bound for the last.
//
// It returns NaN if q is NaN or s has no observations or bounds, -Inf for q
// below 0, and +Inf for q above 1.
func (s Snapshot) Quantile(q float64) float64 {
	switch {
	case math.IsNaN(q) || s.Count == 0 || len(s.Bounds) == 0:
		return math.NaN()
	case q < 0:
		return math.Inf(-1)
	case q > 1:
		return math.Inf(1)
	}
	rank, lower := q*float64(s.Count), min(0, s.Bounds[0])
	var before uint64
	for i, upper := range s.Bounds {
		n := s.Buckets[i]
		if n > 0 && rank <= float64(before+n) {
			part := (rank - float64(before)) / float64(n)
			return min(upper, max(lower, lower*(1-part)+upper*part)) // upper-lower could overflow
		}
		lower, before = upper, before+n
	}
	return lower
}
