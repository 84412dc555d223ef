package floatsum

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// Terms of a few bits each, far apart and of both signs, make ties and cancel.
func TestExactSumRoundsOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var sum Exact
		exact := new(big.Float).SetPrec(400)
		var terms []float64
		for range 1 + random.IntN(8) {
			x := math.Ldexp(float64(random.IntN(7)-3), 53*random.IntN(4)+random.IntN(3))
			terms = append(terms, x)
			sum.Add(x)
			exact.Add(exact, big.NewFloat(x))
		}
		if want, _ := exact.Float64(); sum.Rounded() != want {
			t.Fatalf("the sum of %x is %x, want %x", terms, sum.Rounded(), want)
		}
		if c := sum.Compensated(); c.High+c.Low != sum.Rounded() {
			t.Fatalf("the sum of %x is %x in two words, and %x in one", terms, c, sum.Rounded())
		}
	}
}

func TestExactSumOverflowsAsAFloatDoes(t *testing.T) {
	var sum Exact
	sum.Add(math.MaxFloat64)
	sum.Add(math.MaxFloat64)
	if got := sum.Rounded(); !math.IsInf(got, 1) {
		t.Errorf("the sum is %v, want +Inf", got)
	}
}

func TestCompensatedKeepsSmallTermsBesideALargeOne(t *testing.T) {
	large := Compensated{}.Plus(1e18)
	sum := large
	for range 1000 {
		sum = sum.Plus(0.25)
	}
	if rest := sum.Minus(large); rest.High+rest.Low != 250 {
		t.Errorf("the small terms come to %v, want 250", rest)
	}
}

func TestModerate(t *testing.T) {
	for x, want := range map[float64]bool{0: true, -1e154: true, 1e155: false, math.Inf(-1): false, math.NaN(): false} {
		if got := (Compensated{High: x}).Moderate(); got != want {
			t.Errorf("Moderate is %v for %v", got, x)
		}
	}
}

func TestEachSegmentOfARunningSumStandsAlone(t *testing.T) {
	sums := []float64{0.1, 1e300, 1e200, 1e18, 5e-324, math.NaN(), 0.3, math.Inf(1), 0, math.Inf(-1), math.MaxFloat64, math.MaxFloat64, -7}
	var last Running
	for _, want := range sums {
		var segment Segment
		if IsFinite(want) {
			segment.Finite.Add(want)
		} else {
			segment.NonFinite = want
		}
		for _, now := range []Running{last.Open(&segment), last.Close(&segment)} {
			if got := now.Since(last); math.Float64bits(got) != math.Float64bits(want) {
				t.Errorf("a segment of %v reads as %v", want, got)
			}
		}
		last = last.Close(&segment)
	}
	if got := last.Since(Running{}); !math.IsNaN(got) {
		t.Errorf("the whole sum is %v, want NaN", got)
	}
}
