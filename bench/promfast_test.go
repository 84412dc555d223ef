package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

// bySeries makes a loop that writes to series at random, and runs it until they are hot.
func bySeries(size int, run func(n int, names []string)) loop {
	names := benchkit.Routes(size)
	return warm(max(5*size, min(2000*size, 2_000_000)), func(n int) { run(n, names) })
}

func incrementing(size int) []impl {
	return []impl{
		{"ours", func() loop {
			v := promfast.NewCounterVec(counterOpts, threeLabels)
			return bySeries(size, func(n int, names []string) {
				benchkit.Scatter(n, size, seed(), func(i int) { v.WithLabelValues("GET", names[i], "200").Inc() })
			})
		}},
		{"prometheus", func() loop {
			v := prometheus.NewCounterVec(counterOpts, threeLabels)
			return bySeries(size, func(n int, names []string) {
				benchkit.Scatter(n, size, seed(), func(i int) { v.WithLabelValues("GET", names[i], "200").Inc() })
			})
		}},
	}
}

func observingBy(size int, opts prometheus.HistogramOpts) []impl {
	return []impl{
		{"ours", func() loop {
			v := promfast.NewHistogramVec(opts, threeLabels[:2])
			return bySeries(size, func(n int, names []string) {
				benchkit.Scatter(n, size<<12, seed(), func(i int) { v.WithLabelValues("GET", names[i>>12]).Observe(benchkit.Latencies[uint16(i)]) })
			})
		}},
		{"prometheus", func() loop {
			v := prometheus.NewHistogramVec(opts, threeLabels[:2])
			return bySeries(size, func(n int, names []string) {
				benchkit.Scatter(n, size<<12, seed(), func(i int) { v.WithLabelValues("GET", names[i>>12]).Observe(benchkit.Latencies[uint16(i)]) })
			})
		}},
	}
}

func byLabelMap(size int) []impl {
	return []impl{
		{"ours", func() loop {
			v := promfast.NewCounterVec(counterOpts, threeLabels)
			return bySeries(size, func(n int, names []string) {
				benchkit.Scatter(n, size, seed(), func(i int) { v.With(prometheus.Labels{"method": "GET", "route": names[i], "code": "200"}).Inc() })
			})
		}},
		{"prometheus", func() loop {
			v := prometheus.NewCounterVec(counterOpts, threeLabels)
			return bySeries(size, func(n int, names []string) {
				benchkit.Scatter(n, size, seed(), func(i int) { v.With(prometheus.Labels{"method": "GET", "route": names[i], "code": "200"}).Inc() })
			})
		}},
	}
}

func keptChild() []impl {
	return both(func(c client) loop {
		child := c.counters(counterOpts, nil).WithLabelValues()
		return func(n int) { benchkit.Repeat(n, func() { child.Inc() }) }
	})
}

// both makes the same loop for each package, where calling through an interface costs nothing more.
func both(create func(client) loop) []impl {
	return []impl{
		{"ours", func() loop { return create(ours) }},
		{"prometheus", func() loop { return create(theirs) }},
	}
}

func observingOne(opts prometheus.HistogramOpts) []impl {
	return both(func(c client) loop {
		h := c.histograms(opts, nil).WithLabelValues()
		return warm(benchkit.HotAfter, func(n int) { benchkit.Latencies.Cycle(n, seed(), h.Observe) })
	})
}

var traceLabels = prometheus.Labels{"trace_id": "4bf92f3577b34da6a3ce929d0e0e4736"}

func addingExemplars() []impl {
	return both(func(c client) loop {
		adder := c.counters(counterOpts, nil).WithLabelValues().(prometheus.ExemplarAdder)
		return func(n int) { benchkit.Repeat(n, func() { adder.AddWithExemplar(1, traceLabels) }) }
	})
}

func observingExemplars(opts prometheus.HistogramOpts) []impl {
	return both(func(c client) loop {
		h := c.histograms(opts, nil).WithLabelValues().(prometheus.ExemplarObserver)
		return func(n int) {
			benchkit.Latencies.Cycle(n, seed(), func(v float64) { h.ObserveWithExemplar(v, traceLabels) })
		}
	})
}

// incrementingBy looks up series whose last label value has the given prefix.
func incrementingBy(size, labels int, prefix string) []impl {
	names := strings.Fields("a b c d e f g h")[:labels]
	rows := make([][]string, size)
	for i, route := range benchkit.Routes(size) {
		rows[i] = append(strings.Fields("GET 200 eu-west-1 prod api v2 grpc")[:labels-1], prefix+route)
	}
	return both(func(c client) loop {
		v := c.counters(counterOpts, names)
		return bySeries(size, func(n int, _ []string) {
			benchkit.Scatter(n, size, seed(), func(i int) { v.WithLabelValues(rows[i]...).Inc() })
		})
	})
}

func curriedIncrementing(size int) []impl {
	curry := prometheus.Labels{"method": "GET"}
	return []impl{
		{"ours", func() loop {
			v := promfast.NewCounterVec(counterOpts, threeLabels).MustCurryWith(curry)
			return bySeries(size, func(n int, names []string) {
				benchkit.Scatter(n, size, seed(), func(i int) { v.WithLabelValues(names[i], "200").Inc() })
			})
		}},
		{"prometheus", func() loop {
			v := prometheus.NewCounterVec(counterOpts, threeLabels).MustCurryWith(curry)
			return bySeries(size, func(n int, names []string) {
				benchkit.Scatter(n, size, seed(), func(i int) { v.WithLabelValues(names[i], "200").Inc() })
			})
		}},
	}
}

func setting(size int) []impl {
	opts := prometheus.GaugeOpts{Name: "g"}
	return []impl{
		{"ours", func() loop {
			v := promfast.NewGaugeVec(opts, threeLabels[:2])
			return bySeries(size, func(n int, names []string) {
				benchkit.Scatter(n, size, seed(), func(i int) { v.WithLabelValues("GET", names[i]).Set(1) })
			})
		}},
		{"prometheus", func() loop {
			v := prometheus.NewGaugeVec(opts, threeLabels[:2])
			return bySeries(size, func(n int, names []string) {
				benchkit.Scatter(n, size, seed(), func(i int) { v.WithLabelValues("GET", names[i]).Set(1) })
			})
		}},
	}
}

// churning makes and deletes a series, beside 10,000 that stay.
func churning(create func(client) (write func(...string), remove func(...string) bool)) []impl {
	return both(func(c client) loop {
		write, remove := create(c)
		routes := benchkit.Routes(10_000)
		for _, route := range routes {
			write("GET", route, "200")
		}
		return func(n int) {
			benchkit.Scatter(n, len(routes), seed(), func(i int) {
				values := []string{"PUT", routes[i], "200"}
				write(values...)
				remove(values...)
			})
		}
	})
}

func churningCounters(c client) (write func(...string), remove func(...string) bool) {
	v := c.counters(counterOpts, threeLabels)
	return func(values ...string) { v.WithLabelValues(values...).Inc() }, v.DeleteLabelValues
}

func churningHistograms(c client) (write func(...string), remove func(...string) bool) {
	v := c.histograms(bothKinds, threeLabels)
	return func(values ...string) { v.WithLabelValues(values...).Observe(1) }, v.DeleteLabelValues
}

func BenchmarkPromfast(b *testing.B) {
	for _, goroutines := range []int{1, 16} {
		at := func(row string, impls []impl) {
			compare(b, fmt.Sprintf("%s/goroutines=%d", row, goroutines), goroutines, impls...)
		}
		for _, size := range sizes(10, 10_000, 100_000, 1_000_000) {
			at(fmt.Sprint("WithLabelValues.Inc/series=", size), incrementing(size))
		}
		at("long-values/series=1000", incrementingBy(1000, 3, strings.Repeat("/long", 40)))
		at("8-labels/series=1000", incrementingBy(1000, 8, ""))
		at("curried/series=1000", curriedIncrementing(1000))
		at("Inc/series=1", keptChild())
		at("With.Inc/series=10", byLabelMap(10))
		at("Set/series=10", setting(10))
		at("classic/series=10", observingBy(10, classicOpts))
		at("native/series=10", observingBy(10, prometheus.HistogramOpts{Name: "h", NativeHistogramBucketFactor: 1.1}))
		at("both-kinds/series=10", observingBy(10, bothKinds))
		at("both-kinds/series=10000", observingBy(10_000, bothKinds))
		at("both-kinds/series=1", observingOne(bothKinds))
		at("AddWithExemplar/series=1", addingExemplars())
		at("classic-exemplars/series=1", observingExemplars(classicOpts))
		at("native-exemplars/series=1", observingExemplars(bothKinds))
		at("counter-churn/series=10000", churning(churningCounters))
		at("histogram-churn/series=10000", churning(churningHistograms))
	}
	compareAt(b, 64, "WithLabelValues.Inc/series=300/goroutines=2000/procs=64", 2000, incrementing(300)...)
	compareAt(b, 64, "both-kinds/series=300/goroutines=2000/procs=64", 2000, observingBy(300, bothKinds)...)
	compareAt(b, 64, "AddWithExemplar/series=1/goroutines=2000/procs=64", 2000, addingExemplars()...)
}

// usedVectors make a vector of each kind, with the given number of series.
var usedVectors = []struct {
	kind   string
	create func(c client, size int) prometheus.Collector
}{
	{"counter", usedCounters},
	{"classic", func(c client, size int) prometheus.Collector { return usedHistograms(c, classicOpts, size) }},
	{"native", func(c client, size int) prometheus.Collector { return usedHistograms(c, nativeOpts, size) }},
	{"both-kinds", func(c client, size int) prometheus.Collector { return usedHistograms(c, bothKinds, size) }},
}

func usedCounters(c client, size int) prometheus.Collector {
	v := c.counters(counterOpts, threeLabels)
	for i, route := range benchkit.Routes(size) {
		v.WithLabelValues("GET", route, "200").Add(float64(i * i % 9973))
	}
	return v
}

func usedHistograms(c client, opts prometheus.HistogramOpts, size int) prometheus.Collector {
	v := c.histograms(opts, threeLabels[:2])
	for _, route := range benchkit.Routes(size) {
		benchkit.Latencies.Cycle(10, seed(), v.WithLabelValues("GET", route).Observe)
	}
	return v
}

// spreadWide gives each series sizes from 1 B to 1 GB, which fill its limit of buckets many times.
func spreadWide(c client, size int) prometheus.Collector {
	v := c.histograms(prometheus.HistogramOpts{Name: "h", NativeHistogramBucketFactor: 1.005, NativeHistogramMaxBucketNumber: 160}, threeLabels[:1])
	for range 3000 {
		for _, route := range benchkit.Routes(size) {
			v.WithLabelValues(route).Observe(math.Pow(1e9, rand.Float64()))
		}
	}
	return v
}

// BenchmarkPromfastGather uses the client's own registry.
func BenchmarkPromfastGather(b *testing.B) {
	at := func(row string, create func(client) prometheus.Collector) {
		compare(b, row, 1, both(func(c client) loop {
			registry := prometheus.NewRegistry()
			registry.MustRegister(create(c))
			return warm(1, func(n int) { benchkit.Repeat(n, func() { must(registry.Gather()) }) })
		})...)
	}
	for _, used := range usedVectors {
		at(used.kind+"/series=10000", func(c client) prometheus.Collector { return used.create(c, 10_000) })
	}
	at("limited/series=300", func(c client) prometheus.Collector { return spreadWide(c, 300) })
}

func BenchmarkPromfastBytes(b *testing.B) {
	for _, procs := range []int{2, 192} {
		for _, c := range clients {
			for _, used := range usedVectors {
				footprint(b, procs, used.kind+"/impl="+c.name, 10_000, func(n int) any { return used.create(c, n) })
			}
			footprint(b, procs, "limited/impl="+c.name, 300, func(n int) any { return spreadWide(c, n) })
			footprint(b, procs, "gathered-counter/impl="+c.name, 10_000, func(n int) any {
				v := usedCounters(c, n)
				testutil.CollectAndCount(v)
				return v
			})
		}
	}
}
