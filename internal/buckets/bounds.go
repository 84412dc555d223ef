package buckets

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/atomiccounter/atomiccounter/internal/floatsum"
)

// MaxBounds is the most bounds that FiniteBounds accepts.
const MaxBounds = 4096

// FillLinear sets bounds to start, start+width, and so on, working in decimal. Both
// numbers must be finite.
func FillLinear(bounds []float64, start, width float64) {
	bound := asWritten(start)
	step := asWritten(width)
	for i := range bounds {
		bounds[i], _ = bound.Float64()
		bound.Add(bound, step)
	}
}

// FillExponential sets bounds to start, start×factor, and so on, working in decimal.
// Both numbers must be finite.
func FillExponential(bounds []float64, start, factor float64) {
	// Exact products would grow by a word at each step. These are good to 70
	// digits, so rounding to 60 restores any that has a short decimal form.
	const bits, digits = 256, 60
	bound := new(big.Float).SetPrec(bits).SetRat(asWritten(start))
	step := new(big.Float).SetPrec(bits).SetRat(asWritten(factor))
	for i := range bounds {
		bounds[i], _ = strconv.ParseFloat(bound.Text('e', digits), 64) // +Inf if out of range
		if floatsum.IsFinite(bounds[i]) {
			bound.Mul(bound, step)
		}
	}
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

// FiniteBounds checks bounds, and returns them without a trailing +Inf.
func FiniteBounds(bounds []float64) ([]float64, error) {
	if len(bounds) == 0 {
		return nil, errors.New("no bounds: a histogram needs at least 1")
	}
	if len(bounds) > MaxBounds {
		return nil, fmt.Errorf("%d bounds: the limit is %d", len(bounds), MaxBounds)
	}
	err := checkRising(bounds)
	if err != nil {
		return nil, err
	}
	if last := len(bounds) - 1; math.IsInf(bounds[last], 1) {
		return bounds[:last], nil
	}
	return bounds, nil
}

func checkRising(bounds []float64) error {
	for i, bound := range bounds {
		if math.IsNaN(bound) || math.IsInf(bound, -1) {
			return fmt.Errorf("the bound at index %d is %v", i, bound)
		}
		if i > 0 && bound <= bounds[i-1] {
			return fmt.Errorf("the bound at index %d is %v, which is not above the %v before it", i, bound, bounds[i-1])
		}
	}
	return nil
}
