package floatsum

import "math"

// An Exact adds floats without error, and rounds once. So its result does not
// depend on the order of the terms, and cannot fall when one of them rises. It never
// allocates. The zero value is 0.
//
// It keeps the sum as a list of floats, smallest first, whose binary digits do not
// overlap (Shewchuk, "Adaptive Precision Floating-Point Arithmetic", 1997).
type Exact struct {
	parts [maxParts]float64
	n     int
	plain float64 // the ordinary sum, which is the answer once a part is not finite
}

// Sums seldom need more than three parts. Past this many the smallest is dropped,
// which happens only if the terms differ by hundreds of orders of magnitude.
const maxParts = 16

// AddCompensated adds both words of c.
func (s *Exact) AddCompensated(c Compensated) {
	s.Add(c.High)
	s.Add(c.Low)
}

// Add adds x.
func (s *Exact) Add(x float64) {
	if x == 0 {
		return
	}
	s.plain += x
	kept := 0
	for _, part := range s.parts[:s.n] {
		var dropped float64
		x, dropped = twoSum(x, part)
		if dropped != 0 {
			s.parts[kept] = dropped
			kept++
		}
	}
	if kept == maxParts {
		kept = copy(s.parts[:], s.parts[1:])
	}
	s.parts[kept] = x
	s.n = kept + 1
}

// Rounded returns the float64 nearest to the sum.
func (s *Exact) Rounded() float64 {
	var sum, dropped float64
	left := s.n
	for left > 0 && dropped == 0 {
		left--
		sum, dropped = twoSum(sum, s.parts[left])
	}
	if !IsFinite(dropped) {
		return s.plain
	}
	// The parts added so far may lie exactly halfway between two floats, in which case
	// the hardware chose the even one. If the remaining parts have the sign of what was
	// dropped, the true sum is past the halfway point, and the other float is nearer.
	if left > 0 && (dropped < 0) == (s.parts[left-1] < 0) {
		other := sum + 2*dropped
		if other-sum == 2*dropped {
			return other
		}
	}
	return sum
}

// Compensated returns the sum in two words, which together round as the sum does. The sum
// must be finite.
func (s Exact) Compensated() Compensated {
	high := s.Rounded()
	s.Add(-high)
	low := s.Rounded()
	if high+low != high { // low was rounded up to exactly half of high's last digit
		low = math.Nextafter(low, 0)
	}
	return Compensated{high, low}
}
