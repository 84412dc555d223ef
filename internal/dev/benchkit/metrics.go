package benchkit

import (
	"expvar"
	"math/rand/v2"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

// HotAfter is enough writes to turn any value of a usual size hot.
const HotAfter = 150_000

// AtomicAdd adds 1 to one atomic word.
var AtomicAdd = Entrant{"atomic", "atomic.Int64", func() Run {
	c := Alone[atomic.Int64]()
	return Run{func(n int) { Repeat(n, func() { c.Add(1) }) }, c.Load}
}}

// Add adds 1 to one counter.
var Add = []Entrant{
	{"ours", "atomiccounter", func() Run {
		c := Alone[atomiccounter.Int64]()
		return Run{func(n int) { Repeat(n, func() { c.Add(1) }) }, c.Read}
	}},
	{"ours-local", "atomiccounter.Local", func() Run {
		c := Alone[atomiccounter.Int64]()
		return Run{func(n int) {
			local := c.Local()
			defer local.Close()
			addLocally(n, local)
		}, c.Read}
	}},
	AtomicAdd,
	{"mutex", "sync.Mutex", func() Run {
		c := Alone[LockedInt]()
		return Run{func(n int) { Repeat(n, func() { c.Add(1) }) }, c.Read}
	}},
	{"floor-plain", "plain, unshared", func() Run {
		return tallied(func(n int) (own int64) {
			addPlainly(n, &own)
			return own
		})
	}},
}

//go:noinline
func addLocally(n int, local *atomiccounter.Local) { Repeat(n, func() { local.Inc() }) }

//go:noinline
func addPlainly(n int, word *int64) { Repeat(n, func() { *word++ }) }

// Read reads a hot counter that holds 1, so the sum of the readings counts them.
var Read = []Entrant{
	{"ours", "atomiccounter", func() Run {
		c := Alone[atomiccounter.Int64]()
		Repeat(HotAfter, c.Inc)
		c.Set(1)
		return tallied(func(n int) int64 { return Sum(n, func() int64 { return c.Read() }) })
	}},
	{"atomic", "atomic.Int64", func() Run {
		c := Alone[atomic.Int64]()
		c.Add(1)
		return tallied(func(n int) int64 { return Sum(n, func() int64 { return c.Load() }) })
	}},
	{"mutex", "sync.Mutex", func() Run {
		c := Alone[LockedInt]()
		c.Add(1)
		return tallied(func(n int) int64 { return Sum(n, func() int64 { return c.Read() }) })
	}},
	{"floor-plain", "plain, unshared", func() Run {
		return tallied(func(n int) int64 {
			own := int64(1)
			return readPlainly(n, &own)
		})
	}},
}

//go:noinline
func readPlainly(n int, word *int64) int64 { return Sum(n, func() int64 { return *word }) }

// FloatAdd adds 0.5 to one sum.
var FloatAdd = []Entrant{
	{"ours", "striped", func() Run {
		f := Alone[striped.Float64]()
		return Run{func(n int) { Repeat(n, func() { f.Add(0.5) }) }, func() int64 { return int64(2 * f.Read()) }}
	}},
	{"expvar", "expvar.Float", func() Run {
		f := Alone[expvar.Float]()
		return Run{func(n int) { Repeat(n, func() { f.Add(0.5) }) }, func() int64 { return int64(2 * f.Value()) }}
	}},
}

// RisingMax observes rising numbers, so the largest counts the observations.
var RisingMax = []Entrant{
	{"ours", "striped", func() Run {
		m, next := Alone[striped.Max](), Alone[atomic.Int64]()
		return Run{func(n int) { rising(n, next, func(v int64) { m.Observe(v) }) }, func() int64 {
			largest, _ := m.Read()
			return largest
		}}
	}},
	{"cas", "atomic.Int64", func() Run {
		m, next := Alone[SharedMax](), Alone[atomic.Int64]()
		return Run{func(n int) { rising(n, next, func(v int64) { m.Observe(v) }) }, m.Load}
	}},
}

// rising observes the next n numbers. It reserves a few at a time, so that the goroutines
// stay abreast. Whichever is behind has nothing to write to a shared word.
func rising(n int, next *atomic.Int64, observe func(int64)) {
	for ; n > 0; n -= 64 {
		few := int64(min(n, 64))
		last := next.Add(few)
		for v := last - few; v < last; v++ {
			observe(v + 1)
		}
	}
}

// InFlight begins and ends a piece of work. Nothing is left, so the total is the count
// of operations plus the reading.
var InFlight = []Entrant{
	{"ours", "striped", func() Run {
		g := Alone[striped.InFlight]()
		return balanced(g.Read, func(n int) {
			for range n {
				g.Inc()
				g.Dec()
			}
		})
	}},
	{"atomic", "atomic.Int64", func() Run {
		g := Alone[atomic.Int64]()
		return balanced(g.Load, func(n int) {
			for range n {
				g.Add(1)
				g.Add(-1)
			}
		})
	}},
}

// balanced makes a Run of a loop that should leave nothing for left to return.
func balanced(left func() int64, loop func(n int)) Run {
	run := tallied(func(n int) int64 {
		loop(n)
		return int64(n)
	})
	return Run{run.Loop, func() int64 { return run.Total() + left() }}
}

// UsualBounds are the Prometheus client's default ones.
var UsualBounds = []float64{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10}

// Observe records latencies in one histogram.
//
//go:noinline
func Observe(bounds []float64) []Entrant {
	return []Entrant{
		{"ours", "striped", func() Run {
			h := striped.MustHistogram(bounds)
			loop := func(n int) { Latencies.Cycle(n, rand.Uint32(), func(v float64) { h.Observe(v) }) }
			return Run{loop, func() int64 { return int64(h.Read().Count) }}
		}},
		{"mutex", "sync.Mutex", func() Run {
			h := Alone[lockedHistogram]()
			h.bounds = bounds
			h.buckets = make([]int64, len(bounds)+1)
			loop := func(n int) { Latencies.Cycle(n, rand.Uint32(), func(v float64) { h.observe(v) }) }
			return Run{loop, func() int64 { return h.count }}
		}},
	}
}

// QuotaLimit is the limit in Acquire.
const QuotaLimit = 10_000

// Acquire asks for one unit and releases it, when the given number are free. If tooMany
// is not 0, it also asks for that many in between, and is refused.
//
//go:noinline
func Acquire(free, tooMany int64) []Entrant {
	return []Entrant{
		{"ours", "striped", func() Run {
			q := striped.NewQuota(QuotaLimit)
			q.TryAcquire(QuotaLimit - free)
			return balanced(func() int64 { return q.Used() - (QuotaLimit - free) }, func(n int) {
				for range n {
					if q.TryAcquire(1) {
						_ = tooMany > 0 && q.TryAcquire(tooMany)
						q.Release(1)
					}
				}
			})
		}},
		{"atomic", "atomic.Int64", func() Run {
			q := NewSharedQuota(QuotaLimit)
			q.TryAcquire(QuotaLimit - free)
			return balanced(func() int64 { return q.used.Load() - (QuotaLimit - free) }, func(n int) {
				for range n {
					if q.TryAcquire(1) {
						_ = tooMany > 0 && q.TryAcquire(tooMany)
						q.Release(1)
					}
				}
			})
		}},
	}
}

// ApproxAdd adds 1 to one counter that is cheap to poll.
var ApproxAdd = []Entrant{
	{"ours", "striped", func() Run {
		a := striped.NewApprox(1024)
		return Run{func(n int) { Repeat(n, func() { a.Add(1) }) }, a.Read}
	}},
	AtomicAdd,
}

// MapAdd adds 1 to one of size keys, at random.
//
//go:noinline
func MapAdd(size int) []Entrant {
	return []Entrant{
		{"ours", "striped", func() Run {
			m, keys := Alone[striped.Map[string]](), Routes(size)
			return Run{func(n int) { Scatter(n, size, rand.Uint32(), func(i int) { m.Add(keys[i], 1) }) }, func() (total int64) {
				for _, n := range m.All() {
					total += n
				}
				return total
			}}
		}},
		{"expvar", "expvar.Map", func() Run {
			m, keys := Alone[expvar.Map](), Routes(size)
			return Run{func(n int) { Scatter(n, size, rand.Uint32(), func(i int) { m.Add(keys[i], 1) }) }, func() (total int64) {
				m.Do(func(kv expvar.KeyValue) { total += kv.Value.(*expvar.Int).Value() })
				return total
			}}
		}},
	}
}
