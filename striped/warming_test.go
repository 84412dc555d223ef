package striped_test

import (
	"sync/atomic"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

// A tally is a value that is written by ones. Its take returns how many writes
// there have been since the last take, and checks the type's own promises.
type tally struct {
	write func()
	take  func() int64
}

func sinceLast(t *testing.T, read func() int64) func() int64 {
	var last int64
	return func() int64 {
		before := last
		last = read()
		if last < before {
			t.Errorf("a reading fell from %d to %d", before, last)
		}
		return last - before
	}
}

var tallies = map[string]func(*testing.T) tally{
	"Float64": func(*testing.T) tally {
		f := new(striped.Float64)
		return tally{func() { f.Add(1) }, func() int64 { return int64(f.Swap(0)) }}
	},
	"Max": func(*testing.T) tally {
		m, next, highest := new(striped.Max), new(atomic.Int64), int64(0)
		return tally{func() { m.Observe(next.Add(1)) }, func() int64 {
			before := highest
			v, _ := m.Drain()
			highest = max(highest, v)
			return highest - before
		}}
	},
	"InFlight": func(t *testing.T) tally {
		g := new(striped.InFlight)
		var last int64
		return tally{func() { g.Inc(); g.Inc(); g.Dec() }, func() int64 {
			before := last
			last = g.Read()
			return last - before
		}}
	},
	"Histogram": func(t *testing.T) tally {
		h := newHistogram(1, 2)
		return tally{func() { h.Observe(2) }, func() int64 {
			s := h.Drain()
			if s.Sum != 2*float64(s.Count) || s.Buckets[1] != s.Count {
				t.Errorf("%v does not add up", s)
			}
			return int64(s.Count)
		}}
	},
	"Sketch": func(t *testing.T) tally {
		sketch := striped.NewSketch(0.5) // its cells are small, so it soon pays for them
		return tally{func() { sketch.Observe(2) }, func() int64 {
			s := sketch.Drain()
			if s.Sum != 2*float64(s.Count) {
				t.Errorf("%v does not add up", s)
			}
			return int64(s.Count)
		}}
	},
	"Quota": func(t *testing.T) tally {
		q := striped.NewQuota(2 * writesEach)
		return tally{func() { testkit.Equal(t, "TryAcquire", q.TryAcquire(1), true) }, sinceLast(t, q.Used)}
	},
	"Map": func(t *testing.T) tally {
		m := new(striped.Map[int])
		takes := 0
		return tally{func() { m.Add(0, 1) }, func() int64 {
			takes++
			if takes%8 != 0 && m.Read(0) < 250 { // near the write that takes a column
				return 0
			}
			return m.Delete(0)
		}}
	},
}

// At 3 Ps, two writers take every type here past the rate at which it turns hot.
const writesEach = 5500

// Each of many values turns hot while two goroutines write it and a third takes.
func TestNothingIsLostInTurningHot(t *testing.T) {
	testkit.SetProcs(t, 3)
	for name, create := range tallies {
		t.Run(name, func(t *testing.T) {
			testkit.For(t, raceTime, func() {
				value := create(t)
				var taken int64
				testkit.Parallel(3, func(i int) {
					if i > 0 {
						for range writesEach {
							value.write()
						}
						return
					}
					for range 100 {
						taken += value.take()
					}
				})
				for range 8 {
					taken += value.take()
				}
				testkit.Equal(t, "writes taken", taken, 2*writesEach)
			})
		})
	}
}
