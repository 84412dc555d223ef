package striped_test

import (
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

func heatInFlight(g *striped.InFlight) {
	testkit.Heat(g, func() {
		g.Inc()
		g.Dec()
	})
}

func TestInFlightMatchesModel(t *testing.T) {
	var g striped.InFlight
	var want int64
	compareColdAndHot(t, &g, func(random *rand.Rand) {
		if want > 0 && random.IntN(2) == 0 {
			g.Dec()
			want--
		} else {
			g.Inc()
			want++
		}
		testkit.Equal(t, "Read", g.Read(), want)
	})
}

// One request lasts the whole test. Others begin on one goroutine and end on
// another, at most 4 at a time, and 2 calls can be running when a Read begins.
func TestInFlightStaysWithinTheTruth(t *testing.T) {
	testkit.SetProcs(t, 64) // a tall column makes a Read long
	var g striped.InFlight
	heatInFlight(&g)
	var begun, ended atomic.Int64
	g.Inc()
	defer testkit.InBackground(func() {
		if begun.Load()-ended.Load() < 4 {
			g.Inc()
			begun.Add(1)
		} else {
			runtime.Gosched()
		}
	})()
	defer testkit.InBackground(func() {
		if ended.Load() < begun.Load() {
			g.Dec()
			ended.Add(1)
		} else {
			runtime.Gosched()
		}
	})()
	testkit.For(t, 2*raceTime, func() {
		if got := g.Read(); got < 1 || got > 1+4+2 {
			t.Errorf("Read = %d, want 1 to 7", got)
		}
	})
}

// With more threads than cores, the system deschedules the reader in mid-read
// for whole time slices, in which thousands of requests begin and end.
func TestInFlightIsNotInflatedByADelayedReader(t *testing.T) {
	testkit.SetProcs(t, 64)
	const writers = 8
	var g striped.InFlight
	heatInFlight(&g)
	for range writers {
		defer testkit.InBackground(func() {
			g.Inc()
			g.Dec()
		})()
	}
	testkit.For(t, 2*raceTime, func() {
		if got := g.Read(); got < 0 || got > 2*writers {
			t.Errorf("Read = %d, want 0 to %d", got, 2*writers)
		}
	})
}

func TestInFlightIsExactAfterChurn(t *testing.T) {
	var g striped.InFlight
	whileDraining(t, &g, func(round int) {
		g.Inc()
		if round%2 == 0 {
			g.Dec()
		}
	}, func() { g.Read() })
	testkit.Equal(t, "Read", g.Read(), 400_000)
}

// The closer either sees the worker, or the worker sees the flag. The race
// detector checks that the work happens before a Read of zero.
func TestInFlightGuardsAShutdown(t *testing.T) {
	testkit.SetProcs(t, 2)
	var (
		g              striped.InFlight
		closing, inUse atomic.Bool
		resource       int
	)
	heatInFlight(&g)
	defer testkit.InBackground(func() {
		g.Inc()
		if !closing.Load() {
			inUse.Store(true)
			resource++
			inUse.Store(false)
		}
		g.Dec()
	})()
	testkit.For(t, raceTime, func() {
		closing.Store(true)
		for g.Read() != 0 {
			runtime.Gosched()
		}
		resource = 0
		testkit.Equal(t, "in use after a Read of zero", inUse.Load(), false)
		closing.Store(false)
	})
}
