package bench

import (
	"expvar"
	"fmt"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/puzpuzpuz/xsync/v4"
	"golang.org/x/sync/semaphore"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/benchkit"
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
	instanceOf("Quota", "ours", func() *striped.Quota { return striped.NewQuota(1 << 40) }, func(q *striped.Quota, _ int) { q.TryAcquire(1) }),
	instanceOf("Quota", "semaphore", func() *semaphore.Weighted { return semaphore.NewWeighted(1 << 40) }, func(q *semaphore.Weighted, _ int) { q.TryAcquire(1) }),
	instanceOf("Approx", "ours", func() *striped.Approx { return striped.NewApprox(8) }, func(a *striped.Approx, _ int) { a.Add(1) }),
}

// BenchmarkBytes gives the live bytes of one value, written a few times or in a loop.
func BenchmarkBytes(b *testing.B) {
	for _, procs := range []int{2, 128} {
		for _, in := range instances {
			for state, writes := range map[string]int{"cold": 3, "hot": 3000} {
				footprint(b, procs, fmt.Sprintf("%s/%s/impl=%s", in.row, state, in.impl), 4000, func(n int) any {
					return many(n, func() any { return in.create(writes) })
				})
			}
		}
	}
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
