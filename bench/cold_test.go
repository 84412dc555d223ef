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
