//go:build go1.25

package promfast_test

import (
	"math"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

type expiring interface {
	prometheus.Collector
	ExpireAfter(time.Duration)
	DeleteLabelValues(...string) bool
}

// A child is a kept series of any kind. Each write raises its value by one.
type child struct {
	write func()
	value func() float64
}

// eachKind runs a test in a bubble, for a vector with the label "pod" that expires after a minute.
func eachKind(t *testing.T, test func(t *testing.T, v expiring, lookUp func(pod string) child)) {
	labels := []string{"pod"}
	run := func(name string, create func() (expiring, func(string) child)) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				v, lookUp := create()
				v.ExpireAfter(time.Minute)
				test(t, v, lookUp)
			})
		})
	}
	counters := func(write func(prometheus.Counter)) func() (expiring, func(string) child) {
		return func() (expiring, func(string) child) {
			v := promfast.NewCounterVec(counterOpts, labels)
			return v, func(pod string) child {
				c := v.WithLabelValues(pod)
				return child{func() { write(c) }, func() float64 { return testutil.ToFloat64(c) }}
			}
		}
	}
	run("Inc", counters(prometheus.Counter.Inc))
	run("AddWithExemplar", counters(func(c prometheus.Counter) { c.(prometheus.ExemplarAdder).AddWithExemplar(1, route) }))
	run("Set", func() (expiring, func(string) child) {
		v := promfast.NewGaugeVec(prometheus.GaugeOpts{Name: "g"}, labels)
		return v, func(pod string) child {
			g := v.WithLabelValues(pod)
			return child{func() { g.Set(valueOf(g) + 1) }, func() float64 { return valueOf(g) }}
		}
	})
	for name, opts := range map[string]prometheus.HistogramOpts{
		"classic":    {Name: "h"},
		"native":     {Name: "h", NativeHistogramBucketFactor: 1.1},
		"odd bounds": {Name: "h", Buckets: []float64{math.NaN()}},
	} {
		for way, observe := range map[string]func(prometheus.Observer){
			"Observe":             func(h prometheus.Observer) { h.Observe(1) },
			"ObserveWithExemplar": func(h prometheus.Observer) { h.(prometheus.ExemplarObserver).ObserveWithExemplar(1, route) },
		} {
			run(name+"/"+way, func() (expiring, func(string) child) {
				v := promfast.NewHistogramVec(opts, labels)
				return v, func(pod string) child {
					h := v.WithLabelValues(pod)
					return child{func() { observe(h) }, func() float64 { return float64(countOf(h)) }}
				}
			})
		}
	}
}

// seriesAfter sleeps, and then returns how many series a collection has.
func seriesAfter(d time.Duration, c prometheus.Collector) int {
	time.Sleep(d)
	return testutil.CollectAndCount(c)
}

func expireAll(t *testing.T, c prometheus.Collector) {
	t.Helper()
	seriesAfter(0, c)
	testkit.Equal(t, "series after the idle time", seriesAfter(time.Minute, c), 0)
}

func TestIdleTimeRunsFromTheCollectionThatSeesTheWrite(t *testing.T) {
	eachKind(t, func(t *testing.T, v expiring, lookUp func(string) child) {
		lookUp("made only")
		lookUp("idle").write()
		busy := lookUp("busy")
		testkit.Equal(t, "series at the first collection", seriesAfter(time.Hour, v), 3)
		busy.write()
		testkit.Equal(t, "series just before the idle time", seriesAfter(time.Minute-1, v), 3)
		testkit.Equal(t, "series at the idle time", seriesAfter(1, v), 1)
		testkit.Equal(t, "series just before the busy one's", seriesAfter(time.Minute-2, v), 1)
		testkit.Equal(t, "series at the end", seriesAfter(1, v), 0)
	})
}

func TestKeptChildOutlivesItsSeries(t *testing.T) {
	eachKind(t, func(t *testing.T, v expiring, lookUp func(string) child) {
		kept := lookUp("a")
		for range 3 {
			kept.write()
			kept.write()
			testkit.Equal(t, "the series that the child started", lookUp("a").value(), 2)
			expireAll(t, v)
			testkit.Equal(t, "the expired child", kept.value(), 0)
			testkit.Equal(t, "series after a read", seriesAfter(0, v), 0)
		}

		lookUp("a").write()
		testkit.Equal(t, "the child beside a new series", kept.value(), 1)
		kept.write()
		testkit.Equal(t, "the series that the child joined", lookUp("a").value(), 2)
	})
}

func TestDeletedChildStaysDead(t *testing.T) {
	eachKind(t, func(t *testing.T, v expiring, lookUp func(string) child) {
		deleted, revived := lookUp("deleted"), lookUp("revived")
		seriesAfter(0, v)
		v.DeleteLabelValues("deleted")
		expireAll(t, v)
		revived.write()
		testkit.Equal(t, "Delete", v.DeleteLabelValues("revived"), true)
		deleted.write()
		revived.write()
		testkit.Equal(t, "series", seriesAfter(0, v), 0)
	})
}

func TestSeriesExpireInEveryRegistry(t *testing.T) {
	eachRegistry(t, func(t *testing.T, registry anyRegistry) {
		synctest.Test(t, func(t *testing.T) {
			v := promfast.With(registry).NewCounterVec(counterOpts, []string{"route", "code"})
			curried := v.MustCurryWith(route)
			page := promfast.HandlerFor(registry, promhttp.HandlerOpts{})
			for _, opts := range [][]promhttp.Option{nil, {promhttp.WithExtraMethods("BREW")}} {
				handler := promfast.InstrumentHandlerCounter(curried, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), opts...)
				for range 2 {
					handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("GET", "/", nil))
					curried.ExpireAfter(time.Minute)
					testkit.Equal(t, "the page has one request", strings.HasSuffix(pageOf(page), "} 1\n"), true)
					time.Sleep(time.Minute)
					testkit.Equal(t, "the page after the idle time", pageOf(page), "")
				}
			}
		})
	})
}

func TestNothingExpiresByDefault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := promfast.NewCounterVec(counterOpts, nil)
		v.WithLabelValues()
		seriesAfter(0, v)
		testkit.Equal(t, "series", seriesAfter(10_000*time.Hour, v), 1)
		testkit.Panics(t, "promfast: ExpireAfter", func() { v.ExpireAfter(0) })
		testkit.Panics(t, "must be positive", func() { v.ExpireAfter(-1) })
	})
}

func TestGaugeWithWorkInFlightNeverExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for script, want := range map[string]int{
			"set": 0, "inc": 1, "inc dec": 0, "set inc dec": 1, "inc set": 0, "set add": 1, "heat inc": 1, "heat": 0, "heat inc set": 0,
		} {
			v := promfast.NewGaugeVec(prometheus.GaugeOpts{Name: "g"}, nil)
			g := v.WithLabelValues()
			steps := map[string]func(){"set": func() { g.Set(5) }, "add": func() { g.Add(2) }, "inc": g.Inc, "dec": g.Dec, "heat": func() { heatGauge(g) }}
			for step := range strings.FieldsSeq(script) {
				steps[step]()
			}
			v.ExpireAfter(time.Minute)
			seriesAfter(0, v)
			seriesAfter(time.Second, v)
			testkit.Equal(t, "series after "+script, seriesAfter(time.Hour, v), want)
		}
	})
}

func TestPausedCollectionShowsTheValueThatExpired(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := promfast.NewGaugeVec(prometheus.GaugeOpts{Name: "g"}, nil)
		v.ExpireAfter(time.Minute)
		v.WithLabelValues().Set(5)
		paused := make(chan prometheus.Metric, 1)
		v.Collect(paused)
		expireAll(t, v)
		testkit.Equal(t, "the gauge", written(<-paused).Gauge.GetValue(), 5)
	})
}

// The idle time is so short that each series expires at its second collection. The sweeps take
// turns with each write, and so no write stalls across two of them.
func TestNoWriteIsLostToExpiry(t *testing.T) {
	v := promfast.NewCounterVec(counterOpts, nil)
	v.ExpireAfter(1)
	kept := v.WithLabelValues()
	var writing atomic.Int64 // odd during a write
	stop := testkit.InBackground(func() {
		writing.Add(1)
		kept.Inc()
		writing.Add(1)
		for start := time.Now(); time.Since(start) < time.Duration(writing.Load()%64)*100; {
			continue
		}
	})

	lastSeen := map[prometheus.Metric]float64{} // for each series that there has been
	collect := func() {
		for now := writing.Load(); now%2 == 1 && writing.Load() == now; {
			continue
		}
		series := make(chan prometheus.Metric, 1)
		v.Collect(series)
		if len(series) > 0 {
			m := <-series
			lastSeen[m] = written(m).Counter.GetValue()
		}
	}
	testkit.For(t, 300*time.Millisecond, collect)
	for len(lastSeen) < 100 {
		collect()
	}
	stop()
	collect()
	var total float64
	for _, value := range lastSeen {
		total += value
	}
	testkit.Equal(t, "what the collections saw", total, float64(writing.Load()/2))
}

func TestExpiredSeriesReturnTheirMemory(t *testing.T) {
	v := promfast.NewCounterVec(counterOpts, []string{"pod"})
	v.ExpireAfter(1)
	page := promfast.HandlerFor(nesting(v), promhttp.HandlerOpts{})
	pageOf(page)
	before := testkit.LiveHeap()
	for i := range 50_000 {
		v.WithLabelValues(strconv.Itoa(i)).Inc()
	}
	pageOf(page)
	held := testkit.LiveHeap() - before
	testkit.Eventually(t, "the page is empty", func() bool { return pageOf(page) == "" })
	if left := testkit.LiveHeap() - before; left > held/20 {
		t.Errorf("%d of %d bytes are still held", left, held)
	}
	v.Reset() // keeps v alive until here
}

func TestNativeResetIsNotAWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := promfast.NewHistogramVec(prometheus.HistogramOpts{
			Name: "h", NativeHistogramBucketFactor: 1.1, NativeHistogramMaxBucketNumber: 4,
			NativeHistogramMinResetDuration: 30 * time.Second,
		}, []string{"pod"})
		v.ExpireAfter(time.Minute)
		for i := range 20 {
			v.WithLabelValues("a").Observe(math.Ldexp(1, i))
		}
		expireAll(t, v)
	})
}

func TestKeptChildDoesNotChainItsSuccessors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := promfast.NewCounterVec(prometheus.CounterOpts{Name: "c"}, []string{"peer"})
		v.ExpireAfter(time.Minute)
		first := v.WithLabelValues("a")
		before := testkit.LiveHeap()
		for range 1000 {
			c := v.WithLabelValues("a") // a job looks its child up, and counts when it ends
			expireAll(t, v)
			c.Inc()
		}
		expireAll(t, v)
		if grown := testkit.LiveHeap() - before; grown > 100<<10 {
			t.Errorf("one kept child holds %d bytes, with no live series", grown)
		}
		runtime.KeepAlive(first)
	})
}

func TestKeptChildDoesNotUndoADeleteOfTheSeriesItShows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := promfast.NewCounterVec(prometheus.CounterOpts{Name: "c"}, []string{"peer"})
		v.ExpireAfter(time.Minute)
		kept := v.WithLabelValues("a")
		expireAll(t, v)
		v.WithLabelValues("a").Add(7)
		if testutil.ToFloat64(kept) != 7 || !v.DeleteLabelValues("a") {
			t.Fatal("the kept child should show the new series")
		}
		kept.Inc()
		if n := seriesAfter(0, v); n != 0 {
			t.Errorf("%d series after a successful delete", n)
		}
	})
}
