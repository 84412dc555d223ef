// Unmoved is a service on the Prometheus client. It serves one request, and prints its page.
package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

var starts = promauto.NewCounter(prometheus.CounterOpts{Name: "starts_total"})

type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	sizes    *prometheus.HistogramVec
	depth    *prometheus.GaugeVec
	pauses   *prometheus.SummaryVec
}

func newMetrics() metrics {
	m := metrics{registry: prometheus.NewRegistry()}
	var factory promauto.Factory = promauto.With(m.registry)
	m.requests = factory.NewCounterVec(prometheus.CounterOpts{Name: "requests_total"}, []string{"code"})
	m.pauses = factory.NewSummaryVec(prometheus.SummaryOpts{Name: "pauses"}, nil)
	m.sizes = prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "sizes"}, []string{"method"})
	m.depth = prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "depth"}, []string{"queue"})
	m.registry.MustRegister(m.sizes, m.depth, starts)
	return m
}

func main() {
	m := newMetrics()
	starts.Inc()
	m.pauses.WithLabelValues().Observe(2)
	handler := promhttp.InstrumentHandlerInFlight(m.depth.WithLabelValues("http"), http.NotFoundHandler())
	handler = promhttp.InstrumentHandlerCounter(m.requests, promhttp.InstrumentHandlerResponseSize(m.sizes, handler))

	request := httptest.NewRequest("GET", "/", nil)
	handler.ServeHTTP(httptest.NewRecorder(), request)
	page := httptest.NewRecorder()
	promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}).ServeHTTP(page, request)
	fmt.Print(page.Body)
}
