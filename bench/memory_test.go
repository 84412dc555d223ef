package bench

import (
	"expvar"
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/puzpuzpuz/xsync/v4"
	"golang.org/x/sync/semaphore"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

// An instance's create makes a value, and writes it the given number of times.
type instance struct {
	row, impl string
	create    func(writes int) any
}

func instanceOf[T any](row, impl string, create func() T, write func(value T, i int)) instance {
	return instance{row, impl, func(writes int) any {
		value := create()
		for i := range writes {
			write(value, i)
		}
		return value
	}}
}

func zero[T any]() *T { return new(T) }

func newClientCounter() prometheus.Counter {
	return prometheus.NewCounter(prometheus.CounterOpts{Name: "c"})
}

func newClientHistogram() prometheus.Histogram {
	return prometheus.NewHistogram(prometheus.HistogramOpts{Name: "h"})
}

// The client picks scale 5 for this factor, as a zero Sketch has.
var nativeOpts = prometheus.HistogramOpts{Name: "h", NativeHistogramBucketFactor: 1.03}

func newClientNative() prometheus.Histogram { return prometheus.NewHistogram(nativeOpts) }

func newHistogram() *striped.Histogram { return must(striped.NewHistogram(prometheus.DefBuckets)) }

var instances = []instance{
	instanceOf("Int64", "ours", zero, func(c *atomiccounter.Int64, _ int) { c.Inc() }),
	instanceOf("Int64", "xsync", xsync.NewCounter, func(c *xsync.Counter, _ int) { c.Inc() }),
	instanceOf("Int64", "prometheus", newClientCounter, func(c prometheus.Counter, _ int) { c.Inc() }),
	instanceOf("Float64", "ours", zero, func(f *striped.Float64, _ int) { f.Add(1) }),
	instanceOf("Float64", "expvar", zero, func(f *expvar.Float, _ int) { f.Add(1) }),
	instanceOf("Max", "ours", zero, func(m *striped.Max, i int) { m.Observe(int64(i)) }),
	instanceOf("InFlight", "ours", zero, func(g *striped.InFlight, _ int) { g.Inc() }),
	instanceOf("Histogram", "ours", newHistogram, func(h *striped.Histogram, _ int) { h.Observe(1) }),
	instanceOf("Histogram", "prometheus", newClientHistogram, func(h prometheus.Histogram, _ int) { h.Observe(1) }),
	instanceOf("Sketch", "ours", zero, func(s *striped.Sketch, i int) { s.Observe(benchkit.Latencies[i%len(benchkit.Latencies)]) }),
	instanceOf("Sketch", "prometheus", newClientNative, func(h prometheus.Histogram, i int) { h.Observe(benchkit.Latencies[i%len(benchkit.Latencies)]) }),
	instanceOf("Window", "ours", zero, func(w *striped.Window, i int) { w.Observe(benchkit.Latencies[i%len(benchkit.Latencies)]) }),
	instanceOf("Quota", "ours", func() *striped.Quota { return striped.NewQuota(1 << 40) }, func(q *striped.Quota, _ int) { q.TryAcquire(1) }),
	instanceOf("Quota", "semaphore", func() *semaphore.Weighted { return semaphore.NewWeighted(1 << 40) }, func(q *semaphore.Weighted, _ int) { q.TryAcquire(1) }),
	instanceOf("Approx", "ours", func() *striped.Approx { return striped.NewApprox(8) }, func(a *striped.Approx, _ int) { a.Add(1) }),
}

// BenchmarkBytes gives the live bytes of one value, written a few times or in a loop.
func BenchmarkBytes(b *testing.B) {
	for _, procs := range []int{2, 128} {
		for _, in := range instances {
			for _, state := range []struct {
				name          string
				writes, count int
			}{{"cold", 10, 4000}, {"hot", benchkit.HotAfter, 160}} {
				if state.name == "hot" && in.impl != "ours" {
					state.writes = 3000 // the peers have no such state, and are slow to write
				}
				footprint(b, procs, fmt.Sprintf("%s/%s/impl=%s", in.row, state.name, in.impl), state.count, func(n int) any {
					return many(n, func() any { return in.create(state.writes) })
				})
			}
		}
	}
}

// quietSeries makes series with one label, and gives each ten observations.
func quietSeries(observer func() func(route string) prometheus.Observer) func(int) any {
	return func(count int) any {
		get := observer()
		for _, route := range benchkit.Routes(count) {
			benchkit.Latencies.Cycle(10, seed(), get(route).Observe)
		}
		return get
	}
}

func BenchmarkSeriesBytes(b *testing.B) {
	ours := map[string]func() func(string) prometheus.Observer{
		"classic": func() func(string) prometheus.Observer {
			v := striped.NewVec[string](1<<20, newHistogram().New)
			return func(route string) prometheus.Observer { return v.Get(route) }
		},
		"native": func() func(string) prometheus.Observer {
			v := new(striped.Vec[string, striped.Sketch])
			return func(route string) prometheus.Observer { return v.Get(route) }
		},
	}
	for _, procs := range []int{2, 192} {
		for _, kind := range []string{"classic", "native"} {
			opts := map[string]prometheus.HistogramOpts{"classic": {Name: "h"}, "native": nativeOpts}[kind]
			footprint(b, procs, kind+"/impl=ours", 10_000, quietSeries(ours[kind]))
			footprint(b, procs, kind+"/impl=prometheus", 10_000, quietSeries(func() func(string) prometheus.Observer {
				v := prometheus.NewHistogramVec(opts, []string{"route"})
				return func(route string) prometheus.Observer { return v.WithLabelValues(route) }
			}))
		}
	}
}

// A gateway has 50,000 tenants, each with two counters, a peak and a sketch. Each has
// had five requests. Then 500 get 100 a second for 3 s, and looping get 100,000 at once.
func gateway(looping int, serve func(tenant string, seconds float64)) {
	tenants := benchkit.Routes(50_000)
	request := func(tenant string, n int) { benchkit.Latencies.Cycle(n, seed(), func(v float64) { serve(tenant, v) }) }
	for _, tenant := range tenants {
		request(tenant, 5)
	}
	for range 300 {
		for _, tenant := range tenants[:500] {
			request(tenant, 1)
		}
		time.Sleep(10 * time.Millisecond)
	}
	for _, tenant := range tenants[:looping] {
		request(tenant, 100_000)
	}
}

func BenchmarkGatewayBytes(b *testing.B) {
	type usage struct {
		requests, bytes atomiccounter.Int64
		largest         striped.Max
		latency         striped.Sketch
	}
	for _, looping := range []int{0, 50} {
		footprint(b, 128, fmt.Sprintf("looping=%d/impl=ours", looping), 1, func(int) any {
			tenants := new(striped.Vec[string, usage])
			gateway(looping, func(tenant string, seconds float64) {
				u := tenants.Get(tenant)
				u.requests.Inc()
				u.bytes.Add(100)
				u.largest.Observe(int64(seconds * 1e6))
				u.latency.Observe(seconds)
			})
			return tenants
		})
	}
	footprint(b, 128, "looping=0/impl=prometheus", 1, func(int) any {
		requests, bytes, labels := newCounterVec(), newCounterVec(), []string{"tenant"}
		largest := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "g"}, labels)
		latency := prometheus.NewHistogramVec(nativeOpts, labels)
		gateway(0, func(tenant string, seconds float64) {
			requests.Add(tenant, 1)
			bytes.Add(tenant, 100)
			largest.WithLabelValues(tenant).Set(seconds)
			latency.WithLabelValues(tenant).Observe(seconds)
		})
		return []prometheus.Collector{requests, bytes, largest, latency}
	})
}

// BenchmarkLocal times a handle's life, and a Read after a million handles.
func BenchmarkLocal(b *testing.B) {
	var c atomiccounter.Int64
	compare(b, "Local+Close", 1, timing("ours", func() func() { return func() { c.Local().Close() } }))
	compare(b, "Read/handles=1000000", 1, timing("ours", func() func() {
		benchkit.Repeat(1_000_000, func() { c.Local().Close() })
		return func() { c.Read() }
	}))
}
