package promfast_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

type anyRegistry interface {
	prometheus.Registerer
	prometheus.Gatherer
	prometheus.Collector
}

func eachRegistry(t *testing.T, test func(t *testing.T, r anyRegistry)) {
	t.Run("ours", func(t *testing.T) { test(t, promfast.NewRegistry()) })
	t.Run("the client's", func(t *testing.T) { test(t, prometheus.NewPedanticRegistry()) })
}

func nesting(inner prometheus.Collector) *promfast.Registry {
	outer := promfast.NewRegistry()
	outer.MustRegister(inner)
	return outer
}

func TestNestedRegistryIsServedAsIfDirectly(t *testing.T) {
	eachRegistry(t, func(t *testing.T, inner anyRegistry) {
		outer := nesting(inner)
		for id := range 5 {
			fill(rand.New(rand.NewPCG(uint64(id), 0)), inner, id)
		}
		for _, handling := range []promhttp.HandlerErrorHandling{promhttp.ContinueOnError, promhttp.HTTPErrorOnError} {
			opts := promhttp.HandlerOpts{ErrorHandling: handling}
			r := scrapeRequest("", "", "")
			compare(t, answer(t, promfast.HandlerFor(outer, opts), r), answer(t, promhttp.HandlerFor(inner, opts), r))
			inner.MustRegister(failing)
		}
	})
}

// Each collector waits for all the others, and then registers one more.
func TestNestedCollectorsRunTogether(t *testing.T) {
	eachRegistry(t, func(t *testing.T, inner anyRegistry) {
		outer := nesting(inner)
		var started sync.WaitGroup
		for i := range 10 {
			started.Add(1)
			pick := []prometheus.Registerer{inner, outer}[i%2]
			pick.MustRegister(unchecked(func(chan<- prometheus.Metric) {
				started.Done()
				started.Wait()
				promfast.With(pick).NewGauge(prometheus.GaugeOpts{Name: fmt.Sprint("g", i)})
			}))
		}
		_, err := outer.Gather()
		testkit.Equal(t, "the error", err, nil)
	})
}

func TestNestedFamilyOfTheSameNameIsMerged(t *testing.T) {
	inner := prometheus.NewRegistry()
	outer := promfast.NewRegistry()
	for owner, r := range map[string]prometheus.Registerer{"inner": inner, "outer": outer} {
		opts := prometheus.CounterOpts{Name: "c_total", ConstLabels: prometheus.Labels{"owner": owner}}
		promfast.With(r).NewCounterVec(opts, nil).WithLabelValues().Inc()
	}
	outer.MustRegister(inner)
	families := outer.MustGather()
	testkit.Equal(t, "families", len(families), 1)
	testkit.Equal(t, "series", len(families[0].Metric), 2)
	testkit.Equal(t, "series that Collect sends", testutil.CollectAndCount(outer), 2)
	comparePages(t, outer, promhttp.HandlerOpts{})
}

type panicking struct{ unchecked }

func (panicking) Collect(chan<- prometheus.Metric) { panic("it broke") }

func TestPanicNamesTheUsersCollector(t *testing.T) {
	if !hasField[promhttp.HandlerOpts]("CoalesceGather") {
		t.Skip("this client does not recover a collector's panic")
	}
	inner := promfast.NewRegistry()
	inner.MustRegister(panicking{})
	promfast.With(inner).NewGaugeVec(prometheus.GaugeOpts{Name: "g"}, nil).WithLabelValues()
	families, err := nesting(inner).Gather()
	testkit.Equal(t, fmt.Sprint("the type in ", err), strings.Contains(err.Error(), "type=promfast_test.panicking"), true)
	testkit.Equal(t, "the other families", len(families), 1)
}

func TestEqualCollectorUnregistersAVector(t *testing.T) {
	registry := promfast.NewRegistry()
	promfast.With(registry).NewCounterVec(counterOpts, nil).WithLabelValues()
	testkit.Equal(t, "Unregister", registry.Unregister(prometheus.NewCounter(counterOpts)), true)
	testkit.Equal(t, "the page", pageOf(promfast.HandlerFor(registry, promhttp.HandlerOpts{})), "")
}

func pageOf(handler http.Handler) string {
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, scrapeRequest("", "", ""))
	return reply.Body.String()
}

// A GaugeFunc's function runs in Write, so promhttp panics on the request's goroutine.
func TestPanicInANestedFuncReachesTheRequest(t *testing.T) {
	inner := prometheus.NewRegistry()
	inner.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "g"}, func() float64 { panic("it broke") }))
	testkit.Panics(t, "it broke", func() { pageOf(promfast.HandlerFor(nesting(nesting(inner)), promhttp.HandlerOpts{})) })
}

func TestManyNestedRegistriesAreMergedOnce(t *testing.T) {
	allocations := func(tenants int) float64 {
		outer := promfast.NewRegistry()
		for id := range tenants {
			inner := prometheus.NewRegistry()
			inner.MustRegister(prometheus.NewCounter(prometheus.CounterOpts{Name: "c_total", ConstLabels: prometheus.Labels{"tenant": fmt.Sprint(id)}}))
			outer.MustRegister(inner)
		}
		handler := promfast.HandlerFor(outer, promhttp.HandlerOpts{})
		return testing.AllocsPerRun(1, func() { pageOf(handler) })
	}
	few, many := allocations(250), allocations(1000)
	if many > 6*few {
		t.Errorf("a scrape allocates %v times for 250 registries, and %v for 1,000", few, many)
	}
}
