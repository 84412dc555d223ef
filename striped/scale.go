package striped

import "math"

// At scale s, each doubling of magnitude is cut into 2^s buckets. With b = 2^(2^-s),
// the bucket of index i holds the magnitudes above b^(i-1), up to and including b^i.
// These are the buckets of Prometheus's native histograms. OpenTelemetry's are the
// same, but each has an index one lower.
const (
	finestScale   = 8   // the finest that Prometheus takes
	coarsestScale = -10 // the coarsest that OpenTelemetry makes
	defaultScale  = 5

	mantissaBits = 52
	exponentBias = 1023
)

// octave holds the boundaries from 1 up to 2 at the finest scale. Those of a coarser
// scale are among them.
//
// Each is a product of roots of two, taken from the largest down. Rounding in that
// order gives the very floats that Prometheus's client compares with.
var octave = func() (bounds [1 << finestScale]float64) {
	roots := [finestScale]float64{ // 2^(1/256), 2^(2/256), 2^(4/256), and so on
		1.0027112750502025, 1.0054299011128027, 1.0108892860517005, 1.0218971486541166, 1.0442737824274138, 1.0905077326652577, 1.189207115002721, 1.414213562373095,
	}
	for i := range bounds {
		bounds[i] = 1
		for bit := finestScale - 1; bit >= 0; bit-- {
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
// A slot of this table is narrower than any bucket, so at most one boundary falls
// in it. Its correction makes the mantissas past that boundary carry. A correction
// may be negative, and wrap around.
const slotBits = finestScale + 1

var corrections = func() (table [1 << slotBits]uint64) {
	const slotWidth = 1 << (mantissaBits - slotBits)
	mantissaOf := func(i int) uint64 { return math.Float64bits(octave[i]) % (1 << mantissaBits) }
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
		table[slot] = uint64(next)<<(mantissaBits-finestScale) - firstToCarry
	}
	return table
}()

// logBits returns v's sign bit, and then the base-2 logarithm of its magnitude in
// fixed point, biased as an exponent is. A boundary counts with what is below it.
// The result is right for a normal v, down to the finest scale. Zero, an infinity or NaN
// may land in a neighbouring octave.
func logBits(v float64) uint64 {
	bits := math.Float64bits(v)
	return bits + corrections[bits>>(mantissaBits-slotBits)%(1<<slotBits)]
}

// indexOf returns the index of the bucket of v, which is finite and not zero.
func indexOf(v float64, scale int) int {
	fraction, exponent := math.Frexp(math.Abs(v)) // this makes a subnormal normal
	finest := int(logBits(fraction)>>(mantissaBits-finestScale)) + (exponent-exponentBias)<<finestScale
	return finest>>(finestScale-scale) + 1
}

// timesBound returns x times b^index, without overflowing on the way.
func timesBound(x float64, index, scale int) float64 {
	finest := index << (finestScale - scale)
	return math.Ldexp(x*octave[finest&(len(octave)-1)], finest>>finestScale)
}

// relativeErrorAt returns the most by which middleOf can differ from a value in its bucket.
func relativeErrorAt(scale int) float64 {
	b := timesBound(1, 1, scale)
	return (b - 1) / (b + 1)
}

// middleOf returns the magnitude that is as near, in proportion, to both ends of a bucket.
func middleOf(index, scale int) float64 {
	inverseOfB := timesBound(1, -1, scale)
	return timesBound(2/(1+inverseOfB), index-1, scale)
}
