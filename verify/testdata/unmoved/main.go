// Unmoved is a service on the Prometheus client. It serves one request, and prints its pages.
package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

var starts = promauto.NewCounter(prometheus.CounterOpts{Name: "starts_total"})

// A pool is a library's collector, which bundles several vectors.
type pool struct {
	sizes *prometheus.HistogramVec
	depth *prometheus.GaugeVec
}

func (p pool) Describe(ch chan<- *prometheus.Desc) {
	p.sizes.Describe(ch)
	p.depth.Describe(ch)
}

func (p pool) Collect(ch chan<- prometheus.Metric) {
	p.sizes.Collect(ch)
	p.depth.Collect(ch)
}

type metrics struct {
	pool
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	pauses   *prometheus.SummaryVec
}

func newMetrics() metrics {
	m := metrics{registry: prometheus.NewPedanticRegistry()}
	var factory promauto.Factory = promauto.With(m.registry)
	m.requests = factory.NewCounterVec(prometheus.CounterOpts{Name: "requests_total"}, []string{"code", "tenant"})
	m.pauses = factory.NewSummaryVec(prometheus.SummaryOpts{Name: "pauses"}, nil)
	m.sizes = prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "sizes"}, []string{"method"})
	m.depth = prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "depth"}, []string{"queue"})
	m.registry.MustRegister(m.pool)
	return m
}

func main() {
	defaults := prometheus.DefaultRegisterer.(*prometheus.Registry)
	defaults.Unregister(collectors.NewGoCollector()) // their values differ in each run
	defaults.Unregister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	m := newMetrics()
	starts.Inc()
	m.pauses.WithLabelValues().Observe(2)
	handler := promhttp.InstrumentHandlerInFlight(m.depth.WithLabelValues("http"), http.NotFoundHandler())
	handler = promhttp.InstrumentHandlerCounter(m.requests, promhttp.InstrumentHandlerResponseSize(m.sizes, handler, promhttp.WithExtraMethods("BREW")),
		promhttp.WithLabelFromCtx("tenant", func(context.Context) string { return "ada" }),
		promhttp.WithExemplarFromContext(func(context.Context) prometheus.Labels { return nil }))

	request := httptest.NewRequest("GET", "/", nil)
	handler.ServeHTTP(httptest.NewRecorder(), request)
	pages := httptest.NewRecorder()
	promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}).ServeHTTP(pages, request)
	promhttp.Handler().ServeHTTP(pages, request)
	fmt.Print(pages.Body)
}
