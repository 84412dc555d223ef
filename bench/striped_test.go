package bench

import (
	"context"
	"expvar"
	"fmt"
	"math"
	"testing"

	victoria "github.com/VictoriaMetrics/metrics"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/puzpuzpuz/xsync/v4"
	"go.opentelemetry.io/otel/metric"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"golang.org/x/sync/semaphore"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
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
	compareWriters(b, "Add", shared(benchkit.FloatAdd,
		impl{"prometheus", func() loop {
			f := prometheus.NewCounter(prometheus.CounterOpts{Name: "f"})
			return func(n int) { benchkit.Repeat(n, func() { f.Add(0.5) }) }
		}},
		impl{"victoria", func() loop {
			f := benchkit.Alone[victoria.FloatCounter]()
			return func(n int) { benchkit.Repeat(n, func() { f.Add(0.5) }) }
		}},
	)...)
}

func BenchmarkMax(b *testing.B) {
	compareWriters(b, "values=rising", shared(benchkit.RisingMax)...)
	compareWriters(b, "values=timestamps",
		impl{"ours", func() loop {
			m := benchkit.Alone[striped.Max]()
			return func(n int) { benchkit.Repeat(n, func() { m.Observe(rt.Nanotime()) }) }
		}},
		impl{"cas", func() loop {
			m := benchkit.Alone[benchkit.SharedMax]()
			return func(n int) { benchkit.Repeat(n, func() { m.Observe(rt.Nanotime()) }) }
		}},
		impl{"floor-clock", func() loop {
			return func(n int) { benchkit.Repeat(n, func() { rt.Nanotime() }) }
		}},
	)
	compareWriters(b, "values=random",
		impl{"ours", func() loop {
			m := benchkit.Alone[striped.Max]()
			return func(n int) { benchkit.Scatter(n, math.MaxInt32, seed(), func(i int) { m.Observe(int64(i)) }) }
		}},
		impl{"cas", func() loop {
			m := benchkit.Alone[benchkit.SharedMax]()
			return func(n int) { benchkit.Scatter(n, math.MaxInt32, seed(), func(i int) { m.Observe(int64(i)) }) }
		}},
	)
}

func BenchmarkInFlight(b *testing.B) {
	compareWriters(b, "Inc+Dec", shared(benchkit.InFlight,
		impl{"xsync", func() loop {
			g := xsync.NewCounter()
			return func(n int) { benchkit.Repeat(n, func() { g.Inc(); g.Dec() }) }
		}},
	)...)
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

func histograms(bounds []float64) []impl {
	return shared(benchkit.Observe(bounds), []impl{
		{"prometheus", func() loop {
			h := prometheus.NewHistogram(prometheus.HistogramOpts{Name: "h", Buckets: bounds})
			return func(n int) { benchkit.Latencies.Cycle(n, seed(), func(v float64) { h.Observe(v) }) }
		}},
		{"victoria", func() loop {
			h := victoria.NewSet().NewPrometheusHistogramExt("h", bounds)
			return func(n int) { benchkit.Latencies.Cycle(n, seed(), func(v float64) { h.Update(v) }) }
		}},
		{"victoria-log", func() loop {
			h := benchkit.Alone[victoria.Histogram]()
			return func(n int) { benchkit.Latencies.Cycle(n, seed(), func(v float64) { h.Update(v) }) }
		}},
		{"otel", func() loop {
			meter, _ := newMeter()
			h := must(meter.Float64Histogram("h", metric.WithExplicitBucketBoundaries(bounds...)))
			return func(n int) { benchkit.Latencies.Cycle(n, seed(), func(v float64) { h.Record(ctx, v) }) }
		}},
	}...)
}

func BenchmarkHistogram(b *testing.B) {
	compareWriters(b, "bounds=11", histograms(benchkit.UsualBounds)...)
	compareWriters(b, "bounds=160", histograms(striped.ExponentialBounds(0.001, 1.064, 160))...)
	compare(b, "bounds=4096-linear/goroutines=16", 16, histograms(striped.LinearBounds(0, 0.005, 4096))...)
}

func quotas(free int64) []impl {
	return shared(benchkit.Acquire(free, 0), impl{"semaphore", func() loop {
		q := semaphore.NewWeighted(benchkit.QuotaLimit)
		q.TryAcquire(benchkit.QuotaLimit - free)
		return func(n int) {
			for range n {
				if q.TryAcquire(1) {
					q.Release(1)
				}
			}
		}
	}})
}

func BenchmarkQuota(b *testing.B) {
	compareWriters(b, "free=10000", quotas(10_000)...)
	compareWriters(b, "refused=6000", shared(benchkit.Acquire(5000, 6000))...)
	compareWriters(b, "refused=5000", shared(benchkit.Acquire(5000, 5000))...) // it misses by one unit
	for _, free := range []int64{16, 2, 0} {
		compare(b, fmt.Sprintf("free=%d/goroutines=16", free), 16, quotas(free)...)
	}
}

func BenchmarkApprox(b *testing.B) {
	compareWriters(b, "Add", shared(benchkit.ApproxAdd, named(addOne, "xsync")...)...)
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
				benchkit.Repeat(benchkit.HotAfter, func() { f.Add(1) })
				return func() { f.Read() }
			}),
			timing("expvar", func() func() { f := new(expvar.Float); return func() { f.Value() } }))
		ours("Float64.Swap", func() func() {
			f := new(striped.Float64)
			benchkit.Repeat(benchkit.HotAfter, func() { f.Add(1) })
			return func() { f.Swap(0) }
		})
		ours("Max.Read", func() func() { m := new(striped.Max); m.Observe(1); return func() { m.Read() } })
		ours("Min.Observe+Drain", func() func() { m := new(striped.Min); return func() { m.Observe(1); m.Drain() } })
		at("InFlight.Read",
			timing("ours", func() func() {
				g := new(striped.InFlight)
				benchkit.Repeat(benchkit.HotAfter, g.Inc)
				return func() { g.Read() }
			}),
			timing("xsync", func() func() { g := xsync.NewCounter(); return func() { g.Value() } }))
		at("Histogram.Read",
			timing("ours", func() func() { h := usedHistogram(); return func() { h.Read() } }),
			timing("prometheus", func() func() {
				h := prometheus.NewHistogram(prometheus.HistogramOpts{Name: "h"})
				return func() { h.Write(new(dto.Metric)) }
			}))
		at("Sketch.Read",
			timing("ours", func() func() {
				s := new(striped.Sketch)
				benchkit.Latencies.Cycle(100_000, 0, s.Observe)
				return func() { s.Read() }
			}),
			timing("prometheus", func() func() {
				h := newClientNative()
				benchkit.Latencies.Cycle(100_000, 0, h.Observe)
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
	h := must(striped.NewHistogram(benchkit.UsualBounds))
	benchkit.Repeat(benchkit.HotAfter, func() { h.Observe(1) })
	return h
}
