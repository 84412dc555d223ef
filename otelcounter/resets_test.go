package otelcounter_test

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/otelcounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Each round reaches the totals of the last, so no reading shows that there was a reset.
func TestResetsLoseNothing(t *testing.T) {
	s, v, lone, m := newSite(t), striped.NewVec[int](1, newTenant), newTenant(), striped.NewMap[string](1)
	costOf := func(m *tenant) *striped.Float64 { return &m.cost }
	s.must(otelcounter.Int64(s.meter, &lone.count, opts{Name: "count", Counter: true}))
	s.must(otelcounter.Float64(s.meter, &lone.cost, opts{Name: "cost", Counter: true}))
	s.must(otelcounter.Field(s.meter, v, countOf, opts{Name: "counts", Counter: true}, byTens))
	s.must(otelcounter.Field(s.meter, v, costOf, opts{Name: "costs", Counter: true}, byTens))
	s.must(otelcounter.Map(s.meter, m, opts{Name: "map", Counter: true}, []string{"key"}, itself))
	for i := range s.producers {
		s.must(nil, s.producers[i].Histogram(lone.histogram, opts{Name: "histogram"}))
		s.must(nil, s.producers[i].Sketch(&lone.sketch, opts{Name: "sketch"}))
		s.must(nil, otelcounter.HistogramField(&s.producers[i], v, histogramOf, opts{Name: "histograms"}, byTens))
		s.must(nil, otelcounter.HistogramField(&s.producers[i], v, sketchOf, opts{Name: "sketches"}, byTens))
	}
	for round := 1.0; round <= 3; round++ {
		for _, metrics := range []*tenant{lone, lone, v.Get(0), v.Get(0), v.Overflow()} {
			metrics.count.Swap(0)
			metrics.cost.Swap(0)
			metrics.histogram.Drain()
			metrics.sketch.Drain()
			metrics.use(100)
		}
		m.Delete("key")
		m.Add("key", 100)
		m.Add("overflows", 7)
		testkit.Equal(t, "DrainOverflow", m.DrainOverflow(), 7)
		for name, each := range map[string]float64{
			"count": 200, "cost": 100, "histogram": 2, "sketch": 2, "counts": 300, "costs": 150, "histograms": 3, "sketches": 3, "map": 107,
		} {
			s.counted(name, each*round)
		}
	}
}

func TestWindowExportsWhatHasExpiredToo(t *testing.T) {
	s := newSite(t)
	v := striped.NewVec[int](1, func() *striped.Window { return striped.NewWindow(time.Millisecond, 0.01) })
	w := v.Get(0)
	for i := range s.producers {
		s.must(nil, s.producers[i].Window(w, opts{Name: "lone"}))
		s.must(nil, otelcounter.HistogramVec(&s.producers[i], v, opts{Name: "keyed"}, byTens))
	}
	for round := 1.0; round <= 2; round++ {
		w.Observe(1)
		testkit.Eventually(t, "the observation expires", func() bool { return w.Read().Count == 0 })
		s.counted("lone", round)
		s.counted("keyed", round)
	}
}

func classicPoints(t *testing.T, p *otelcounter.Producer) (all []metricdata.HistogramDataPoint[float64]) {
	for _, scope := range produce(t, p) {
		for _, m := range scope.Metrics {
			all = append(all, m.Data.(metricdata.Histogram[float64]).DataPoints...)
		}
	}
	return all
}

// counts returns the count of each point of one Produce.
func counts(t *testing.T, p *otelcounter.Producer) string {
	var all []uint64
	for _, point := range classicPoints(t, p) {
		all = append(all, point.Count)
	}
	return fmt.Sprint(all)
}

func histogramWith(count uint64, bound float64) *striped.Histogram {
	h := striped.MustHistogram([]float64{bound})
	h.ObserveN(1, count)
	return h
}

func TestOutlierSpoilsOneInterval(t *testing.T) {
	p, h := &otelcounter.Producer{Deltas: true}, histogramWith(0, 1)
	testkit.Equal(t, "the error", p.Histogram(h, opts{Name: "h"}), nil)
	for _, v := range []float64{math.NaN(), 0.5, math.Inf(1), 0.25, 1e18, 0.1} {
		h.Observe(v)
		testkit.Equal(t, "the sum", fmt.Sprint(classicPoints(t, p)[0].Sum), fmt.Sprint(v))
	}
}

func TestPointStartsBeforeItsObservations(t *testing.T) {
	for _, deltas := range []bool{false, true} {
		p := &otelcounter.Producer{Deltas: deltas}
		before := time.Now()
		testkit.Equal(t, "the error", p.Histogram(histogramWith(1000, 1), opts{Name: "h"}), nil)
		testkit.Equal(t, "it starts too late", classicPoints(t, p)[0].StartTime.After(before), false)
	}
}

func TestRemovedMetricIsProducedOnceMore(t *testing.T) {
	first := histogramWith(0, 1)
	for name, c := range map[string]struct {
		next               *striped.Histogram // takes the name before the next Produce
		unit               string
		cumulative, deltas string // the counts in two calls of Produce
	}{
		"nothing follows":  {nil, "", "[5] []", "[2] []"},
		"the same metric":  {first, "", "[5] [5]", "[2] []"},
		"a like metric":    {histogramWith(10, 1), "", "[15] [15]", "[12] []"},
		"other bounds":     {histogramWith(10, 2), "", "[5] [10]", "[2] [10]"},
		"a different unit": {histogramWith(10, 1), "s", "[5] [10]", "[2] [10]"},
	} {
		for deltas, want := range map[bool]string{false: c.cumulative, true: c.deltas} {
			p, h, next := &otelcounter.Producer{Deltas: deltas}, histogramWith(3, 1), c.next
			if next == first {
				next = h
			}
			testkit.Equal(t, "the error", p.Histogram(h, opts{Name: "h"}), nil)
			produce(t, p)
			h.ObserveN(1, 2)
			testkit.Equal(t, "Remove", p.Remove(h), true)
			if next != nil {
				testkit.Equal(t, "the error", p.Histogram(next, opts{Name: "H", Unit: c.unit}), nil)
			}
			testkit.Equal(t, fmt.Sprint(name, ", deltas ", deltas), counts(t, p)+" "+counts(t, p), want)
		}
	}
}

// sliceOf builds what newer SDKs' attribute.SliceValue does, and skips the test on older ones.
func sliceOf(t *testing.T, element attribute.Value) attribute.Value {
	const sliceType = attribute.STRINGSLICE + 2
	if sliceType.String() != "SLICE" {
		t.Skip("this SDK has no slices of any values")
	}
	v := attribute.BoolSliceValue(nil)
	set := func(name string, to any) {
		field := reflect.ValueOf(&v).Elem().FieldByName(name)
		reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Set(reflect.ValueOf(to))
	}
	set("vtype", sliceType)
	set("slice", [1]attribute.Value{element})
	return v
}

func TestSlicesOfDifferentTypesAreDifferentPoints(t *testing.T) {
	values := []attribute.Value{sliceOf(t, attribute.IntValue(1)), sliceOf(t, attribute.Float64Value(1))}
	testkit.Equal(t, "they print alike", values[0].Emit(), values[1].Emit())
	var p otelcounter.Producer
	v := striped.NewVec[int](2, histogramWith(0, 1).New)
	v.Get(0).ObserveN(1, 2)
	v.Get(1).ObserveN(1, 2)
	err := otelcounter.HistogramVec(&p, v, opts{Name: "h"}, func(key int) []attribute.KeyValue {
		return []attribute.KeyValue{{Key: "k", Value: values[key]}}
	})
	testkit.Equal(t, "the error", err, nil)
	testkit.Equal(t, "the points", counts(t, &p), "[2 2]")
}

// A wrappingMeter gives callbacks an observer of its own, as another SDK would.
type wrappingMeter struct{ metric.Meter }

type wrappedObserver struct{ metric.Observer }

func (m wrappingMeter) RegisterCallback(f metric.Callback, instruments ...metric.Observable) (metric.Registration, error) {
	return m.Meter.RegisterCallback(func(ctx context.Context, o metric.Observer) error { return f(ctx, wrappedObserver{o}) }, instruments...)
}

func TestUnknownObserverIsReportedOnce(t *testing.T) {
	otelcounter.ReportedUnknown.Store(false)
	s := newSite(t)
	var c atomiccounter.Int64
	c.Inc()
	for _, name := range []string{"a", "b"} {
		s.must(otelcounter.Int64(wrappingMeter{s.meter}, &c, opts{Name: name, Counter: true}))
		s.counted(name, 1)
	}
	testkit.Equal(t, fmt.Sprint("reports in ", s.mistakes), len(s.mistakes), 1)
}
