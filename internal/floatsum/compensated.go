// Package floatsum adds floating-point numbers more accurately than + does.
package floatsum

import "math"

// IsFinite reports whether x is neither infinite nor NaN.
func IsFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// A Compensated is the sum High+Low, where Low gathers what rounding has dropped
// from High. It has about twice a float64's digits. The zero value is 0.
type Compensated struct{ High, Low float64 }

// twoSum returns a+b rounded, and exactly what the rounding dropped. The second
// result is NaN if the sum is not finite.
func twoSum(a, b float64) (sum, dropped float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}

// Plus returns c+x. If that is not finite, its Low is NaN.
func (c Compensated) Plus(x float64) Compensated {
	high, dropped := twoSum(c.High, x)
	return Compensated{high, c.Low + dropped}
}

// Minus returns c-other. If that is not finite, its Low is NaN.
func (c Compensated) Minus(other Compensated) Compensated {
	high, dropped := twoSum(c.High, -other.High)
	return Compensated{high, (c.Low - other.Low) + dropped}
}

// Moderate reports whether c is a number below about 1e154 in magnitude. The
// difference of two such sums cannot overflow.
func (c Compensated) Moderate() bool { return c.High*c.High <= math.MaxFloat64 }
