package bench

import (
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

// BenchmarkExpiry sets a vector that expires against one of ours that does not.
func BenchmarkExpiry(b *testing.B) {
	withAndWithout := func(row string, create func(*promfast.CounterVec) loop) {
		compare(b, row, 1,
			impl{"ours", func() loop {
				v := promfast.NewCounterVec(counterOpts, threeLabels)
				v.ExpireAfter(time.Hour)
				return create(v)
			}},
			impl{"no-expiry", func() loop { return create(promfast.NewCounterVec(counterOpts, threeLabels)) }})
	}
	incrementing := func(v *promfast.CounterVec) loop {
		return bySeries(10_000, func(n int, names []string) {
			benchkit.Scatter(n, len(names), seed(), func(i int) { v.WithLabelValues("GET", names[i], "200").Inc() })
		})
	}
	withAndWithout("WithLabelValues.Inc/series=10000", incrementing)
	withAndWithout("scrape/series=10000", func(v *promfast.CounterVec) loop {
		incrementing(v)
		registry := promfast.NewRegistry()
		registry.MustRegister(v)
		page := promfast.HandlerFor(registry, promhttp.HandlerOpts{})
		return func(n int) { benchkit.Repeat(n, func() { scrape(page, formats[0].accept) }) }
	})
	compare(b, "Inc/expired-child", 1, impl{"ours", func() loop {
		v := promfast.NewCounterVec(counterOpts, nil)
		v.ExpireAfter(1)
		child := v.WithLabelValues()
		for testutil.CollectAndCount(v) > 0 {
			continue
		}
		return func(n int) { benchkit.Repeat(n, func() { child.Inc() }) }
	}})
}

// BenchmarkExpiryChurn passes a million series through a vector, 10,000 between two scrapes. It
// gives the time for each, and the heap for each of the last 10,000.
func BenchmarkExpiryChurn(b *testing.B) {
	const total, live = 1_000_000, 10_000
	runUntiered(b, "series=1000000/impl=ours", func(b *testing.B) {
		registry := promfast.NewRegistry()
		v := promfast.With(registry).NewCounterVec(prometheus.CounterOpts{Name: "sent_total"}, []string{"pod"})
		v.ExpireAfter(1)
		page := promfast.HandlerFor(registry, promhttp.HandlerOpts{})
		scrape(page, formats[0].accept)
		before := testkit.LiveHeap()
		for b.Loop() {
			for i := range total {
				v.WithLabelValues(strconv.Itoa(i)).Inc()
				if i%live == live-1 {
					scrape(page, formats[0].accept)
				}
			}
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*total), "ns/op")
		b.ReportMetric(float64(testkit.LiveHeap()-before)/live, "B/each")
		v.Reset() // keeps v alive until here
	})
}
