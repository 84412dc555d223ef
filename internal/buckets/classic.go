// Package buckets holds the arithmetic of histograms: which bucket a value belongs in,
// and how counts merge and give quantiles. Nothing in it is concurrent.
//
// A classic histogram has bounds that its user chose. A sketch has the exponential
// buckets of some scale.
package buckets

import (
	"fmt"
	"math"
	"slices"
)

// A Classic is the content of a classic histogram. It converts to a striped.Snapshot,
// which documents the fields.
type Classic struct {
	Bounds  []float64
	Buckets []uint64
	Count   uint64
	Sum     float64
}

// Fits reports whether c and other have the same buckets, or one of them has none.
func (c Classic) Fits(other Classic) bool {
	if len(c.Buckets) == 0 || len(other.Buckets) == 0 {
		return true
	}
	return slices.Equal(c.Bounds, other.Bounds) && len(c.Buckets) == len(other.Buckets)
}

// MergeClassic returns the observations of all the parts, in new slices. The result has
// the bounds of the first part that has buckets. Each count of a part that does not fit
// those moves to the first bucket that is sure to hold it.
func MergeClassic(parts ...Classic) (merged Classic) {
	for _, part := range parts {
		if len(merged.Buckets) == 0 {
			merged.Bounds = slices.Clone(part.Bounds)
			merged.Buckets = slices.Clone(part.Buckets)
		} else {
			merged.addBuckets(part)
		}
		merged.Count += part.Count
		merged.Sum += part.Sum
	}
	return merged
}

func (c *Classic) addBuckets(other Classic) {
	fits := c.Fits(other)
	for i, n := range other.Buckets {
		to := len(c.Bounds)
		if fits {
			to = i
		} else if i < len(other.Bounds) {
			to, _ = slices.BinarySearch(c.Bounds, other.Bounds[i])
		}
		c.Buckets[to] += n
	}
}

// Since returns the observations that c has and earlier lacks, with no sum. earlier must be
// zero, or an earlier state of the same histogram.
func (c Classic) Since(earlier Classic) Classic {
	rise := Classic{Bounds: c.Bounds, Buckets: slices.Clone(c.Buckets), Count: c.Count - earlier.Count}
	for i, n := range earlier.Buckets {
		rise.Buckets[i] -= n
	}
	return rise
}

// Check returns what is wrong with c, unless it has no buckets or a histogram could have it
// as its content.
func (c Classic) Check() error {
	err := checkRising(c.Bounds)
	if err != nil {
		return err
	}
	if last := len(c.Bounds) - 1; last >= 0 && math.IsInf(c.Bounds[last], 1) {
		return fmt.Errorf("the bound at index %d is +Inf", last)
	}
	if len(c.Buckets) != len(c.Bounds)+1 && len(c.Buckets)+len(c.Bounds) > 0 {
		return fmt.Errorf("there are %d buckets for %d bounds, want %d", len(c.Buckets), len(c.Bounds), len(c.Bounds)+1)
	}
	var count uint64
	for _, n := range c.Buckets {
		count += n
	}
	if count != c.Count {
		return fmt.Errorf("the count is %d, and the buckets hold %d", c.Count, count)
	}
	return nil
}

// Quantile is striped.Snapshot's.
func (c Classic) Quantile(q float64) float64 {
	if c.Count == 0 || len(c.Bounds) == 0 || len(c.Buckets) < len(c.Bounds) {
		return math.NaN()
	}
	if !isFraction(q) {
		return beyondRange(q)
	}
	lower := min(0, c.Bounds[0])
	var before uint64
	for i, upper := range c.Bounds {
		n := c.Buckets[i]
		share := shareOf(before+n, c.Count)
		if n > 0 && q == share {
			return upper
		}
		if n > 0 && q < share {
			part := (q*float64(c.Count) - float64(before)) / float64(n)
			between := lower*(1-part) + upper*part // upper-lower could overflow
			return min(upper, max(lower, between))
		}
		lower = upper
		before += n
	}
	return lower
}

func isFraction(q float64) bool { return 0 <= q && q <= 1 }

// beyondRange returns the quantile for a q that is not a fraction: -Inf below 0, +Inf
// above 1, and NaN for NaN.
func beyondRange(q float64) float64 { return q * math.Inf(1) }

// shareOf returns the fraction to compare a quantile with. Dividing the counts is more
// accurate than multiplying the quantile: 7/25 is the same float64 as 0.28, whereas 0.28
// times 25 is a little over 7.
func shareOf(part, whole uint64) float64 { return float64(part) / float64(whole) }
