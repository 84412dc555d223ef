package promfast_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

var counterOpts = prometheus.CounterOpts{Name: "c_total"}

func countOf(h prometheus.Observer) uint64 {
	var out dto.Metric
	h.(prometheus.Metric).Write(&out)
	return out.Histogram.GetSampleCount()
}

func TestMiddlewareLosesNoCountAfterADelete(t *testing.T) {
	factory, labels := promfast.With(prometheus.NewPedanticRegistry()), []string{"code", "handler"}
	requests := factory.NewCounterVec(counterOpts, labels)
	sizes := factory.NewHistogramVec(prometheus.HistogramOpts{Name: "h"}, labels)
	curried := prometheus.Labels{"handler": "x"}

	var handler http.Handler = promfast.InstrumentHandlerCounter(requests.MustCurryWith(curried), http.NotFoundHandler())
	handler = promhttp.InstrumentHandlerDuration(sizes.MustCurryWith(curried), handler)
	handler = promhttp.InstrumentHandlerTimeToWriteHeader(sizes.MustCurryWith(curried), handler)
	handler = promhttp.InstrumentHandlerRequestSize(sizes.MustCurryWith(curried), handler)
	handler = promhttp.InstrumentHandlerResponseSize(sizes.MustCurryWith(curried), handler)
	transport := promfast.InstrumentRoundTripperCounter(requests.MustCurryWith(curried),
		promhttp.RoundTripperFunc(func(r *http.Request) (*http.Response, error) {
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, r)
			return reply.Result(), nil
		}))

	for range 3 {
		_, err := transport.RoundTrip(httptest.NewRequest("GET", "/", nil))
		testkit.Equal(t, "the error", err, nil)
		requests.WithLabelValues("404", "x").Inc()
		prometheus.NewTimer(sizes.WithLabelValues("404", "x")).ObserveDuration()
		testkit.Equal(t, "requests", testutil.ToFloat64(requests), 3)
		testkit.Equal(t, "observations", countOf(sizes.WithLabelValues("404", "x")), 5)
		requests.DeleteLabelValues("404", "x")
		sizes.Reset()
	}
	testkit.Panics(t, "duplicate metrics collector", func() { factory.NewCounterVec(counterOpts, labels) })
}

// Another goroutine keeps caching the series while each kind of delete takes it.
func TestNoAddGoesToADeletedSeries(t *testing.T) {
	testkit.SetProcs(t, 2)
	v := promfast.NewCounterVec(counterOpts, []string{"a", "b"})
	curried := v.MustCurryWith(prometheus.Labels{"a": "x"})
	defer testkit.InBackground(func() { v.WithLabelValues("x", "y") })()
	deletes := []func(){
		func() { v.DeleteLabelValues("x", "y") },
		func() { curried.Delete(prometheus.Labels{"b": "y"}) },
		func() { curried.DeletePartialMatch(prometheus.Labels{"b": "y"}) },
		curried.Reset,
	}
	testkit.For(t, 300*time.Millisecond, func() {
		for _, remove := range deletes {
			remove()
			remove()
			v.WithLabelValues("x", "y").Inc()
			testkit.Equal(t, "series", testutil.CollectAndCount(v), 1)
			testkit.Equal(t, "its count", testutil.ToFloat64(v), 1)
		}
	})
}

func TestTotalsAreExactBesideScrapes(t *testing.T) {
	factory := promfast.With(nil)
	counters := factory.NewCounterVec(counterOpts, []string{"k"})
	native := factory.NewHistogram(prometheus.HistogramOpts{Name: "h", NativeHistogramBucketFactor: 1.1})
	registry := prometheus.NewRegistry()
	registry.MustRegister(counters, native)
	var failures atomic.Int64
	stop := testkit.InBackground(func() {
		if _, err := registry.Gather(); err != nil {
			failures.Add(1)
		}
	})
	testkit.Churn(t, 4, 20_000, func(_, round int) {
		counters.WithLabelValues(fmt.Sprint(round % 2)).Add(1.5)
		native.Observe(float64(round))
	})
	stop()
	testkit.Equal(t, "failed scrapes", failures.Load(), 0)
	testkit.Equal(t, "a count", testutil.ToFloat64(counters.WithLabelValues("1")), 60_000)
	testkit.Equal(t, "observations", countOf(native), 80_000)
}

func TestLookupsDoNotAllocate(t *testing.T) {
	v := promfast.NewHistogramVec(prometheus.HistogramOpts{Name: "h"}, []string{"a", "b"})
	curried := v.MustCurryWith(prometheus.Labels{"a": "x"}).(*promfast.HistogramVec)
	testkit.NoAllocs(t, "WithLabelValues", func() { v.WithLabelValues("x", "y") })
	testkit.NoAllocs(t, "a curried WithLabelValues", func() { curried.WithLabelValues("y") })
	testkit.NoAllocs(t, "With", func() { v.With(prometheus.Labels{"a": "x", "b": "y"}) })
}

func TestManyLabels(t *testing.T) {
	var names []string
	for i := range 20 {
		names = append(names, fmt.Sprint("l", i))
	}
	v := promfast.NewCounterVec(counterOpts, names)
	for range 2 {
		v.WithLabelValues(names...).Inc()
		v.MustCurryWith(prometheus.Labels{"l0": "l0"}).WithLabelValues(names[1:]...).Inc()
		testkit.Equal(t, "the count", testutil.ToFloat64(v), 2)
		testkit.NoAllocs(t, "WithLabelValues", func() { v.WithLabelValues(names...) })
		v.DeleteLabelValues(names...)
	}
}

// These values have one FNV-1a hash (a known collision), so the client deletes both.
func TestPartialDeleteOfACollisionLeavesNothingStale(t *testing.T) {
	const first, second = "8yn0iYCKYHlIj4-BwPqk", "GReLUrM4wMqfg9yzV3KQ"
	v := promfast.NewCounterVec(counterOpts, []string{"k"})
	v.WithLabelValues(first)
	v.WithLabelValues(second)
	v.DeletePartialMatch(prometheus.Labels{"k": first})
	v.WithLabelValues(second).Inc()
	testkit.Equal(t, "series", testutil.CollectAndCount(v), 1)
}

func TestCacheRepeatsNoLeniency(t *testing.T) {
	v := promfast.NewCounterVec(counterOpts, []string{"a", "b"})
	v.MustCurryWith(prometheus.Labels{"a": "\xff"}).WithLabelValues("x")
	testkit.Panics(t, "not valid UTF-8", func() { v.WithLabelValues("\xff", "x") })
}

func TestConstLabelsAreReadOnce(t *testing.T) {
	labels := prometheus.Labels{}
	h := promfast.NewHistogram(prometheus.HistogramOpts{Name: "h", ConstLabels: labels})
	labels["le"] = "1"
	h.(prometheus.ExemplarObserver).ObserveWithExemplar(1, prometheus.Labels{})
	testkit.Equal(t, "observations", countOf(h), 1)
}
