// Package hook lets package export read what the public types do not show. The package
// that has a type sets its function here, while it initialises.
package hook

// Int64Total returns the running total of an *atomiccounter.Int64: its value, plus what
// resets have taken.
var Int64Total func(counter any) int64

// Carry returns what a Swap from old to next must add to a number's carried amount. The
// running total is that amount plus the number.
//
// The running total then rises by what Prometheus would count, had it scraped just before
// and just after: all of next for a Swap that lowers the number, and the difference for
// one that raises it. A negative number counts as zero.
//
// From 100 to 20 it carries 100, so the total rises by 20. From 100 to 130 it carries nothing.
// From 100 to -5 it carries 105, so the total stays level and later adds count in full.
func Carry[N int64 | float64](old, next N) N {
	if next < old {
		return old - min(next, 0)
	}
	return min(old, 0) - min(next, 0)
}
