package main

import (
	"log"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
	"github.com/atomiccounter/atomiccounter/verify/workload"
)

// includePromfast counts requests through the middleware. Each request also makes, overfills or
// deletes a native histogram, which may also expire. Each check scrapes them all.
func includePromfast(load *workload.Load) {
	registry := promfast.NewRegistry()
	requests := promfast.With(registry).NewCounterVec(prometheus.CounterOpts{Name: "requests_total"}, []string{"code"})
	sizes := promfast.With(registry).NewHistogramVec(prometheus.HistogramOpts{
		Name:                            "size",
		Buckets:                         []float64{1000},
		NativeHistogramBucketFactor:     1.5,
		NativeHistogramMaxBucketNumber:  10,
		NativeHistogramMinResetDuration: 20 * time.Millisecond,
	}, []string{"tenant"})
	sizes.ExpireAfter(time.Nanosecond)
	inFlight := promfast.With(registry).NewGauge(prometheus.GaugeOpts{Name: "in_flight"})
	page := promfast.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.PanicOnError})
	request := httptest.NewRequest("GET", "/", nil)

	handler := promfast.InstrumentHandlerCounter(requests, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		tenant := strconv.Itoa(rand.IntN(8))
		sizes.WithLabelValues(tenant).Observe(math.Ldexp(1, rand.IntN(30)))
		if rand.IntN(100) == 0 {
			sizes.DeleteLabelValues(tenant)
		}
	}))
	requests.WithLabelValues("200")
	tracked := promfast.InstrumentHandlerInFlight(inFlight, handler)
	load.Include("promfast", func() { tracked.ServeHTTP(httptest.NewRecorder(), request) }, func() int64 {
		page.ServeHTTP(httptest.NewRecorder(), request)
		_, err := registry.Gather()
		if err != nil {
			log.Fatal("soak: ", err)
		}
		if n := testutil.ToFloat64(inFlight); n < 0 {
			log.Fatal("soak: the gauge reads ", n)
		}
		return int64(testutil.ToFloat64(requests))
	})
}
