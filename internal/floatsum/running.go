package floatsum

import (
	"math"
	"math/big"
	"slices"
)

// A Running is a reading of a sum that is never reset. The difference of two readings is
// the sum of the terms between them, whatever came earlier: NaN and infinities are only
// counted, and a huge term does not absorb the small ones after it.
//
// The terms come in segments. Closed segments are summed without rounding, and a reading
// may also have one open segment. The zero value is 0.
type Running struct {
	closed             *big.Float // nil for 0; never changed once it is set
	open               float64
	nans, above, below uint32 // segments whose sum was NaN, +Inf and -Inf
}

// exactBits covers every float64, from 2^-1074 to 2^1024, with room for carries. A
// big.Float stores only the words that are in use.
const exactBits = 2200

// Open returns r, which must have no open segment, with one that has the given sum.
func (r Running) Open(sum float64) Running {
	switch {
	case math.IsNaN(sum):
		r.nans++
	case math.IsInf(sum, 1):
		r.above++
	case math.IsInf(sum, -1):
		r.below++
	default:
		r.open = sum
	}
	return r
}

// Close returns r, which must have no open segment, with one more closed segment.
func (r Running) Close(segment *Exact) Running {
	sum := segment.Rounded()
	if sum == 0 || !IsFinite(sum) {
		return r.Open(sum)
	}
	closed := r.copyClosed()
	parts := segment.parts[:segment.n]
	if slices.ContainsFunc(parts, math.IsNaN) { // an error term overflowed, next to the largest float
		parts = []float64{sum}
	}
	for _, part := range parts {
		closed.Add(closed, big.NewFloat(part))
	}
	r.closed = closed
	return r
}

func (r Running) copyClosed() *big.Float {
	copied := new(big.Float).SetPrec(exactBits)
	if r.closed != nil {
		copied.Set(r.closed)
	}
	return copied
}

// Since returns the sum of the terms that came after an earlier reading.
func (r Running) Since(earlier Running) float64 {
	above := r.above != earlier.above
	below := r.below != earlier.below
	switch {
	case r.nans != earlier.nans || above && below:
		return math.NaN()
	case above:
		return math.Inf(1)
	case below:
		return math.Inf(-1)
	case r.closed == earlier.closed:
		return r.open - earlier.open
	}
	exact := r.copyClosed()
	exact.Add(exact, big.NewFloat(r.open))
	exact.Sub(exact, big.NewFloat(earlier.open))
	if earlier.closed != nil {
		exact.Sub(exact, earlier.closed)
	}
	sum, _ := exact.Float64()
	return sum
}
