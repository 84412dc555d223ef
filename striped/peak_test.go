package striped_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

type extreme interface {
	Observe(int64)
	Read() (int64, bool)
	Drain() (int64, bool)
}

// hotMax returns a Max that is hot and empty.
func hotMax() *striped.Max {
	m, next := new(striped.Max), rising()
	testkit.Heat(m, func() { m.Observe(next()) })
	m.Drain()
	return m
}

func TestMaxMatchesModel(t *testing.T) { testExtreme(t, new(striped.Max), slices.Max) }
func TestMinMatchesModel(t *testing.T) { testExtreme(t, new(striped.Min), slices.Min) }

func testExtreme(t *testing.T, m extreme, best func([]int64) int64) {
	var observed []int64
	compareColdAndHot(t, m, func(random *rand.Rand) {
		if random.IntN(2) == 0 {
			v := pick(random, math.MinInt64, math.MinInt64+1, -1, 0, 1, math.MaxInt64, int64(random.Uint64()))
			m.Observe(v)
			observed = append(observed, v)
			return
		}
		want, wantOK, read := int64(0), len(observed) > 0, m.Read
		if wantOK {
			want = best(observed)
		}
		if random.IntN(2) == 0 {
			read, observed = m.Drain, nil
		}
		if got, ok := read(); got != want || ok != wantOK {
			t.Errorf("got %d, %v, want %d, %v", got, ok, want, wantOK)
		}
	})
}

// Each round's peak is lower than the last, so only a Drain in that round can
// report it, and no Drain may report an earlier one again.
func TestRacingDrainNeverLosesThePeak(t *testing.T) {
	testkit.SetProcs(t, 2)
	m := hotMax()
	var mu sync.Mutex
	highest := int64(math.MinInt64)
	drain := func() {
		if v, ok := m.Drain(); ok {
			highest = max(highest, v)
		}
	}
	defer testkit.InBackground(func() {
		mu.Lock()
		defer mu.Unlock()
		for range 10 {
			drain()
		}
	})()
	var peak int64
	testkit.For(t, 2*raceTime, func() {
		peak -= 100
		for v := peak - 50; v <= peak; v++ {
			m.Observe(v)
		}
		m.Observe(peak - 1) // this settles a cell that the peak was late for
		mu.Lock()
		defer mu.Unlock()
		drain()
		testkit.Equal(t, "the drained peak", highest, peak)
		highest = math.MinInt64
	})
}

func TestMaxKeepsThePeakThroughChurn(t *testing.T) {
	testkit.SetProcs(t, 2) // so that the column must grow under Churn
	m := hotMax()
	testkit.Churn(t, 8, 50_000, func(goroutine, round int) {
		v := int64(8*round + goroutine)
		m.Observe(v)
		if round%64 == 0 {
			if got, _ := m.Read(); got < v {
				t.Errorf("Read = %d after Observe(%d)", got, v)
			}
		}
	})
	got, _ := m.Drain()
	testkit.Equal(t, "Drain", got, 8*50_000-1)
}

// Losses raise the base to a cell's rank. One that was drained must not come back.
func TestDrainedPeakIsReportedOnce(t *testing.T) {
	m := hotMax()
	for round := range int64(50) {
		peak := 1_000_000 - 10_000*round
		for v := peak - 500; v <= peak; v++ {
			m.Observe(v)
		}
		for range 600 {
			m.Observe(peak - 1)
		}
		got, _ := m.Drain()
		testkit.Equal(t, "Drain", got, peak)
		_, ok := m.Drain()
		testkit.Equal(t, "a second Drain has a value", ok, false)
	}
}
