package floatsum

import (
	"math"
	"math/big"
	"slices"
)

// A Running is a reading of a sum that is never reset. The difference of two readings is
// the sum of the terms between them, whatever came earlier: NaN and infinities are kept
// apart, and a huge term does not absorb the small ones after it.
//
// The terms come in segments. Closed segments are summed without rounding, and a reading
// may also have one open segment. The zero value is 0.
type Running struct {
	closed *big.Float // nil for 0; never changed once it is set
	open   float64

	// Segments with terms that are not finite are numbered from 1. These are the number of the
	// last of them, and of the last with NaN, +Inf and -Inf, or 0 for none.
	spoiled, nan, above, below uint32
}

// A Segment is some consecutive terms of a Running. The zero value is empty.
type Segment struct {
	Finite    Exact
	NonFinite float64 // the sum of the other terms: 0, NaN or an infinity
}

// Rounded returns the sum of all the terms.
func (s *Segment) Rounded() float64 {
	if s.NonFinite != 0 {
		return s.NonFinite
	}
	return s.Finite.Rounded()
}

// exactBits covers every float64, from 2^-1074 to 2^1024, with room for carries. A
// big.Float stores only the words that are in use.
const exactBits = 2200

// Open returns r, which must have no open segment, with the given one.
func (r Running) Open(segment *Segment) Running {
	if sum := segment.Finite.Rounded(); IsFinite(sum) {
		r.open = sum
	}
	all := segment.Rounded()
	if IsFinite(all) {
		return r
	}
	r.spoiled++
	switch {
	case all > 0:
		r.above = r.spoiled
	case all < 0:
		r.below = r.spoiled
	default:
		r.nan = r.spoiled
	}
	return r
}

// Close returns r, which must have no open segment, with one more closed segment.
func (r Running) Close(segment *Segment) Running {
	r = r.Open(segment)
	sum := r.open
	r.open = 0
	if sum == 0 {
		return r
	}
	closed := r.copyClosed()
	parts := segment.Finite.parts[:segment.Finite.n]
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

// WithoutNonFinite returns r as if all its terms had been finite.
func (r Running) WithoutNonFinite() Running {
	return Running{closed: r.closed, open: r.open, spoiled: r.spoiled}
}

// Since returns the sum of the terms that came after an earlier reading.
func (r Running) Since(earlier Running) float64 {
	if sum := r.NonFiniteSince(earlier); sum != 0 {
		return sum
	}
	return r.FiniteSince(earlier)
}

// NonFiniteSince is Since for the terms that are not finite. It returns 0, NaN or an infinity.
func (r Running) NonFiniteSince(earlier Running) (sum float64) {
	if r.nan != 0 && r.nan != earlier.nan {
		return math.NaN()
	}
	if r.above != 0 && r.above != earlier.above {
		sum += math.Inf(1)
	}
	if r.below != 0 && r.below != earlier.below {
		sum += math.Inf(-1)
	}
	return sum
}

// FiniteSince is Since for the finite terms.
func (r Running) FiniteSince(earlier Running) float64 {
	if r.closed == earlier.closed {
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
