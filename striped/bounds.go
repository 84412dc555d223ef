package striped

import (
	"errors"
	"fmt"
	"math"
)

const maxBounds = 4096

// LinearBounds returns count bounds for a [Histogram]: start, start+width, and
// so on. It panics unless width is positive and count is from 1 to 4096.
func LinearBounds(start, width float64, count int) []float64 {
	if !(width > 0) {
		panic(fmt.Sprintf("striped: LinearBounds: width is %v, want more than 0", width))
	}
	return makeBounds(count, func(i float64) float64 {
		return start + float64(i*width) // the conversion forbids a fused multiply-add
	})
}

// ExponentialBounds returns count bounds for a [Histogram]: start, start×factor,
// and so on. It panics unless start is positive, factor is more than 1 and count
// is from 1 to 4096.
func ExponentialBounds(start, factor float64, count int) []float64 {
	if !(start > 0 && factor > 1) {
		panic(fmt.Sprintf("striped: ExponentialBounds: start is %v and factor %v, want more than 0 and 1", start, factor))
	}
	return makeBounds(count, func(i float64) float64 { return start * math.Pow(factor, i) })
}

func makeBounds(count int, bound func(i float64) float64) []float64 {
	if count < 1 || count > maxBounds {
		panic(fmt.Sprintf("striped: count of bounds is %d, want 1 to %d", count, maxBounds))
	}
	bounds := make([]float64, count)
	for i := range bounds {
		bounds[i] = bound(float64(i))
	}
	return bounds
}

// finiteBounds checks bounds, and returns them without a trailing +Inf.
func finiteBounds(bounds []float64) ([]float64, error) {
	if len(bounds) == 0 {
		return nil, errors.New("striped: no bounds: a histogram needs at least 1")
	}
	if len(bounds) > maxBounds {
		return nil, fmt.Errorf("striped: %d bounds: the limit is %d", len(bounds), maxBounds)
	}
	for i, bound := range bounds {
		if math.IsNaN(bound) || math.IsInf(bound, -1) {
			return nil, fmt.Errorf("striped: the bound at index %d is %v", i, bound)
		}
		if i > 0 && bound <= bounds[i-1] {
			return nil, fmt.Errorf("striped: the bound at index %d is %v, which is not above the %v before it", i, bound, bounds[i-1])
		}
	}
	if last := len(bounds) - 1; math.IsInf(bounds[last], 1) {
		return bounds[:last], nil
	}
	return bounds, nil
}
