package striped_test

import (
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

func heatFloat64(f *striped.Float64) { testkit.Heat(f, func() { f.Add(0) }) }

func TestFloat64MatchesModel(t *testing.T) {
	var f striped.Float64
	var want float64
	compareColdAndHot(t, &f, func(random *rand.Rand) {
		x := float64(random.IntN(2000)-1000) / 8 // sums of these are exact in any order
		switch random.IntN(20) {
		case 0:
			f.Set(x)
			want = x
		case 1:
			testkit.Equal(t, "Swap", f.Swap(x), want)
			want = x
		default:
			f.Add(x)
			want += x
		}
		testkit.Equal(t, "Read", f.Read(), want)
	})
}

func TestFloat64SetForgets(t *testing.T) {
	for _, poison := range []float64{1e17, 1e100, math.Inf(1), math.Inf(-1), math.NaN()} {
		var f striped.Float64
		heatFloat64(&f)
		f.Set(poison)
		testkit.Parallel(8, func(int) {
			for range 1000 {
				f.Add(poison)
				f.Add(poison / 1e20) // this goes to the rounding error
			}
		})
		f.Set(0.25)
		f.Add(1)
		testkit.Equal(t, "Read", f.Read(), 1.25)
	}
}

func TestFloat64SwapTakesEachAddOnce(t *testing.T) {
	var f striped.Float64
	var halves atomic.Int64
	writes := whileDraining(t, &f, func(int) { f.Add(0.5) }, func() { halves.Add(int64(2 * f.Swap(0))) })
	testkit.Equal(t, "adds taken", halves.Load(), writes)
}

// The sum is only ever 0 or 1, but halfway through a Set it would be 2.
func TestFloat64ReadDoesNotStraddleASet(t *testing.T) {
	testkit.SetProcs(t, 64)
	var f striped.Float64
	heatFloat64(&f)
	defer testkit.InBackground(func() {
		f.Add(1)
		f.Set(1)
		f.Set(0)
	})()
	testkit.For(t, raceTime, func() {
		if got := f.Read(); got != 0 && got != 1 {
			t.Errorf("Read = %v, want 0 or 1", got)
		}
	})
}

// The cells grow to 5e11 and -5e11, while the sum stays near zero.
func TestFloat64GaugeStaysAccurate(t *testing.T) {
	var f striped.Float64
	heatFloat64(&f)
	random := rand.New(rand.NewPCG(1, 2))
	terms := make([]float64, 200_000)
	for i := range terms {
		terms[i] = 5e6 * random.Float64()
	}
	testkit.Parallel(2, func(goroutine int) {
		for i, term := range terms {
			if goroutine == 1 { // in the same order, the two cells' rounding errors would cancel
				term = -terms[len(terms)-1-i]
			}
			f.Add(term)
		}
	})
	if got := f.Read(); math.Abs(got) > 1e-9 {
		t.Errorf("Read = %v, want 0", got)
	}
}

func TestFloat64ReadingsNeverFall(t *testing.T) {
	for _, start := range []float64{0, -3e5, 1e15} {
		var f striped.Float64
		heatFloat64(&f)
		f.Set(start)
		last := start
		stop := testkit.InBackground(func() {
			now := f.Read()
			if now < last {
				t.Errorf("Read fell from %v to %v", last, now)
			}
			last = now
		})
		testkit.For(t, raceTime, func() {
			for round := range 1000 {
				f.Add([]float64{0.1, 1e-12, 3.3, 1e-17}[round%4])
			}
		})
		stop()
	}
}

func TestFloat64OverflowsAsAFloatDoes(t *testing.T) {
	var cold, hot striped.Float64
	heatFloat64(&hot)
	testOverflow(t, &cold)
	testOverflow(t, &hot)
}

func testOverflow(t *testing.T, f *striped.Float64) {
	for range 1000 {
		f.Add(math.MaxFloat64 / 8)
		f.Add(-math.MaxFloat64 / 8)
	}
	testkit.Equal(t, "a sum that never overflowed", f.Read(), 0)
	for range 1000 {
		f.Add(math.MaxFloat64 / 8)
	}
	testkit.Equal(t, "one that did", f.Swap(1), math.Inf(1))
	f.Add(1)
	testkit.Equal(t, "the next", f.Read(), 2)
}

func TestSumsNextToTheLargestFloatStayFinite(t *testing.T) {
	const lastDigit = 0x1p971
	var f striped.Float64
	f.Add(-1.5 * lastDigit)
	f.Add(math.MaxFloat64)
	h := newHistogram(1)
	h.Observe(math.MaxFloat64)
	for range 6 {
		h.Observe(-lastDigit / 4)
	}
	for _, sum := range []float64{f.Read(), h.Drain().Sum} {
		testkit.Equal(t, "the sum is near the largest float", math.Abs(math.MaxFloat64-sum) <= 2*lastDigit, true)
	}
}
