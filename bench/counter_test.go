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
	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

var goroutineCounts = []int{1, 16, 2000}

//go:noinline
func emptyCall(*int64, int64) {}

var addOne = shared(benchkit.Add, []impl{
	{"xsync", func() loop {
		c := xsync.NewCounter()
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
}...)

// named returns the impls with the given names.
func named(impls []impl, names ...string) []impl {
	return slices.DeleteFunc(slices.Clone(impls), func(im impl) bool { return !slices.Contains(names, im.name) })
}

func BenchmarkAdd(b *testing.B) {
	for _, goroutines := range goroutineCounts {
		compare(b, fmt.Sprint("goroutines=", goroutines), goroutines, addOne...)
	}
	compareAt(b, 64, "goroutines=2000/procs=64", 2000, addOne...)
}

func addMany(size int) []impl {
	return []impl{
		{"ours", func() loop {
			c := make([]atomiccounter.Int64, size)
			return warm(min(200*size, 20_000_000), func(n int) { benchkit.Scatter(n, size, seed(), func(i int) { c[i].Add(1) }) })
		}},
		{"xsync", func() loop {
			c := many(size, xsync.NewCounter)
			return warm(size, func(n int) { benchkit.Scatter(n, size, seed(), func(i int) { c[i].Add(1) }) })
		}},
		{"atomic", func() loop {
			c := make([]atomic.Int64, size)
			return warm(size, func(n int) { benchkit.Scatter(n, size, seed(), func(i int) { c[i].Add(1) }) })
		}},
		{"mutex", func() loop {
			c := make([]benchkit.LockedInt, size)
			return warm(size, func(n int) { benchkit.Scatter(n, size, seed(), func(i int) { c[i].Add(1) }) })
		}},
		{"model-mhash", func() loop {
			c := make([]mHash, size) // 4 KB each
			return warm(8*size, func(n int) { benchkit.Scatter(n, size, seed(), func(i int) { c[i].Add(1) }) })
		}},
		{"model-longadder", func() loop {
			c := make([]longAdder, size)
			return warm(size, func(n int) { benchkit.Scatter(n, size, seed(), func(i int) { c[i].Add(1) }) })
		}},
		{"model-pinstore", func() loop {
			c := many(size, newPinStore)
			return warm(4*size, func(n int) { benchkit.Scatter(n, size, seed(), func(i int) { c[i].Add(1) }) })
		}},
		{"floor-plain", func() loop {
			return func(n int) { addScattered(n, size) }
		}},
	}
}

// addScattered adds to words of the P's own, without the care to make it safe.
func addScattered(n, size int) {
	words := plainWords[atomiccounter.ProcID()%len(plainWords)][:size]
	benchkit.Scatter(n, size, seed(), func(i int) { words[i]++ })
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
		compareAt(b, procs, fmt.Sprint("procs=", procs), 1, shared(benchkit.Read,
			impl{"xsync", func() loop {
				c := xsync.NewCounter()
				return func(n int) { summing(n, func() int64 { return c.Value() }) }
			}},
			impl{"model-mhash", func() loop {
				c := new(mHash)
				return func(n int) { summing(n, func() int64 { return c.Read() }) }
			}},
		)...)
	}
}

// BenchmarkWorldStop times runtime.ReadMemStats, which stops the world, while
// another goroutine does nothing but add, or Swap a counter with 10,000 handles.
func BenchmarkWorldStop(b *testing.B) {
	swapping := impl{"ours-swap", func() loop {
		c := new(atomiccounter.Int64)
		locals := many(10_000, c.Local)
		return func(int) {
			benchkit.Repeat(20, func() { c.Swap(0) })
			runtime.KeepAlive(locals)
		}
	}}
	for _, im := range append(named(addOne, "ours", "atomic"), swapping) {
		runAs(b, "adders=1/impl="+im.name, func(b *testing.B) {
			run, laps := im.setup(), benchkit.Alone[atomic.Int64]()
			defer testkit.InBackground(func() {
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

// BenchmarkLinePass has two goroutines take turns to add to one word, so that each add moves its
// cache line to the other core.
func BenchmarkLinePass(b *testing.B) {
	runUntiered(b, "goroutines=2/impl=floor-line", func(b *testing.B) {
		if runtime.GOMAXPROCS(0) < 2 {
			b.Skip("it needs two cores")
		}
		turn := benchkit.Alone[atomic.Int64]()
		testkit.Parallel(2, func(me int) {
			for mine := int64(me); mine < int64(b.N); mine += 2 {
				for turn.Load() != mine {
					continue
				}
				turn.Add(1)
			}
		})
	})
}
