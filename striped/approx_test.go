package striped_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

func checkApprox(t *testing.T, a *striped.Approx, want int64) {
	t.Helper()
	testkit.Equal(t, "Read", a.Read(), want)
	if off := a.ReadApprox() - want; off > a.MaxError() || off < -a.MaxError() {
		t.Errorf("ReadApprox is off by %d; MaxError is %d", off, a.MaxError())
	}
}

func TestApproxMatchesModel(t *testing.T) {
	testkit.SkipUnderRace(t)
	for _, batch := range []int64{1, 2, 100} {
		t.Run(fmt.Sprint("batch ", batch), func(t *testing.T) {
			a := striped.NewApprox(batch)
			var want int64
			compareColdAndHot(t, a, func(random *rand.Rand) {
				n := pick(random, 1, -1, batch-1, -batch, random.Int64N(1e6), -1e6, math.MaxInt64, math.MinInt64)
				a.Add(n)
				want += n
				checkApprox(t, a, want)
			})
		})
	}
}

func TestApproxLosesNothing(t *testing.T) {
	a := striped.NewApprox(7)
	writes := whileDraining(t, a, func(int) { a.Add(1) }, func() { a.ReadApprox() })
	checkApprox(t, a, writes)
}

func TestMaxErrorIsKnownBeforeUse(t *testing.T) {
	if got, least := striped.NewApprox(10).MaxError(), 9*int64(runtime.GOMAXPROCS(0)); got < least {
		t.Errorf("MaxError = %d, want at least %d", got, least)
	}
	testkit.Equal(t, "MaxError for a batch of 1", striped.NewApprox(1).MaxError(), 0)
	testkit.SetProcs(t, 4)
	if got := striped.NewApprox(math.MaxInt64).MaxError(); got < math.MaxInt64-1 {
		t.Errorf("MaxError wrapped to %d", got)
	}
}
