package bench

import (
	"context"
	"expvar"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	victoria "github.com/VictoriaMetrics/metrics"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/puzpuzpuz/xsync/v4"
	"go.opentelemetry.io/otel/metric"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"golang.org/x/sync/semaphore"

	"github.com/atomiccounter/atomiccounter/internal/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/striped"
)

var ctx = context.Background()

// compareWriters runs the impls alone, contended, and in a crowd.
func compareWriters(b *testing.B, row string, impls ...impl) {
	for _, goroutines := range []int{1, 16, 2000} {
		compare(b, fmt.Sprintf("%s/goroutines=%d", row, goroutines), goroutines, impls...)
	}
	compareAt(b, 64, row+"/goroutines=2000/procs=64", 2000, impls...)
}

func BenchmarkFloat64(b *testing.B) {
	compareWriters(b, "Add",
		impl{"ours", func() loop {
			f := benchkit.Alone[striped.Float64]()
			return func(n int) { benchkit.Repeat(n, func() { f.Add(0.1) }) }
		}},
		impl{"expvar", func() loop {
			f := benchkit.Alone[expvar.Float]()
			return func(n int) { benchkit.Repeat(n, func() { f.Add(0.1) }) }
		}},
		impl{"prometheus", func() loop {
			f := prometheus.NewCounter(prometheus.CounterOpts{Name: "f"})
			return func(n int) { benchkit.Repeat(n, func() { f.Add(0.1) }) }
		}},
		impl{"victoria", func() loop {
			f := benchkit.Alone[victoria.FloatCounter]()
			return func(n int) { benchkit.Repeat(n, func() { f.Add(0.1) }) }
		}},
	)
}

// sharedMax is the usual compare-and-swap loop.
type sharedMax struct{ atomic.Int64 }

func (m *sharedMax) Observe(v int64) {
	for old := m.Load(); v > old && !m.CompareAndSwap(old, v); old = m.Load() {
	}
}

// A cheapClock reads the real one once in 64 ticks, and counts up in between.
// Whichever core is behind has nothing to write.
type cheapClock struct{ now int64 }

func (c *cheapClock) tick(i int) {
	c.now++
	if i%64 == 0 {
		c.now = rt.Nanotime()
	}
}

func BenchmarkMax(b *testing.B) {
	compareWriters(b, "values=rising",
		impl{"ours", func() loop {
			m := benchkit.Alone[striped.Max]()
			return func(n int) {
				var clock cheapClock
				for i := range n {
					clock.tick(i)
					m.Observe(clock.now)
				}
			}
		}},
		impl{"cas", func() loop {
			m := benchkit.Alone[sharedMax]()
			return func(n int) {
				var clock cheapClock
				for i := range n {
					clock.tick(i)
					m.Observe(clock.now)
				}
			}
		}},
	)
	compareWriters(b, "values=timestamps",
		impl{"ours", func() loop {
			m := benchkit.Alone[striped.Max]()
			return func(n int) { benchkit.Repeat(n, func() { m.Observe(rt.Nanotime()) }) }
		}},
		impl{"cas", func() loop {
			m := benchkit.Alone[sharedMax]()
			return func(n int) { benchkit.Repeat(n, func() { m.Observe(rt.Nanotime()) }) }
		}},
		impl{"floor-clock", func() loop {
			return func(n int) { benchkit.Repeat(n, func() { rt.Nanotime() }) }
		}},
	)
	compareWriters(b, "values=random",
		impl{"ours", func() loop {
			m := benchkit.Alone[striped.Max]()
			return func(n int) { scatter(n, math.MaxInt32, seed(), func(i int) { m.Observe(int64(i)) }) }
		}},
		impl{"cas", func() loop {
			m := benchkit.Alone[sharedMax]()
			return func(n int) { scatter(n, math.MaxInt32, seed(), func(i int) { m.Observe(int64(i)) }) }
		}},
	)
}

func BenchmarkInFlight(b *testing.B) {
	compareWriters(b, "Inc+Dec",
		impl{"ours", func() loop {
			g := benchkit.Alone[striped.InFlight]()
			return func(n int) { benchkit.Repeat(n, func() { g.Inc(); g.Dec() }) }
		}},
		impl{"atomic", func() loop {
			g := benchkit.Alone[atomic.Int64]()
			return func(n int) { benchkit.Repeat(n, func() { g.Add(1); g.Add(-1) }) }
		}},
		impl{"xsync", func() loop {
			g := xsync.NewCounter()
			return func(n int) { benchkit.Repeat(n, func() { g.Inc(); g.Dec() }) }
		}},
	)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newMeter() (metric.Meter, *sdk.ManualReader) {
	reader := sdk.NewManualReader()
	return sdk.NewMeterProvider(sdk.WithReader(reader), sdk.WithCardinalityLimit(0)).Meter("bench"), reader
}

// latencies are spread evenly in their logarithm from 1 ms to 20 s. There are
// more than a branch predictor can learn.
var latencies = (*[1 << 16]float64)(many(1<<16, func() float64 { return 0.001 * math.Pow(20_000, rand.Float64()) }))

// cycling calls observe with n of the values, from a random start. It inlines, with
// its argument.
func cycling(n int, values *[1 << 16]float64, start uint32, observe func(float64)) {
	for i := range n {
		observe(values[uint16(start)+uint16(i)])
	}
}

func histograms(bounds []float64) []impl {
	return []impl{
		{"ours", func() loop {
			h := must(striped.NewHistogram(bounds))
			return func(n int) { cycling(n, latencies, seed(), func(v float64) { h.Observe(v) }) }
		}},
		{"prometheus", func() loop {
			h := prometheus.NewHistogram(prometheus.HistogramOpts{Name: "h", Buckets: bounds})
			return func(n int) { cycling(n, latencies, seed(), func(v float64) { h.Observe(v) }) }
		}},
		{"victoria", func() loop {
			h := victoria.NewSet().NewPrometheusHistogramExt("h", bounds)
			return func(n int) { cycling(n, latencies, seed(), func(v float64) { h.Update(v) }) }
		}},
		{"victoria-log", func() loop {
			h := benchkit.Alone[victoria.Histogram]()
			return func(n int) { cycling(n, latencies, seed(), func(v float64) { h.Update(v) }) }
		}},
		{"otel", func() loop {
			meter, _ := newMeter()
			h := must(meter.Float64Histogram("h", metric.WithExplicitBucketBoundaries(bounds...)))
			return func(n int) { cycling(n, latencies, seed(), func(v float64) { h.Record(ctx, v) }) }
		}},
	}
}

func BenchmarkHistogram(b *testing.B) {
	compareWriters(b, "bounds=11", histograms(prometheus.DefBuckets)...)
	compareWriters(b, "bounds=160", histograms(striped.ExponentialBounds(0.001, 1.064, 160))...)
	compare(b, "bounds=4096-linear/goroutines=16", 16, histograms(striped.LinearBounds(0, 0.005, 4096))...)
}

// sharedQuota is one atomic word, with the same promises as a Quota.
type sharedQuota struct {
	used  atomic.Int64
	limit int64
}

func (q *sharedQuota) TryAcquire(n int64) bool {
	for {
		if used := q.used.Load(); n > q.limit-used {
			return false
		} else if q.used.CompareAndSwap(used, used+n) {
			return true
		}
	}
}

func (q *sharedQuota) Release(n int64) { q.used.Add(-n) }

func quotas(free int64) []impl {
	const limit = 10_000
	return []impl{
		{"ours", func() loop {
			q := striped.NewQuota(limit)
			q.TryAcquire(limit - free)
			return func(n int) {
				for range n {
					if q.TryAcquire(1) {
						q.Release(1)
					}
				}
			}
		}},
		{"atomic", func() loop {
			q := benchkit.Alone[sharedQuota]()
			q.limit = limit
			q.TryAcquire(limit - free)
			return func(n int) {
				for range n {
					if q.TryAcquire(1) {
						q.Release(1)
					}
				}
			}
		}},
		{"semaphore", func() loop {
			q := semaphore.NewWeighted(limit)
			q.TryAcquire(limit - free)
			return func(n int) {
				for range n {
					if q.TryAcquire(1) {
						q.Release(1)
					}
				}
			}
		}},
	}
}

// refusals alternates a grant of 1, and its release, with a request for tooMany.
// Half of the limit of 10,000 is in use.
func refusals(tooMany int64) []impl {
	return []impl{
		{"ours", func() loop {
			q := striped.NewQuota(10_000)
			q.TryAcquire(5000)
			return func(n int) {
				for range n {
					q.TryAcquire(1)
					q.TryAcquire(tooMany)
					q.Release(1)
				}
			}
		}},
		{"atomic", func() loop {
			q := benchkit.Alone[sharedQuota]()
			q.limit = 10_000
			q.TryAcquire(5000)
			return func(n int) {
				for range n {
					q.TryAcquire(1)
					q.TryAcquire(tooMany)
					q.Release(1)
				}
			}
		}},
	}
}

func BenchmarkQuota(b *testing.B) {
	compareWriters(b, "refused=6000", refusals(6000)...)
	compareWriters(b, "refused=5000", refusals(5000)...) // it misses by one unit
	compareWriters(b, "free=10000", quotas(10_000)...)
	for _, free := range []int64{16, 2, 0} {
		compare(b, fmt.Sprintf("free=%d/goroutines=16", free), 16, quotas(free)...)
	}
}

func BenchmarkApprox(b *testing.B) {
	compareWriters(b, "Add",
		impl{"ours", func() loop {
			a := striped.NewApprox(1024)
			return func(n int) { benchkit.Repeat(n, func() { a.Add(1) }) }
		}},
		addOne[1],
	)
	for _, procs := range []int{2, 64} {
		compareAt(b, procs, fmt.Sprint("ReadApprox/procs=", procs), 1, impl{"ours", func() loop {
			a := striped.NewApprox(1024)
			return func(n int) { summing(n, func() int64 { return a.ReadApprox() }) }
		}})
	}
}

// timing makes a loop of an operation that is too slow for an indirect call to
// matter.
func timing(name string, setup func() (operation func())) impl {
	return impl{name, func() loop {
		operation := setup()
		return func(n int) { benchkit.Repeat(n, operation) }
	}}
}

func BenchmarkStripedRead(b *testing.B) {
	for _, procs := range []int{2, 64} {
		at := func(row string, impls ...impl) {
			compareAt(b, procs, fmt.Sprintf("%s/procs=%d", row, procs), 1, impls...)
		}
		ours := func(row string, setup func() func()) { at(row, timing("ours", setup)) }
		at("Float64.Read",
			timing("ours", func() func() {
				f := new(striped.Float64)
				benchkit.Repeat(hotAfter, func() { f.Add(1) })
				return func() { f.Read() }
			}),
			timing("expvar", func() func() { f := new(expvar.Float); return func() { f.Value() } }))
		ours("Float64.Swap", func() func() {
			f := new(striped.Float64)
			benchkit.Repeat(hotAfter, func() { f.Add(1) })
			return func() { f.Swap(0) }
		})
		ours("Max.Read", func() func() { m := new(striped.Max); m.Observe(1); return func() { m.Read() } })
		ours("Min.Observe+Drain", func() func() { m := new(striped.Min); return func() { m.Observe(1); m.Drain() } })
		at("InFlight.Read",
			timing("ours", func() func() {
				g := new(striped.InFlight)
				benchkit.Repeat(hotAfter, g.Inc)
				return func() { g.Read() }
			}),
			timing("xsync", func() func() { g := xsync.NewCounter(); return func() { g.Value() } }))
		at("Histogram.Read",
			timing("ours", func() func() { h := usedHistogram(); return func() { h.Read() } }),
			timing("prometheus", func() func() {
				h := prometheus.NewHistogram(prometheus.HistogramOpts{Name: "h"})
				return func() { h.Write(new(dto.Metric)) }
			}))
		ours("Histogram.Drain", func() func() { h := usedHistogram(); return func() { h.Drain() } })
		ours("Snapshot.Quantile", func() func() { s := usedHistogram().Read(); return func() { s.Quantile(0.99) } })
		ours("Quota.TryAcquire+Used", func() func() {
			q := striped.NewQuota(math.MaxInt64)
			return func() { q.TryAcquire(1); q.Used() }
		})
		ours("Approx.Read", func() func() { a := striped.NewApprox(8); return func() { a.Read() } })
	}
}

func usedHistogram() *striped.Histogram {
	h := must(striped.NewHistogram(prometheus.DefBuckets))
	benchkit.Repeat(hotAfter, func() { h.Observe(1) })
	return h
}
