package buckets

import "math"

// At scale s, each doubling of magnitude is cut into 2^s buckets. With b = 2^(2^-s),
// the bucket of index i holds the magnitudes above b^(i-1), up to and including b^i.
// These are the buckets of Prometheus's native histograms. OpenTelemetry's are the
// same, but each has an index one lower.
const (
	FinestScale   = 8   // the finest that Prometheus takes
	CoarsestScale = -10 // the coarsest that OpenTelemetry makes
)

// These describe a float64.
const (
	MantissaBits = 52
	ExponentBias = 1023
)

// octave holds the boundaries from 1 up to 2 at the finest scale. Those of a coarser
// scale are among them.
//
// Each is a product of roots of two, taken from the largest down. Rounding in that
// order gives the very floats that Prometheus's client compares with.
var octave = func() (bounds [1 << FinestScale]float64) {
	roots := [FinestScale]float64{ // 2^(1/256), 2^(2/256), 2^(4/256), and so on
		1.0027112750502025, 1.0054299011128027, 1.0108892860517005, 1.0218971486541166, 1.0442737824274138, 1.0905077326652577, 1.189207115002721, 1.414213562373095,
	}
	for i := range bounds {
		bounds[i] = 1
		for bit := FinestScale - 1; bit >= 0; bit-- {
			if i>>bit&1 != 0 {
				bounds[i] *= roots[bit]
			}
		}
	}
	return bounds
}()

// A float's bits are nearly its logarithm: the exponent is the whole part, and the
// mantissa is roughly the fraction. Adding a correction for the mantissa's leading
// bits makes the first 8 bits of the fraction exact.
//
// The mantissa's leading bits choose a slot of this table. A slot is narrower than any
// bucket, so it spans at most two. Its correction is chosen so that, for a mantissa in
// the lower bucket, the sum's top 8 fraction bits are that bucket's number, and for one in
// the upper bucket the addition carries into those bits and raises the number by one.
// A correction may be negative, and wrap around.
const slotBits = FinestScale + 1

var corrections = func() (table [1 << slotBits]uint64) {
	const slotWidth = 1 << (MantissaBits - slotBits)
	mantissaOf := func(i int) uint64 { return math.Float64bits(octave[i]) % (1 << MantissaBits) }
	next := 0 // the first boundary that is not below the slot
	for slot := range table {
		start := uint64(slot) * slotWidth
		for next < len(octave) && mantissaOf(next) < start {
			next++
		}
		firstToCarry := start + slotWidth
		if next < len(octave) {
			firstToCarry = min(firstToCarry, mantissaOf(next)+1)
		}
		table[slot] = uint64(next)<<(MantissaBits-FinestScale) - firstToCarry
	}
	return table
}()

// LogBits returns v's sign bit, and then the base-2 logarithm of its magnitude in
// fixed point, biased as an exponent is. A boundary counts with what is below it.
// The result is right for a normal v, down to the finest scale. Zero, an infinity or NaN
// may land in a neighbouring octave.
func LogBits(v float64) uint64 {
	bits := math.Float64bits(v)
	return bits + corrections[bits>>(MantissaBits-slotBits)%(1<<slotBits)]
}

// IndexOf returns the index of the bucket of v, which is finite and not zero.
func IndexOf(v float64, scale int) int {
	fraction, exponent := math.Frexp(math.Abs(v)) // this makes a subnormal normal
	finest := int(LogBits(fraction)>>(MantissaBits-FinestScale)) + (exponent-ExponentBias)<<FinestScale
	return finest>>(FinestScale-scale) + 1
}

// Bound returns the largest magnitude in the bucket with the given index.
func Bound(index, scale int) float64 { return timesBound(1, index, scale) }

// CoarserIndex returns the index of the bucket that holds the given one, at a scale
// that is lower by steps.
func CoarserIndex(index, steps int) int { return (index-1)>>steps + 1 }

// timesBound returns x times b^index, without overflowing on the way.
func timesBound(x float64, index, scale int) float64 {
	finest := index << (FinestScale - scale)
	return math.Ldexp(x*octave[finest&(len(octave)-1)], finest>>FinestScale)
}

// RelativeErrorAt returns the most by which the middle of a bucket can differ from a value in it.
func RelativeErrorAt(scale int) float64 {
	b := Bound(1, scale)
	return (b - 1) / (b + 1)
}

// middleOf returns the magnitude that is as near, in proportion, to both ends of a bucket.
func middleOf(index, scale int) float64 {
	inverseOfB := Bound(-1, scale)
	return timesBound(2/(1+inverseOfB), index-1, scale)
}
