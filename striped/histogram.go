package striped

import (
	"fmt"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/floatsum"
	"github.com/atomiccounter/atomiccounter/internal/tally"
)

// A Histogram counts observations in buckets, and sums them. As in Prometheus,
// a bucket takes the values up to and including its bound, and a last bucket
// takes the rest, NaN included. Make one with [NewHistogram].
type Histogram struct {
	inner tally.Histogram // the only field: see tally.Inside
}

// NewHistogram returns an empty histogram with a copy of bounds. There must be
// 1 to 4096 of them, in strictly rising order and finite, though the last may
// be +Inf, which changes nothing.
func NewHistogram(bounds []float64) (*Histogram, error) {
	bounds, err := buckets.FiniteBounds(bounds)
	if err != nil {
		return nil, fmt.Errorf("striped: %w", err)
	}
	return histogramWith(buckets.NewLocator(bounds)), nil
}

// MustHistogram is NewHistogram for bounds that are known to be right. It panics
// where that returns an error.
func MustHistogram(bounds []float64) *Histogram {
	h, err := NewHistogram(bounds)
	if err != nil {
		panic(err)
	}
	return h
}

// New returns an empty histogram that shares h's bounds. As a method value, it
// suits [NewVec].
func (h *Histogram) New() *Histogram { return histogramWith(h.inner.Locator()) }

func histogramWith(locator *buckets.Locator) *Histogram {
	h := new(Histogram)
	h.inner.Init(locator)
	return h
}

// Observe records v.
func (h *Histogram) Observe(v float64) { h.inner.Observe(v, v, 1) }

// ObserveN records v, n times.
func (h *Histogram) ObserveN(v float64, n uint64) {
	var sum float64
	if n > 0 { // or an infinite v would make the sum NaN
		sum = v * float64(n)
	}
	h.inner.Observe(v, sum, n)
}

// Read returns what has been observed since the last Drain. The count, sum and
// buckets describe the same observations.
func (h *Histogram) Read() Snapshot { return Snapshot(h.inner.Collect(tally.Leave)) }

// Drain is Read, and empties the histogram. Each observation goes to exactly
// one Drain.
func (h *Histogram) Drain() Snapshot { return Snapshot(h.inner.Collect(tally.Take)) }

// LinearBounds returns count bounds for a [Histogram]: start, start+width, and
// so on. It works in decimal, so three steps of 0.1 give 0.3. It panics unless
// start is finite, width is finite and positive, and count is from 1 to 4096.
func LinearBounds(start, width float64, count int) []float64 {
	if !(width > 0 && floatsum.IsFinite(width) && floatsum.IsFinite(start)) {
		panic(fmt.Sprintf("striped: LinearBounds: start is %v and width is %v, want both finite and a width of more than 0", start, width))
	}
	bounds := makeBounds(count)
	buckets.FillLinear(bounds, start, width)
	return bounds
}

// ExponentialBounds returns count bounds for a [Histogram]: start, start×factor,
// and so on. It works in decimal, so 1e-6 times 10 twice gives 1e-4. It panics
// unless start and factor are finite, start is positive, factor is more than 1
// and count is from 1 to 4096.
func ExponentialBounds(start, factor float64, count int) []float64 {
	if !(start > 0 && factor > 1 && floatsum.IsFinite(start) && floatsum.IsFinite(factor)) {
		panic(fmt.Sprintf("striped: ExponentialBounds: start is %v and factor %v, want finite numbers of more than 0 and 1", start, factor))
	}
	bounds := makeBounds(count)
	buckets.FillExponential(bounds, start, factor)
	return bounds
}

func makeBounds(count int) []float64 {
	if count < 1 || count > buckets.MaxBounds {
		panic(fmt.Sprintf("striped: count of bounds is %d, want 1 to %d", count, buckets.MaxBounds))
	}
	return make([]float64, count)
}
