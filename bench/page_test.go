package bench

import (
	"fmt"
	"net/http"
	"runtime"
	"strconv"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

// A bundle is a library's collector, which holds several vectors.
type bundle []prometheus.Collector

func (b bundle) Describe(ch chan<- *prometheus.Desc) {
	for _, c := range b {
		c.Describe(ch)
	}
}

func (b bundle) Collect(ch chan<- prometheus.Metric) {
	for _, c := range b {
		c.Collect(ch)
	}
}

// A migration says whose metrics, registry and handler a program has.
type migration struct {
	name                       string
	metrics, registry, handler client
	bundled                    bool
}

var migrations = []migration{
	{"ours", ours, ours, ours, false},
	{"ours-bundled", ours, ours, ours, true},
	{"ours-metrics", ours, theirs, ours, false},
	{"ours-handler", theirs, theirs, ours, false},
	{"prometheus", theirs, theirs, theirs, false},
}

// page serves counters, and as many histograms of ten values. Half of those have native buckets too.
func (m migration) page(series int) http.Handler {
	vectors := bundle{usedCounters(m.metrics, series/2), usedHistograms(m.metrics, classicOpts, series/4), usedHistograms(m.metrics, bothKinds, series/4)}
	registry := m.registry.registry()
	if m.bundled {
		registry.MustRegister(vectors)
	} else {
		registry.MustRegister(vectors...)
	}
	return m.handler.handlerFor(registry, promhttp.HandlerOpts{EnableOpenMetrics: true})
}

func BenchmarkPage(b *testing.B) {
	for _, series := range []int{100, 3000, 10_000, 100_000} {
		for _, format := range formats {
			for _, m := range migrations {
				runUntiered(b, fmt.Sprintf("%s/series=%d/impl=%s", format.name, series, m.name), func(b *testing.B) {
					page := m.page(series)
					length := scrape(page, format.accept)
					b.ReportAllocs()
					for b.Loop() {
						scrape(page, format.accept)
					}
					b.ReportMetric(float64(length), "B/page")
				})
			}
		}
	}
}

func numbered(name string, i int) prometheus.GaugeOpts {
	return prometheus.GaugeOpts{Name: name + strconv.Itoa(i), Help: "Help."}
}

func ownedBy(i int) prometheus.Labels { return prometheus.Labels{"owner": strconv.Itoa(i)} }

// BenchmarkSmallUse has the uses in which promfast could be worse than the client.
func BenchmarkSmallUse(b *testing.B) {
	text := formats[0].accept
	scrapingMany := func(create func(client, int) prometheus.Collector) func(client) func() {
		return func(c client) func() {
			registry := c.registry()
			for i := range 3000 {
				registry.MustRegister(create(c, i))
			}
			page := c.handlerFor(registry, promhttp.HandlerOpts{})
			return func() { scrape(page, text) }
		}
	}
	for _, use := range []struct {
		row   string
		setup func(client) func()
	}{
		{"registry-for-each-request", func(c client) func() {
			return func() {
				registry := c.registry()
				for i := range 20 {
					registry.MustRegister(c.gauge(numbered("g", i)))
				}
				scrape(c.handlerFor(registry, promhttp.HandlerOpts{}), text)
			}
		}},
		{"register-and-unregister", func(c client) func() {
			registry := c.registry()
			for i := range 2000 {
				registry.MustRegister(c.counters(prometheus.CounterOpts(numbered("c", i)), nil))
			}
			return func() {
				registry.MustRegister(c.counters(counterOpts, nil))
				registry.Unregister(c.counters(counterOpts, nil))
			}
		}},
		{"register-a-gauge", func(c client) func() {
			return func() { c.registry().MustRegister(c.gauge(numbered("g", 0))) }
		}},
		{"gauges-of-one-name", scrapingMany(func(c client, i int) prometheus.Collector {
			return c.gauge(prometheus.GaugeOpts{Name: "g", ConstLabels: ownedBy(i)})
		})},
		{"vectors-of-one-name", scrapingMany(func(c client, i int) prometheus.Collector {
			v := c.counters(prometheus.CounterOpts{Name: "c", ConstLabels: ownedBy(i)}, threeLabels[:1])
			v.WithLabelValues("GET")
			return v
		})},
		{"small-vectors", scrapingMany(func(c client, i int) prometheus.Collector {
			v := c.counters(prometheus.CounterOpts(numbered("c", i)), threeLabels[:1])
			v.WithLabelValues("GET")
			return v
		})},
		{"MustCurryWith", func(c client) func() {
			v := c.histograms(classicOpts, threeLabels)
			curry := prometheus.Labels{"route": "/users"}
			return func() { v.MustCurryWith(curry) }
		}},
		{"MustCurryWith+Observe", func(c client) func() {
			v := c.histograms(classicOpts, threeLabels)
			curry := prometheus.Labels{"route": "/users"}
			values := []string{"GET", "200"}
			return func() { v.MustCurryWith(curry).WithLabelValues(values...).Observe(1) }
		}},
	} {
		for _, c := range clients {
			runUntiered(b, use.row+"/impl="+c.name, func(b *testing.B) {
				operation := use.setup(c)
				operation()
				b.ReportAllocs()
				for b.Loop() {
					operation()
				}
			})
		}
	}
}

// BenchmarkSmallBytes weighs metrics by themselves, and in a registry that has been scraped.
func BenchmarkSmallBytes(b *testing.B) {
	for _, thing := range []struct {
		row    string
		create func(client, int) prometheus.Collector
	}{
		{"gauge", func(c client, i int) prometheus.Collector { return c.gauge(numbered("g", i)) }},
		{"counter", func(c client, i int) prometheus.Collector { return c.counter(prometheus.CounterOpts(numbered("c", i))) }},
		{"histogram", func(c client, i int) prometheus.Collector {
			return c.histogram(prometheus.HistogramOpts{Name: numbered("h", i).Name})
		}},
		{"five-series", func(c client, i int) prometheus.Collector {
			v := c.counters(prometheus.CounterOpts(numbered("c", i)), threeLabels[:1])
			for _, route := range benchkit.Routes(5) {
				v.WithLabelValues(route).Inc()
			}
			return v
		}},
	} {
		for _, c := range clients {
			footprint(b, 2, thing.row+"/impl="+c.name, 5000, func(n int) any {
				all := make([]any, n)
				for i := range all {
					all[i] = thing.create(c, i)
				}
				return all
			})
			footprint(b, 2, thing.row+"-scraped/impl="+c.name, 5000, func(n int) any {
				registry := c.registry()
				for i := range n {
					registry.MustRegister(thing.create(c, i))
				}
				runtime.KeepAlive(must(registry.Gather()))
				return registry
			})
		}
	}
}

func BenchmarkThreeKeys(b *testing.B) {
	keys := benchkit.Routes(3)
	footprint(b, 2, "Map/impl=ours", 5000, func(n int) any {
		return many(n, func() any { return filled(new(striped.Map[string]), keys) })
	})
	footprint(b, 2, "Vec/impl=ours", 5000, func(n int) any {
		return many(n, func() any {
			v := new(striped.Vec[string, atomiccounter.Int64])
			for _, key := range keys {
				v.Get(key).Inc()
			}
			return v
		})
	})
}
