package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

var (
	counterOpts = prometheus.CounterOpts{Name: "requests_total", Help: "Requests."}
	threeLabels = []string{"method", "route", "code"}
)

// A countersBy is what both counter vectors have. A call through it would make its
// arguments escape, so the timed loops use the concrete types.
type countersBy interface {
	prometheus.Collector
	WithLabelValues(...string) prometheus.Counter
}

var counterVecs = []struct {
	name   string
	create func() countersBy
}{
	{"ours", func() countersBy { return promfast.NewCounterVec(counterOpts, threeLabels) }},
	{"prometheus", func() countersBy { return prometheus.NewCounterVec(counterOpts, threeLabels) }},
}

// bySeries makes a loop that writes to series at random, and runs it until they are hot.
func bySeries(size int, run func(n int, names []string)) loop {
	names := benchkit.Routes(size)
	return warm(min(2000*size, 2_000_000), func(n int) { run(n, names) })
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

func keptChild() (impls []impl) {
	for _, vec := range counterVecs {
		impls = append(impls, impl{vec.name, func() loop {
			child := vec.create().WithLabelValues("GET", "/", "200")
			return func(n int) { benchkit.Repeat(n, func() { child.Inc() }) }
		}})
	}
	return impls
}

// middleware counts and times a handler that does nothing.
func middleware() []impl {
	labels, opts := []string{"method", "code"}, prometheus.HistogramOpts{Name: "h"}
	var nothing http.HandlerFunc = func(http.ResponseWriter, *http.Request) {}
	serving := func(name string, create func() http.Handler) impl {
		return timing(name, func() func() {
			handler, reply, request := create(), httptest.NewRecorder(), httptest.NewRequest("GET", "/", nil)
			return func() { handler.ServeHTTP(reply, request) }
		})
	}
	return []impl{
		serving("ours", func() http.Handler {
			timed := promhttp.InstrumentHandlerDuration(promfast.NewHistogramVec(opts, labels), nothing)
			return promfast.InstrumentHandlerCounter(promfast.NewCounterVec(counterOpts, labels), timed)
		}),
		serving("prometheus", func() http.Handler {
			timed := promhttp.InstrumentHandlerDuration(prometheus.NewHistogramVec(opts, labels), nothing)
			return promhttp.InstrumentHandlerCounter(prometheus.NewCounterVec(counterOpts, labels), timed)
		}),
	}
}

func BenchmarkPromfast(b *testing.B) {
	for _, goroutines := range []int{1, 16} {
		at := func(row string, impls []impl) {
			compare(b, fmt.Sprintf("%s/goroutines=%d", row, goroutines), goroutines, impls...)
		}
		for _, size := range []int{10, 1000, 100_000} {
			at(fmt.Sprint("WithLabelValues.Inc/series=", size), incrementing(size))
		}
		at("Inc/series=1", keptChild())
		at("With.Inc/series=10", byLabelMap(10))
		at("classic/series=10", observingBy(10, prometheus.HistogramOpts{Name: "h"}))
		at("native/series=10", observingBy(10, prometheus.HistogramOpts{Name: "h", NativeHistogramBucketFactor: 1.1}))
		at("middleware/series=1", middleware())
	}
	compareAt(b, 64, "WithLabelValues.Inc/series=300/goroutines=2000/procs=64", 2000, incrementing(300)...)
}

func usedVec(create func() countersBy, size int) countersBy {
	v := create()
	for _, route := range benchkit.Routes(size) {
		v.WithLabelValues("GET", route, "200").Inc()
	}
	return v
}

func BenchmarkPromfastScrape(b *testing.B) {
	var counters, classic, native []impl
	for _, vec := range counterVecs {
		counters = append(counters, timing(vec.name, func() func() { return scraper(usedVec(vec.create, 10_000)) }))
		histograms := func(opts prometheus.HistogramOpts) impl {
			return timing(vec.name, func() func() { return scraper(usedHistogramVec(vec.name, opts, 10_000)) })
		}
		classic = append(classic, histograms(prometheus.HistogramOpts{Name: "h"}))
		native = append(native, histograms(nativeOpts))
	}
	compare(b, "counters/series=10000", 1, counters...)
	compare(b, "classic/series=10000", 1, classic...)
	compare(b, "native/series=10000", 1, native...)
}

func usedHistogramVec(impl string, opts prometheus.HistogramOpts, size int) (v prometheus.ObserverVec) {
	v = prometheus.NewHistogramVec(opts, threeLabels[:2])
	if impl == "ours" {
		v = promfast.NewHistogramVec(opts, threeLabels[:2])
	}
	for _, route := range benchkit.Routes(size) {
		benchkit.Latencies.Cycle(10, seed(), v.WithLabelValues("GET", route).Observe)
	}
	return v
}

func BenchmarkPromfastBytes(b *testing.B) {
	for _, procs := range []int{2, 192} {
		for _, vec := range counterVecs {
			at := func(row string, build func(int) any) { footprint(b, procs, row+"/impl="+vec.name, 10_000, build) }
			at("counter", func(n int) any { return usedVec(vec.create, n) })
			at("classic", func(n int) any { return usedHistogramVec(vec.name, prometheus.HistogramOpts{Name: "h"}, n) })
			at("native", func(n int) any { return usedHistogramVec(vec.name, nativeOpts, n) })
		}
	}
}
