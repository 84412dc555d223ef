package bench

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/puzpuzpuz/xsync/v4"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/testkit"
)

var goroutineCounts = []int{1, 2, 8, 200}

//go:noinline
func emptyCall(*int64, int64) {}

//go:noinline
func addPlainly(n int, word *int64) { benchkit.Repeat(n, func() { *word++ }) }

var addOne = []impl{
	{"ours", func() loop {
		c := benchkit.Alone[atomiccounter.Int64]()
		return func(n int) { benchkit.Repeat(n, func() { c.Add(1) }) }
	}},
	{"xsync", func() loop {
		c := xsync.NewCounter()
		return func(n int) { benchkit.Repeat(n, func() { c.Add(1) }) }
	}},
	{"atomic", func() loop {
		c := benchkit.Alone[atomic.Int64]()
		return func(n int) { benchkit.Repeat(n, func() { c.Add(1) }) }
	}},
	{"mutex", func() loop {
		c := benchkit.Alone[benchkit.LockedInt]()
		return func(n int) { benchkit.Repeat(n, func() { c.Add(1) }) }
	}},
	{"model-mhash", func() loop {
		c := new(mHash)
		return func(n int) { benchkit.Repeat(n, func() { c.Add(1) }) }
	}},
	{"model-longadder", func() loop {
		c := benchkit.Alone[longAdder]()
		return func(n int) { benchkit.Repeat(n, func() { c.Add(1) }) }
	}},
	{"model-pinstore", func() loop {
		c := benchkit.Alone[pinStore]()
		*c = newPinStore()
		return func(n int) { benchkit.Repeat(n, func() { c.Add(1) }) }
	}},
	{"floor-call", func() loop {
		return func(n int) { benchkit.Repeat(n, func() { emptyCall(nil, 1) }) }
	}},
	{"floor-plain", func() loop {
		return func(n int) { addPlainly(n, new(int64)) }
	}},
}

func BenchmarkAdd(b *testing.B) {
	for _, goroutines := range goroutineCounts {
		compare(b, fmt.Sprint("goroutines=", goroutines), goroutines, addOne...)
	}
}

func addMany(size int) []impl {
	return []impl{
		{"ours", func() loop {
			c := make([]atomiccounter.Int64, size)
			return warm(8*size, func(n int) { scatter(n, size, seed(), func(i int) { c[i].Add(1) }) })
		}},
		{"xsync", func() loop {
			c := many(size, xsync.NewCounter)
			return warm(size, func(n int) { scatter(n, size, seed(), func(i int) { c[i].Add(1) }) })
		}},
		{"atomic", func() loop {
			c := make([]atomic.Int64, size)
			return warm(size, func(n int) { scatter(n, size, seed(), func(i int) { c[i].Add(1) }) })
		}},
		{"mutex", func() loop {
			c := make([]benchkit.LockedInt, size)
			return warm(size, func(n int) { scatter(n, size, seed(), func(i int) { c[i].Add(1) }) })
		}},
		{"model-mhash", func() loop {
			c := make([]mHash, size) // 4 KB each
			return warm(8*size, func(n int) { scatter(n, size, seed(), func(i int) { c[i].Add(1) }) })
		}},
		{"model-longadder", func() loop {
			c := make([]longAdder, size)
			return warm(size, func(n int) { scatter(n, size, seed(), func(i int) { c[i].Add(1) }) })
		}},
		{"model-pinstore", func() loop {
			c := many(size, newPinStore)
			return warm(4*size, func(n int) { scatter(n, size, seed(), func(i int) { c[i].Add(1) }) })
		}},
		{"floor-plain", func() loop {
			return func(n int) { addScattered(n, size) }
		}},
	}
}

// addScattered adds to words of the P's own, without the care to make it safe.
func addScattered(n, size int) {
	words := plainWords[atomiccounter.ProcID()%len(plainWords)][:size]
	scatter(n, size, seed(), func(i int) { words[i]++ })
}

var plainWords [8][1_000_000]int64

func BenchmarkAddMany(b *testing.B) {
	for _, size := range []int{64, 100_000} {
		for _, goroutines := range goroutineCounts {
			compare(b, fmt.Sprintf("counters=%d/goroutines=%d", size, goroutines), goroutines, addMany(size)...)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for _, procs := range []int{2, 16, 64} {
		compareAt(b, procs, fmt.Sprint("procs=", procs), 1,
			impl{"ours", func() loop {
				c := benchkit.Alone[atomiccounter.Int64]()
				c.Inc()
				return func(n int) { summing(n, func() int64 { return c.Read() }) }
			}},
			impl{"xsync", func() loop {
				c := xsync.NewCounter()
				return func(n int) { summing(n, func() int64 { return c.Value() }) }
			}},
			impl{"model-mhash", func() loop {
				c := new(mHash)
				return func(n int) { summing(n, func() int64 { return c.Read() }) }
			}},
			impl{"floor-atomic", func() loop {
				c := benchkit.Alone[atomic.Int64]()
				return func(n int) { summing(n, func() int64 { return c.Load() }) }
			}},
		)
	}
}

// BenchmarkWorldStop times runtime.ReadMemStats, which stops the world, while
// another goroutine does nothing but add.
func BenchmarkWorldStop(b *testing.B) {
	for _, im := range []impl{addOne[0], addOne[2]} {
		runAs(b, "adders=1/impl="+im.name, func(b *testing.B) {
			run, laps := im.setup(), benchkit.Alone[atomic.Int64]()
			defer testkit.Repeat(func() {
				laps.Add(1)
				run(200_000)
			})()
			var stats runtime.MemStats
			stops := make([]time.Duration, b.N)
			for i := range stops {
				for lap := laps.Load(); laps.Load() == lap; { // until the adder runs again
					runtime.Gosched()
				}
				start := time.Now()
				runtime.ReadMemStats(&stats)
				stops[i] = time.Since(start)
			}
			slices.Sort(stops)
			b.ReportMetric(float64(stops[b.N/2]), "ns/op")
		})
	}
}

// useTogether has many goroutines make the first add to each counter.
func useTogether(counters []atomiccounter.Int64) []atomiccounter.Int64 {
	testkit.Parallel(64, func(int) {
		for i := range counters {
			counters[i].Inc()
		}
	})
	return counters
}

func BenchmarkCounterBytes(b *testing.B) {
	const count = 32_000
	for _, procs := range []int{2, 64} {
		at := func(name string, build func(count int) any) { footprint(b, procs, name, count, build) }
		at("case=live/impl=ours", func(n int) any { return useTogether(make([]atomiccounter.Int64, n)) })
		at("case=live/impl=xsync", func(n int) any { return many(n, xsync.NewCounter) })
		at("case=grown-to-64/impl=ours", func(n int) any {
			counters := useTogether(make([]atomiccounter.Int64, n))
			runtime.GOMAXPROCS(64)
			for range 4 {
				useTogether(counters)
			}
			return counters
		})
		at("case=dropped/impl=ours", func(n int) any {
			useTogether(make([]atomiccounter.Int64, n))
			return nil
		})
		at("case=one-survivor-a-chunk/impl=ours", func(n int) any {
			return many(n, func() (last *atomiccounter.Int64) {
				benchkit.Repeat(16, func() {
					last = new(atomiccounter.Int64)
					last.Inc()
				})
				return last
			})
		})
	}
}
