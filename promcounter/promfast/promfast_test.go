package promfast_test

import (
	"fmt"
	"reflect"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/testutil"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

var counterOpts = prometheus.CounterOpts{Name: "c_total"}

func written(metric any) *dto.Metric { return encode.Written(metric.(prometheus.Metric)) }

func countOf(h prometheus.Observer) uint64 { return written(h).Histogram.GetSampleCount() }

// Another goroutine keeps making the series while each kind of delete takes it.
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
	testkit.SetProcs(t, 2) // so that the columns must grow under Churn
	odd := counters.WithLabelValues("1")
	bothPartsAreHot := func() bool { return testkit.HotParts(odd) == 2 }
	addedBefore := 1.5 * float64(testkit.HeatUntil(bothPartsAreHot, func() {
		odd.Inc()
		odd.Add(0.5)
	}))
	observedBefore := uint64(testkit.Heat(native, func() { native.Observe(1) }))
	var failures atomic.Int64
	stop := testkit.InBackground(func() {
		if _, err := registry.Gather(); err != nil {
			failures.Add(1)
		}
	})
	testkit.Churn(t, 4, 20_000, func(_, round int) {
		counters.WithLabelValues(fmt.Sprint(round % 2)).Add(float64(1+round%4/2) / 2)
		native.Observe(float64(round))
	})
	stop()
	testkit.Equal(t, "failed scrapes", failures.Load(), 0)
	testkit.Equal(t, "a count", testutil.ToFloat64(odd), addedBefore+30_000)
	testkit.Equal(t, "observations", countOf(native), observedBefore+80_000)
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

// The client takes invalid UTF-8 in a curried value, but never in a lookup.
func TestCurryingDoesNotMakeAValueValid(t *testing.T) {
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

func TestFactoryHasEveryMethodOfPromauto(t *testing.T) {
	theirs := reflect.TypeFor[promauto.Factory]()
	for i := range theirs.NumMethod() {
		registry := prometheus.NewRegistry()
		method := reflect.ValueOf(promfast.With(registry)).MethodByName(theirs.Method(i).Name)
		if !method.IsValid() {
			t.Fatalf("there is no %s", theirs.Method(i).Name)
		}
		var arguments []reflect.Value
		for at := 1; at < theirs.Method(i).Type.NumIn(); at++ {
			arguments = append(arguments, reflect.New(theirs.Method(i).Type.In(at)).Elem())
		}
		arguments[0].FieldByName("Name").SetString("name")
		made := method.Call(arguments)[0].Interface().(prometheus.Collector)
		testkit.Equal(t, theirs.Method(i).Name+" registered", registry.Unregister(made), true)
	}
}

func TestExemplarsDoNotAllocate(t *testing.T) {
	trace := prometheus.Labels{"trace_id": "4bf92f3577b34da6a3ce929d0e0e4736"}
	counter := promfast.NewCounter(counterOpts).(prometheus.ExemplarAdder)
	histogram := promfast.NewHistogram(prometheus.HistogramOpts{Name: "h"}).(prometheus.ExemplarObserver)
	testkit.NoAllocs(t, "AddWithExemplar", func() { counter.AddWithExemplar(1, trace) })
	testkit.NoAllocs(t, "ObserveWithExemplar", func() { histogram.ObserveWithExemplar(1, trace) })
}

func TestExemplarsStayWholeBesideScrapes(t *testing.T) {
	counter := promfast.NewCounter(counterOpts)
	start := time.Now().Add(-time.Second)
	defer testkit.InBackground(func() {
		if exemplar := written(counter).Counter.Exemplar; exemplar != nil {
			testkit.Equal(t, "its label", exemplar.Label[0].GetValue(), fmt.Sprint(exemplar.GetValue()))
			testkit.Equal(t, "its time is recent", exemplar.Timestamp.AsTime().After(start), true)
		}
	})()
	testkit.Churn(t, 4, 20_000, func(_, round int) {
		counter.(prometheus.ExemplarAdder).AddWithExemplar(float64(round), prometheus.Labels{"n": fmt.Sprint(round)})
	})
}

func TestDeletingOneTenantLeavesTheOthers(t *testing.T) {
	v := promfast.NewCounterVec(counterOpts, []string{"tenant", "code"})
	kept := v.WithLabelValues("kept", "200")
	v.WithLabelValues("gone", "200")
	v.WithLabelValues("gone", "500")
	testkit.Equal(t, "series deleted", v.DeletePartialMatch(prometheus.Labels{"tenant": "gone"}), 2)
	testkit.Equal(t, "the other series", v.WithLabelValues("kept", "200"), kept)
}

func TestValuesInAReusedBufferAreCopied(t *testing.T) {
	buffer := []byte("first")
	value := unsafe.String(&buffer[0], len(buffer))
	v := promfast.NewCounterVec(counterOpts, []string{"a", "b"})
	v.WithLabelValues(value, "1").(prometheus.ExemplarAdder).AddWithExemplar(1, prometheus.Labels{"id": value})
	v.With(prometheus.Labels{"a": value, "b": "2"})
	curried := v.MustCurryWith(prometheus.Labels{"a": value})
	copy(buffer, "later")
	curried.WithLabelValues("3")

	testkit.Equal(t, "the exemplar", written(v.WithLabelValues("first", "1")).Counter.Exemplar.Label[0].GetValue(), "first")
	testkit.Equal(t, "series with the first value", v.DeletePartialMatch(prometheus.Labels{"a": "first"}), 3)
}

func TestNothingWaitsForAPausedCollect(t *testing.T) {
	v := promfast.NewCounterVec(counterOpts, []string{"k"})
	v.WithLabelValues("a")
	v.WithLabelValues("b")
	metrics := make(chan prometheus.Metric)
	go v.Collect(metrics)
	<-metrics

	v.WithLabelValues("c").Inc()
	testkit.Equal(t, "deleted", v.DeleteLabelValues("a"), true)
	testkit.Equal(t, "series in another Collect", testutil.CollectAndCount(v), 2)
	v.Reset()
	<-metrics
}

func TestDeletedSeriesReturnTheirMemory(t *testing.T) {
	v := promfast.NewCounterVec(counterOpts, []string{"k"})
	before := testkit.LiveHeap()
	for i := range 100_000 {
		v.WithLabelValues(strconv.Itoa(i)).Inc()
	}
	testutil.CollectAndCount(v) // which keeps a list of them
	for i := range 100_000 {
		v.DeleteLabelValues(strconv.Itoa(i))
	}
	if kept := testkit.LiveHeap() - before; kept > 200<<10 {
		t.Errorf("%d bytes are kept", kept)
	}
	runtime.KeepAlive(v)
}

// A registry refuses a page that has one series twice.
func TestScrapesBesideChurnHaveEachSeriesOnce(t *testing.T) {
	v := promfast.NewCounterVec(counterOpts, []string{"k"})
	v.WithLabelValues("stays")
	registry := prometheus.NewRegistry()
	registry.MustRegister(v)
	defer testkit.InBackground(func() {
		families, err := registry.Gather()
		testkit.Equal(t, "the error", err, nil)
		series := families[0].Metric
		testkit.Equal(t, "the last series", series[len(series)-1].Label[0].GetValue(), "stays")
	})()
	testkit.Churn(t, 4, 50_000, func(_, round int) {
		v.WithLabelValues(strconv.Itoa(round % 20)).Inc()
		v.DeleteLabelValues(strconv.Itoa((round + 19) % 20))
	})
}

func TestResetIsOneStep(t *testing.T) {
	testkit.SetProcs(t, 2)
	testkit.For(t, 300*time.Millisecond, func() {
		v := promfast.NewCounterVec(counterOpts, []string{"k"})
		for i := range 2000 {
			v.WithLabelValues(strconv.Itoa(i))
		}
		old := v.WithLabelValues("0")
		reset := sync.OnceFunc(v.Reset)
		stop := testkit.InBackground(reset)
		for v.WithLabelValues("0") == old {
			runtime.Gosched()
		}
		v.WithLabelValues("1").Inc() // this goroutine has seen the Reset
		stop()
		testkit.Equal(t, "the count", testutil.ToFloat64(v.WithLabelValues("1")), 1)
	})
}

func TestScrapeDropsNoExemplar(t *testing.T) {
	testkit.SetProcs(t, 2)
	counter := promfast.NewCounter(counterOpts)
	defer testkit.InBackground(func() { written(counter) })()
	var n float64
	testkit.For(t, 100*time.Millisecond, func() {
		n++
		counter.(prometheus.ExemplarAdder).AddWithExemplar(n, prometheus.Labels{"id": "x"})
		testkit.Equal(t, "the exemplar", written(counter).Counter.Exemplar.GetValue(), n)
	})
}

func TestKeptSeriesDoesNotKeepItsSiblings(t *testing.T) {
	v := promfast.NewCounterVec(counterOpts, []string{"k"})
	kept := v.WithLabelValues("kept")
	before := testkit.LiveHeap()
	for i := range 20_000 {
		v.WithLabelValues(strconv.Itoa(i))
	}
	if held := testkit.LiveHeap() - before; held > 200<<10 {
		t.Errorf("%d bytes are kept", held)
	}
	runtime.KeepAlive(kept)
}

func TestGathererMayChangeTheBounds(t *testing.T) {
	h := promfast.NewHistogram(prometheus.HistogramOpts{Name: "h", Buckets: []float64{1}})
	*written(h).Histogram.Bucket[0].UpperBound *= 1000
	testkit.Equal(t, "the bound", written(h).Histogram.Bucket[0].GetUpperBound(), 1)
}

func TestCurryingAVectorWithNoLabels(t *testing.T) {
	theirs := prometheus.NewCounterVec(counterOpts, nil)
	theirs.WithLabelValues().Inc()
	ours := promfast.NewCounterVec(counterOpts, nil)
	ours.WithLabelValues().Inc()
	testkit.Equal(t, "the outcome",
		outcome(func() { ours.MustCurryWith(prometheus.Labels{}).WithLabelValues().Inc() }),
		outcome(func() { theirs.MustCurryWith(prometheus.Labels{}).WithLabelValues().Inc() }))
}
