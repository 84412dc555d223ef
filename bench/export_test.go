package bench

import (
	"context"
	"expvar"
	"fmt"
	"net/http/httptest"
	"runtime"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/otelcounter"
	"github.com/atomiccounter/atomiccounter/promcounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

// requesting makes a loop of what instruments one request, on 16 routes.
func requesting(instrument func(route int, seconds float64)) loop {
	return func(n int) {
		benchkit.Scatter(n, len(benchkit.Latencies), seed(), func(i int) { instrument(i%16, benchkit.Latencies[i]) })
	}
}

// A request is counted, counted by route, in flight, and timed. OpenTelemetry
// gets its attribute sets ready-made, which favours it.
func BenchmarkRequest(b *testing.B) {
	names := benchkit.Routes(16)
	compareWriters(b, "request",
		impl{"ours", func() loop {
			count, byRoute, active := new(atomiccounter.Int64), striped.NewMap[string](100), new(striped.InFlight)
			latency := must(striped.NewHistogram(prometheus.DefBuckets))
			return requesting(func(route int, seconds float64) {
				active.Inc()
				count.Inc()
				byRoute.Add(names[route], 1)
				latency.Observe(seconds)
				active.Dec()
			})
		}},
		impl{"prometheus", func() loop {
			count, byRoute := prometheus.NewCounter(prometheus.CounterOpts{Name: "c"}), newCounterVec()
			active, latency := prometheus.NewGauge(prometheus.GaugeOpts{Name: "g"}), prometheus.NewHistogram(prometheus.HistogramOpts{Name: "h"})
			return requesting(func(route int, seconds float64) {
				active.Inc()
				count.Inc()
				byRoute.WithLabelValues(names[route]).Inc()
				latency.Observe(seconds)
				active.Dec()
			})
		}},
		impl{"otel", func() loop {
			meter, _ := newMeter()
			count, byRoute, active := must(meter.Int64Counter("c")), must(meter.Int64Counter("r")), must(meter.Int64UpDownCounter("g"))
			latency := must(meter.Float64Histogram("h", metric.WithExplicitBucketBoundaries(prometheus.DefBuckets...)))
			var options [][]metric.AddOption
			for _, name := range names {
				options = append(options, []metric.AddOption{routeOption(name)})
			}
			return requesting(func(route int, seconds float64) {
				active.Add(ctx, 1)
				count.Add(ctx, 1)
				byRoute.Add(ctx, 1, options[route]...)
				latency.Record(ctx, seconds)
				active.Add(ctx, -1)
			})
		}},
	)
}

func routeOption(route string) metric.MeasurementOption {
	return metric.WithAttributeSet(attribute.NewSet(attribute.String("route", route)))
}

func routeLabel(route string) []string { return []string{route} }

func ourCollector(m *striped.Map[string]) prometheus.Collector {
	return promcounter.Map(m, prometheus.CounterOpts{Name: "by_route_total", Help: "Requests."}, []string{"route"}, routeLabel)
}

// scraper returns a function that serves /metrics once.
func scraper(collector prometheus.Collector) func() {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector)
	handler, request := promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.PanicOnError}), httptest.NewRequest("GET", "/metrics", nil)
	return func() { handler.ServeHTTP(newDiscard(), request) }
}

func BenchmarkScrape(b *testing.B) {
	for _, size := range sizes(10, 10_000, 100_000) {
		ours := func() *striped.Map[string] { return filled(new(striped.Map[string]), benchkit.Routes(size)) }
		compare(b, fmt.Sprint("Prometheus/series=", size), 1,
			timing("ours", func() func() { return scraper(ourCollector(ours())) }),
			timing("native", func() func() { return scraper(filled(newCounterVec(), benchkit.Routes(size))) }),
		)
		collecting := func(name string, instrument func(metric.Meter)) impl {
			return timing(name, func() func() {
				meter, reader := newMeter()
				instrument(meter)
				var collected metricdata.ResourceMetrics
				return func() { must(0, reader.Collect(ctx, &collected)) }
			})
		}
		compare(b, fmt.Sprint("OpenTelemetry/series=", size), 1,
			collecting("ours", func(meter metric.Meter) {
				must(otelcounter.Map(meter, ours(), otelcounter.Opts{Name: "r", Counter: true, MaxSeries: size}, []string{"route"}, routeLabel))
			}),
			collecting("native", func(meter metric.Meter) {
				counter := must(meter.Int64Counter("r"))
				for _, route := range benchkit.Routes(size) {
					counter.Add(ctx, 1, routeOption(route))
				}
			}),
			collecting("native-observable", func(meter metric.Meter) {
				names := benchkit.Routes(size)
				must(meter.Int64ObservableCounter("r", metric.WithInt64Callback(func(_ context.Context, o metric.Int64Observer) error {
					for _, route := range names {
						o.Observe(1, routeOption(route))
					}
					return nil
				})))
			}),
		)
		compare(b, fmt.Sprint("expvar/series=", size), 1,
			stringing("ours", func() expvar.Var { return ours() }),
			stringing("native", func() expvar.Var { return filled(new(expvar.Map), benchkit.Routes(size)) }),
		)
	}
}

func stringing(name string, create func() expvar.Var) impl {
	return timing(name, func() func() {
		v := create()
		return func() { _ = v.String() }
	})
}

func BenchmarkString(b *testing.B) {
	of := func(row string, ours, native expvar.Var) {
		impls := []impl{stringing("ours", func() expvar.Var { return ours })}
		if native != nil {
			impls = append(impls, stringing("expvar", func() expvar.Var { return native }))
		}
		compare(b, row, 1, impls...)
	}
	c, i, f, g, m := new(atomiccounter.Int64), new(expvar.Int), new(striped.Float64), new(expvar.Float), new(striped.Max)
	c.Add(123456)
	i.Add(123456)
	f.Add(0.1)
	g.Add(0.1)
	m.Observe(123456)
	of("Int64", c, i)
	of("Float64", f, g)
	of("Max", m, nil)
	of("Quota", striped.NewQuota(1000), nil)
	of("Histogram", usedHistogram(), nil)
	compare(b, "Int64.UnmarshalJSON", 1, timing("ours", func() func() {
		text := []byte("123456")
		return func() { must(0, c.UnmarshalJSON(text)) }
	}))
}

// One goroutine writes while another does nothing but scrape 10,000 series.
func BenchmarkWriteDuringScrapes(b *testing.B) {
	keys, ours, native := benchkit.Routes(10_000), new(striped.Map[string]), newCounterVec()
	for _, im := range []struct {
		name string
		keyed
		prometheus.Collector
	}{{"ours", ours, ourCollector(ours)}, {"prometheus", native, native}} {
		runAs(b, "Add/impl="+im.name, func(b *testing.B) {
			filled(im.keyed, keys)
			defer testkit.InBackground(scraper(im.Collector))()
			b.ResetTimer()
			benchkit.Scatter(b.N, len(keys), seed(), func(i int) { im.Add(keys[i], 1) })
			b.StopTimer()
		})
	}
}

// Nothing has changed since the last collection. An operation is one key.
func BenchmarkIdleCollection(b *testing.B) {
	const keys = 50_000
	for row, series := range map[string]int{"10-series": 10, "overflow": keys} {
		runUntiered(b, "sketches=50000/"+row+"/impl=ours", func(b *testing.B) {
			var p otelcounter.Producer
			var v striped.Vec[int, striped.Sketch]
			for key := range keys {
				benchkit.Latencies.Cycle(100, seed(), v.Get(key).Observe)
			}
			must(0, otelcounter.HistogramVec(&p, &v, otelcounter.Opts{Name: "s", MaxSeries: 10}, func(key int) []attribute.KeyValue {
				return []attribute.KeyValue{attribute.Int("n", key%series)}
			}))
			must(p.Produce(ctx))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				must(p.Produce(ctx))
			}
			runtime.ReadMemStats(&after)
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/keys, "ns/op")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N)/keys, "B/key")
		})
	}
}

// An operation adds that many Vecs under one name, and removes them.
func BenchmarkProducerChurn(b *testing.B) {
	for _, size := range []int{4000, 20_000} {
		compare(b, fmt.Sprint("vecs=", size), 1, timing("ours", func() func() {
			return func() {
				var p otelcounter.Producer
				vecs := make([]striped.Vec[int, striped.Sketch], size)
				for i := range vecs {
					opts := otelcounter.Opts{Name: "s", Attributes: []attribute.KeyValue{attribute.Int("n", i)}}
					must(0, otelcounter.HistogramVec(&p, &vecs[i], opts, func(int) []attribute.KeyValue { return nil }))
				}
				for i := range vecs {
					p.Remove(&vecs[i])
				}
				must(p.Produce(ctx))
			}
		}))
	}
}
