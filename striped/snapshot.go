package striped

import (
	"errors"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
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
	if !buckets.Classic(s).Fits(buckets.Classic(other)) {
		return Snapshot{}, errors.New("striped: cannot merge snapshots with different bounds")
	}
	return Snapshot(buckets.MergeClassic(buckets.Classic(s), buckets.Classic(other))), nil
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
func (s Snapshot) Quantile(q float64) float64 { return buckets.Classic(s).Quantile(q) }
