package striped

// An exactSum adds floats without error, and rounds once. So its result does not
// depend on the order of the terms, and cannot fall when one of them rises. The
// zero value is 0.
//
// It keeps the sum as a list of floats, smallest first, whose binary digits do not
// overlap (Shewchuk, "Adaptive Precision Floating-Point Arithmetic", 1997).
type exactSum struct {
	parts [maxParts]float64
	n     int
	plain float64 // the ordinary sum, which is the answer once a part is not finite
}

// Sums seldom need more than three parts. Past this many the smallest is dropped,
// which takes terms that differ by hundreds of orders of magnitude, or malice.
const maxParts = 16

func (s *exactSum) addCompensated(c compensated) {
	s.add(c.high)
	s.add(c.low)
}

func (s *exactSum) add(x float64) {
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

// rounded returns the float64 nearest to the sum.
func (s *exactSum) rounded() float64 {
	var sum, dropped float64
	left := s.n
	for left > 0 && dropped == 0 {
		left--
		sum, dropped = twoSum(sum, s.parts[left])
	}
	if !isFinite(dropped) {
		return s.plain
	}
	// If that rounding broke a tie, the smaller parts may show that it was none.
	if left > 0 && (dropped < 0) == (s.parts[left-1] < 0) {
		other := sum + 2*dropped
		if other-sum == 2*dropped {
			return other
		}
	}
	return sum
}
