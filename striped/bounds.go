package striped

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

const maxBounds = 4096

// LinearBounds returns count bounds for a [Histogram]: start, start+width, and
// so on. It works in decimal, so three steps of 0.1 give 0.3. It panics unless
// start is finite, width is finite and positive, and count is from 1 to 4096.
func LinearBounds(start, width float64, count int) []float64 {
	if !(width > 0 && isFinite(width) && isFinite(start)) {
		panic(fmt.Sprintf("striped: LinearBounds: start is %v and width is %v, want both finite and a width of more than 0", start, width))
	}
	bounds := makeBounds(count)
	bound := asWritten(start)
	step := asWritten(width)
	for i := range bounds {
		bounds[i], _ = bound.Float64()
		bound.Add(bound, step)
	}
	return bounds
}

// ExponentialBounds returns count bounds for a [Histogram]: start, start×factor,
// and so on. It works in decimal, so 1e-6 times 10 twice gives 1e-4. It panics
// unless start and factor are finite, start is positive, factor is more than 1
// and count is from 1 to 4096.
func ExponentialBounds(start, factor float64, count int) []float64 {
	if !(start > 0 && factor > 1 && isFinite(start) && isFinite(factor)) {
		panic(fmt.Sprintf("striped: ExponentialBounds: start is %v and factor %v, want finite numbers of more than 0 and 1", start, factor))
	}
	bounds := makeBounds(count)

	// Exact products would grow by a word at each step. These are good to 70
	// digits, so rounding to 60 restores any that has a short decimal form.
	const bits, digits = 256, 60
	bound := new(big.Float).SetPrec(bits).SetRat(asWritten(start))
	step := new(big.Float).SetPrec(bits).SetRat(asWritten(factor))
	for i := range bounds {
		bounds[i], _ = strconv.ParseFloat(bound.Text('e', digits), 64) // +Inf if out of range
		if isFinite(bounds[i]) {
			bound.Mul(bound, step)
		}
	}
	return bounds
}

// asWritten returns the number that a caller meant by x: its shortest decimal,
// as for 0.1, unless x is shorter still in binary, as a power of two is.
func asWritten(x float64) *big.Rat {
	decimal := strconv.FormatFloat(math.Abs(x), 'e', -1, 64)
	mantissa, _, _ := strings.Cut(strings.Replace(decimal, ".", "", 1), "e")
	decimalBits := float64(len(mantissa)) * math.Log2(10)
	if float64(big.NewFloat(x).MinPrec()) < decimalBits {
		return new(big.Rat).SetFloat64(x)
	}
	meant, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'e', -1, 64))
	return meant
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func makeBounds(count int) []float64 {
	if count < 1 || count > maxBounds {
		panic(fmt.Sprintf("striped: count of bounds is %d, want 1 to %d", count, maxBounds))
	}
	return make([]float64, count)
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
