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
	value any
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
		return tally{f, func() { f.Add(1) }, func() int64 { return int64(f.Swap(0)) }}
	},
	"Max": func(*testing.T) tally {
		m, next, highest := new(striped.Max), new(atomic.Int64), int64(0)
		return tally{m, func() { m.Observe(next.Add(1)) }, func() int64 {
			before := highest
			v, _ := m.Drain()
			highest = max(highest, v)
			return highest - before
		}}
	},
	"InFlight": func(t *testing.T) tally {
		g := new(striped.InFlight)
		var last int64
		return tally{g, func() { g.Inc(); g.Inc(); g.Dec() }, func() int64 {
			before := last
			last = g.Read()
			return last - before
		}}
	},
	"Histogram": func(t *testing.T) tally {
		h := newHistogram(1, 2)
		return tally{h, func() { h.Observe(2) }, func() int64 {
			s := h.Drain()
			if s.Sum != 2*float64(s.Count) || s.Buckets[1] != s.Count {
				t.Errorf("%v does not add up", s)
			}
			return int64(s.Count)
		}}
	},
	"Sketch": func(t *testing.T) tally {
		sketch := striped.NewSketch(0.5) // its cells are small, so it soon pays for them
		return tally{sketch, func() { sketch.Observe(2) }, func() int64 {
			s := sketch.Drain()
			if s.Sum != 2*float64(s.Count) {
				t.Errorf("%v does not add up", s)
			}
			return int64(s.Count)
		}}
	},
	"Quota": func(t *testing.T) tally {
		q := striped.NewQuota(1 << 40)
		return tally{q, func() { testkit.Equal(t, "TryAcquire", q.TryAcquire(1), true) }, sinceLast(t, q.Used)}
	},
	"Map": func(t *testing.T) tally {
		probe := new(striped.Map[int])
		nearlyHot := int64(testkit.Heat(probe, func() { probe.Add(0, 1) })) - 6
		m := new(striped.Map[int])
		var deleted int64
		deletesLeft := 4 // or the key might never stay long enough to turn hot
		return tally{m, func() { m.Add(0, 1) }, sinceLast(t, func() int64 {
			if deletesLeft > 0 && m.Read(0) >= nearlyHot { // so that it races the taking of a column
				deletesLeft--
				deleted += m.Delete(0)
			}
			return deleted + m.Read(0)
		})}
	},
}

// Each of many values turns hot while two goroutines write it and a third takes.
func TestNothingIsLostInTurningHot(t *testing.T) {
	const writesOnceHot = 200
	testkit.SetProcs(t, 3)
	for name, create := range tallies {
		t.Run(name, func(t *testing.T) {
			testkit.For(t, raceTime, func() {
				subject := create(t)
				var written atomic.Int64
				var taken int64
				stop := testkit.InBackground(func() { taken += subject.take() })
				testkit.Parallel(2, func(int) {
					toHeat := testkit.Heat(subject.value, subject.write)
					for range writesOnceHot {
						subject.write()
					}
					written.Add(int64(toHeat + writesOnceHot))
				})
				stop()
				taken += subject.take()
				testkit.Equal(t, "writes taken", taken, written.Load())
			})
		})
	}
}
