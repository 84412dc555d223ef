package bench

import (
	"expvar"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

// staysCold makes a loop that replaces the value before it has had enough writes to turn hot
// at 128 Ps. All the goroutines write the same one.
func staysCold[T any](name string, writesEach int, create func() *T, write func(value *T, n int)) impl {
	return impl{name, func() loop {
		const batch = 250
		current, batches := benchkit.Alone[atomic.Pointer[T]](), benchkit.Alone[atomic.Int64]()
		current.Store(create())
		return func(n int) {
			for ; n > 0; n -= batch {
				if batches.Add(1)%int64(writesEach/batch) == 0 {
					current.Store(create())
				}
				write(current.Load(), min(n, batch))
			}
		}
	}}
}

func observingCold[T any](name string, create func() *T, observe func(*T, float64)) impl {
	return staysCold(name, 100_000, create, func(value *T, n int) {
		benchkit.Latencies.Cycle(n, seed(), func(v float64) { observe(value, v) })
	})
}

func BenchmarkColdWrite(b *testing.B) {
	clients := func(create func() prometheus.Histogram) impl {
		return observingCold("prometheus", func() *prometheus.Histogram { return new(create()) }, func(h *prometheus.Histogram, v float64) { (*h).Observe(v) })
	}
	for _, goroutines := range []int{1, 16} {
		at := func(row string, impls ...impl) {
			compareAt(b, 128, fmt.Sprint(row, "/goroutines=", goroutines), goroutines, impls...)
		}
		at("Int64",
			staysCold("ours", 4000, zero, func(c *atomiccounter.Int64, n int) { benchkit.Repeat(n, func() { c.Add(1) }) }),
			staysCold("atomic", 4000, zero, func(c *atomic.Int64, n int) { benchkit.Repeat(n, func() { c.Add(1) }) }))
		at("Float64",
			staysCold("ours", 40_000, zero, func(f *striped.Float64, n int) { benchkit.Repeat(n, func() { f.Add(0.1) }) }),
			staysCold("expvar", 40_000, zero, func(f *expvar.Float, n int) { benchkit.Repeat(n, func() { f.Add(0.1) }) }))
		at("Histogram", observingCold("ours", newHistogram, (*striped.Histogram).Observe), clients(newClientHistogram))
		at("Sketch", observingCold("ours", zero, (*striped.Sketch).Observe), clients(newClientNative))
	}
}

// scattered makes a loop that writes at random to values that lie side by side. It first writes each
// one a few times, so that neither a page fault nor a first allocation is timed.
func scattered[T any](name string, size int, write func(values []T, n int)) impl {
	return impl{name, func() loop {
		values := make([]T, size)
		return warm(2*size, func(n int) { write(values, n) })
	}}
}

// An entry is a cache's or a connection table's: 128 bytes, with one counter.
type (
	ourEntry struct {
		hits atomiccounter.Int64
		_    [96]byte
	}
	atomicEntry struct {
		hits atomic.Int64
		_    [120]byte
	}
)

// addThroughCall is the least that an add which cannot inline could cost.
//
//go:noinline
func addThroughCall(word *atomic.Int64, n int64) { word.Add(n) }

// BenchmarkTable lets the counters turn hot if their rate earns it, as in a program that has run for a while.
func BenchmarkTable(b *testing.B) {
	for _, size := range sizes(1000, 16_384, 65_536, 262_144, 1<<20, 4<<20) {
		ours := scattered("ours", size, func(table []ourEntry, n int) {
			benchkit.Scatter(n, size, seed(), func(i int) { table[i].hits.Add(1) })
		})
		settled := impl{ours.name, func() loop { return warm(min(10_000*size, 100_000_000), ours.setup()) }}
		for _, goroutines := range []int{1, 16} {
			compare(b, fmt.Sprintf("entries=%d/goroutines=%d", size, goroutines), goroutines, settled,
				scattered("atomic", size, func(table []atomicEntry, n int) {
					benchkit.Scatter(n, size, seed(), func(i int) { table[i].hits.Add(1) })
				}),
				scattered("floor-call", size, func(table []atomicEntry, n int) {
					benchkit.Scatter(n, size, seed(), func(i int) { addThroughCall(&table[i].hits, 1) })
				}))
		}
	}
}

// firstWrites makes a loop in which each write is to a value that is still zero.
func firstWrites[T any](name string, writeAll func(values []T)) impl {
	return impl{name, func() loop {
		values := make([]T, 500)
		return func(n int) {
			for ; n > 0; n -= len(values) {
				clear(values)
				writeAll(values[:min(n, len(values))])
			}
		}
	}}
}

func BenchmarkColdInt64(b *testing.B) {
	compare(b, "first-add", 1,
		firstWrites("ours", func(counters []atomiccounter.Int64) {
			for i := range counters {
				counters[i].Add(1)
			}
		}),
		firstWrites("atomic", func(counters []atomic.Int64) {
			for i := range counters {
				counters[i].Add(1)
			}
		}))
	compare(b, "read", 1,
		impl{"ours", func() loop {
			c := benchkit.Alone[atomiccounter.Int64]()
			c.Inc()
			return func(n int) { summing(n, func() int64 { return c.Read() }) }
		}},
		impl{"atomic", func() loop {
			c := benchkit.Alone[atomic.Int64]()
			return func(n int) { summing(n, func() int64 { return c.Load() }) }
		}})
}

// BenchmarkColdValues writes at random to many values of each type. At 256 Ps a value needs 16,000
// writes a second or more to turn hot, and a new set of values replaces the old before any has had that many.
func BenchmarkColdValues(b *testing.B) {
	for _, size := range sizes(1000, 1_000_000) {
		at := func(row string, impls ...impl) { compareAt(b, 256, fmt.Sprint(row, "/values=", size), 1, impls...) }
		at("Float64",
			keptCold("ours", size, zero, func(v []*striped.Float64, n int) { benchkit.Scatter(n, size, seed(), func(i int) { v[i].Add(0.1) }) }),
			keptCold("expvar", size, zero, func(v []*expvar.Float, n int) { benchkit.Scatter(n, size, seed(), func(i int) { v[i].Add(0.1) }) }))
		at("Max",
			keptCold("ours", size, zero, func(v []*striped.Max, n int) {
				benchkit.Scatter(n, size, seed(), func(i int) { v[i].Observe(int64(i)) })
			}),
			keptCold("cas", size, zero, func(v []*benchkit.SharedMax, n int) {
				benchkit.Scatter(n, size, seed(), func(i int) { v[i].Observe(int64(i)) })
			}))
		at("InFlight",
			keptCold("ours", size, zero, func(v []*striped.InFlight, n int) { benchkit.Scatter(n, size, seed(), func(i int) { v[i].Inc() }) }),
			keptCold("atomic", size, zero, func(v []*atomic.Int64, n int) { benchkit.Scatter(n, size, seed(), func(i int) { v[i].Add(1) }) }))
		at("Quota",
			keptCold("ours", size, func() *striped.Quota { return striped.NewQuota(1000) }, func(v []*striped.Quota, n int) {
				benchkit.Scatter(n, size, seed(), func(i int) { v[i].TryAcquire(1); v[i].Release(1) })
			}),
			keptCold("cas", size, func() *benchkit.SharedQuota { return new(benchkit.SharedQuota).WithLimit(1000) }, func(v []*benchkit.SharedQuota, n int) {
				benchkit.Scatter(n, size, seed(), func(i int) { v[i].TryAcquire(1); v[i].Release(1) })
			}))
		at("Histogram", observingMany("ours", size, newHistogram), observingMany("prometheus", size, newClientHistogram))
		at("Sketch", observingMany("ours", size, zero[striped.Sketch]), observingMany("prometheus", size, newClientNative))
		at("Window", observingMany("ours", size, func() *striped.Window { return striped.NewWindow(time.Hour, 0.01) }),
			observingMany("prometheus", size, newClientNative))
	}
}

// keptCold makes a loop that writes to size values, and replaces them all before any can turn hot at 256 Ps.
func keptCold[T any](name string, size int, create func() T, write func(values []T, n int)) impl {
	const writesEach = 7000
	return impl{name, func() loop {
		values := many(size, create)
		write(values, 4*size)
		written := 0
		return func(n int) {
			written += n
			if written/size > writesEach {
				values = many(size, create)
				written = 0
			}
			write(values, n)
		}
	}}
}

func observingMany[T interface{ Observe(float64) }](name string, size int, create func() T) impl {
	return keptCold(name, size, create, func(values []T, n int) {
		benchkit.Scatter(n, size, seed(), func(i int) { values[i].Observe(0.1) })
	})
}

// longestStop returns the longest that the runtime waited for the world to stop, in nanoseconds,
// while work ran beside a goroutine that stops it again and again.
func longestStop(work func()) float64 {
	stops := func() *metrics.Float64Histogram {
		sample := []metrics.Sample{{Name: "/sched/pauses/stopping/other:seconds"}}
		metrics.Read(sample)
		return sample[0].Value.Float64Histogram()
	}
	before := stops().Counts
	stop := testkit.InBackground(func() {
		runtime.ReadMemStats(new(runtime.MemStats))
		time.Sleep(200 * time.Microsecond)
	})
	work()
	stop()
	after := stops()
	for i, count := range slices.Backward(after.Counts) {
		if count > before[i] {
			return after.Buckets[i+1] * 1e9
		}
	}
	return 0
}

func BenchmarkLongestWorldStop(b *testing.B) {
	const million = 1 << 20
	at := func(row string, work func()) {
		runUntiered(b, row+"/impl=ours", func(b *testing.B) {
			defer debug.SetGCPercent(debug.SetGCPercent(-1)) // its workers would delay a stop too
			b.ReportMetric(longestStop(work), "ns/op")
		})
	}
	at("locals=1000000", func() {
		var c atomiccounter.Int64
		locals := many(million, c.Local)
		benchkit.Repeat(10, func() { c.Swap(c.Read()) })
		for _, local := range locals {
			local.Close()
		}
	})
	at("buckets=1000000", func() {
		s := striped.NewSketch(0.0014)
		for range 2 {
			benchkit.Repeat(3*million, func() { s.Observe(math.Float64frombits(rand.Uint64())) })
			s.Read()
		}
		s.Drain()
	})
}
