package main

import (
	"cmp"
	"expvar"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/promcounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

var (
	requests, refused atomiccounter.Int64
	byRoute           = striped.NewMap[string](100)
	inFlight          striped.InFlight
	latency           = striped.NewVec[string, striped.Sketch](100, nil) // by route
	slots             = striped.NewQuota(0)                              // main sets the limit
)

// instrument measures every request to app, and refuses those past the limit.
func instrument(app *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		_, pattern := app.Handler(r) // a raw path would let clients invent series
		route := cmp.Or(pattern, "unmatched")
		inFlight.Inc()
		defer func() {
			latency.Get(route).Observe(time.Since(start).Seconds())
			inFlight.Dec()
		}()
		requests.Inc()
		byRoute.Add(route, 1)

		if !slots.TryAcquire(1) {
			refused.Inc()
			http.Error(w, "Too many requests are running.", http.StatusServiceUnavailable)
			return
		}
		defer slots.Release(1)
		app.ServeHTTP(w, r)
	})
}

func init() {
	expvar.Publish("requests", &requests)
	expvar.Publish("refused", &refused)
	expvar.Publish("by_route", byRoute)
	expvar.Publish("in_flight", &inFlight)
	expvar.Publish("latency_seconds", latency)
	expvar.Publish("slots", slots)
}

func prometheusHandler() http.Handler {
	labels := []string{"route"}
	values := func(route string) []string { return []string{route} }
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		promcounter.Int64(&requests, prometheus.CounterOpts{Name: "http_requests_total", Help: "Requests served."}),
		promcounter.Int64(&refused, prometheus.CounterOpts{Name: "http_refused_total", Help: "Requests refused at the limit."}),
		promcounter.Map(byRoute, prometheus.CounterOpts{Name: "http_route_requests_total", Help: "Requests by route pattern."}, labels, values),
		promcounter.InFlight(&inFlight, prometheus.GaugeOpts{Name: "http_requests_in_flight", Help: "Requests that are running."}),
		promcounter.Vec(latency, prometheus.HistogramOpts{Name: "http_request_duration_seconds", Help: "Time to serve a request."}, labels, values),
		promcounter.Quota(slots, prometheus.GaugeOpts{Name: "http_slots", Help: "The concurrency limit and its use."}),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
