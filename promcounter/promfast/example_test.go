package promfast_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

func ExampleCounterVec() {
	// This was prometheus.NewCounterVec.
	requests := promfast.NewCounterVec(prometheus.CounterOpts{Name: "requests_total"}, []string{"route", "code"})

	requests.WithLabelValues("/users", "200").Inc()
	fmt.Println(testutil.ToFloat64(requests))
	// Output: 1
}

func ExampleHistogramVec() {
	latency := promfast.NewHistogramVec(prometheus.HistogramOpts{Name: "latency_seconds"}, []string{"code"})
	handler := promfast.InstrumentHandlerDuration(latency, http.NotFoundHandler())

	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("GET", "/", nil))
	fmt.Println(latency.DeleteLabelValues("404"))
	// Output: true
}

func ExampleFactory() {
	registry := prometheus.NewRegistry()

	// This was promauto.With(registry).NewCounter.
	hits := promfast.With(registry).NewCounter(prometheus.CounterOpts{Name: "hits_total"})

	hits.Add(2.5)
	fmt.Println(testutil.ToFloat64(registry))
	// Output: 2.5
}

func ExampleGaugeVec() {
	depth := promfast.NewGaugeVec(prometheus.GaugeOpts{Name: "queue_depth"}, []string{"queue"})

	depth.WithLabelValues("mail").Set(12)
	fmt.Println(testutil.ToFloat64(depth))
	// Output: 12
}

func ExampleRegistry() {
	registry := promfast.NewRegistry()
	requests := promfast.With(registry).NewCounterVec(prometheus.CounterOpts{Name: "requests_total", Help: "Requests."}, []string{"code"})

	mux := http.NewServeMux()
	mux.Handle("/", promfast.InstrumentHandlerCounter(requests, http.NotFoundHandler()))
	mux.Handle("/metrics", promfast.HandlerFor(registry, promhttp.HandlerOpts{}))

	mux.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("GET", "/", nil))
	page := httptest.NewRecorder()
	mux.ServeHTTP(page, httptest.NewRequest("GET", "/metrics", nil))
	fmt.Print(page.Body)
	// Output:
	// # HELP requests_total Requests.
	// # TYPE requests_total counter
	// requests_total{code="404"} 1
}

func ExampleCounterVec_ExpireAfter() {
	sent := promfast.NewCounterVec(prometheus.CounterOpts{Name: "sent_total"}, []string{"peer"})
	sent.ExpireAfter(time.Millisecond) // in a service, several scrape intervals

	peer := sent.WithLabelValues("10.0.0.7")
	peer.Add(5)
	fmt.Println(testutil.CollectAndCount(sent))
	time.Sleep(20 * time.Millisecond)
	fmt.Println(testutil.CollectAndCount(sent))

	peer.Inc() // starts the series again
	fmt.Println(testutil.ToFloat64(sent))
	// Output:
	// 1
	// 0
	// 1
}
