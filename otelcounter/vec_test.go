package otelcounter_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/otelcounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

type tenant struct {
	count     atomiccounter.Int64
	cost      striped.Float64
	high      striped.Max
	sketch    striped.Sketch
	quota     *striped.Quota
	histogram *striped.Histogram
}

func newTenant() *tenant {
	return &tenant{quota: striped.NewQuota(10), histogram: striped.MustHistogram([]float64{2})}
}

func (m *tenant) use(n int64) {
	m.count.Add(n)
	m.cost.Add(float64(n) / 2)
	m.high.Observe(n)
	m.sketch.Observe(float64(n))
	m.quota.TryAcquire(n)
	m.histogram.Observe(float64(n))
}

func countOf(m *tenant) *atomiccounter.Int64   { return &m.count }
func sketchOf(m *tenant) *striped.Sketch       { return &m.sketch }
func histogramOf(m *tenant) *striped.Histogram { return m.histogram }

func byTens(key int) []attribute.KeyValue { return []attribute.KeyValue{attribute.Int("n", key/10)} }

// Two keys share a point, and one has overflowed.
func TestEachKindInAVec(t *testing.T) {
	v, r := striped.NewVec[int](2, newTenant), newRig(t)
	r.must(otelcounter.Field(r.meter, v, countOf, opts{Name: "a", Counter: true}, byTens))
	r.must(otelcounter.Field(r.meter, v, func(m *tenant) *striped.Float64 { return &m.cost }, opts{Name: "b"}, byTens))
	r.must(otelcounter.Field(r.meter, v, func(m *tenant) *striped.Max { return &m.high }, opts{Name: "c"}, byTens))
	r.must(otelcounter.Field(r.meter, v, func(m *tenant) *striped.Quota { return m.quota }, opts{Name: "d"}, byTens))
	r.must(nil, otelcounter.HistogramField(&r.producer, v, histogramOf, opts{Name: "e"}, byTens))
	r.shows("")
	v.Get(10).use(1)
	v.Get(11).use(3)
	v.Get(20).use(5)
	r.shows(`
a{n=1} counter 4
a{otel.metric.overflow=true} counter 5
b{n=1} up-down 2
b{otel.metric.overflow=true} up-down 2.5
c{n=1} gauge 3
c{otel.metric.overflow=true} gauge 5
d.limit{n=1} up-down 20
d.limit{otel.metric.overflow=true} up-down 10
d.usage{n=1} up-down 4
d.usage{otel.metric.overflow=true} up-down 5
e{n=1} CumulativeTemporality [2] [1 1] 2 4
e{otel.metric.overflow=true} CumulativeTemporality [2] [0 1] 1 5`)
}

// Keys share points, overflow, have bad attributes, and are deleted and come back
// between two collections.
func TestVecCountsAreExact(t *testing.T) {
	s, v := newSite(t), striped.NewVec[int](60, newTenant)
	attributes := func(key int) []attribute.KeyValue {
		if key%10 == 9 {
			return []attribute.KeyValue{{}}
		}
		return byTens(key * 4)
	}
	s.must(otelcounter.Field(s.meter, v, countOf, opts{Name: "count", Counter: true, MaxSeries: 20}, attributes))
	for i := range s.producers {
		s.must(nil, otelcounter.HistogramField(&s.producers[i], v, sketchOf, opts{Name: "sketch", MaxSeries: 20}, attributes))
		s.must(nil, otelcounter.HistogramField(&s.producers[i], v, histogramOf, opts{Name: "histogram"}, attributes))
	}
	random := rand.New(rand.NewPCG(1, 2))
	var uses float64
	for range 100 {
		for range 10 {
			v.Delete(random.IntN(90))
		}
		for range 50 {
			v.Get(random.IntN(90)).use(1)
			uses++
		}
		for _, name := range []string{"count", "sketch", "histogram"} {
			s.counted(name, uses)
		}
	}
	testkit.Equal(t, "a mistake was reported", strings.Contains(fmt.Sprint(s.mistakes), "empty, reserved or repeated"), true)
}

func onlyPoint(t *testing.T, scopes []metricdata.ScopeMetrics) metricdata.ExponentialHistogramDataPoint[float64] {
	points := scopes[0].Metrics[0].Data.(metricdata.ExponentialHistogram[float64]).DataPoints
	testkit.Equal(t, "points", len(points), 1)
	return points[0]
}

func produce(t *testing.T, p *otelcounter.Producer) []metricdata.ScopeMetrics {
	scopes, err := p.Produce(t.Context())
	testkit.Equal(t, "the error", err, nil)
	return scopes
}

// The SDK finds a bucket with a logarithm, so it is exact only at powers of two. At
// other boundaries, the values here are a billionth to each side.
func TestSketchHasTheSDKsBuckets(t *testing.T) {
	for _, maxBuckets := range []int{4096, 1500, 600, 300, 160, 80, 40, 20, 10, 4} {
		reader := sdk.NewManualReader(sdk.WithAggregationSelector(func(sdk.InstrumentKind) sdk.Aggregation {
			return sdk.AggregationBase2ExponentialHistogram{MaxSize: int32(maxBuckets), MaxScale: 8}
		}))
		theirs, err := sdk.NewMeterProvider(sdk.WithReader(reader)).Meter("test").Float64Histogram("h")
		testkit.Equal(t, "the error", err, nil)
		ours := striped.NewSketch(0.00136)
		finest := ours.Read()
		for index := -1000; index < 1000; index++ {
			bound := finest.Bound(index)
			values := []float64{bound * (1 - 1e-9), bound * (1 + 1e-9), bound * (1 + 1e-9), -bound * (1 + 1e-9), 0}
			if index%256 == 0 {
				values = append(values, bound)
			}
			for _, v := range values {
				ours.Observe(v)
				theirs.Record(t.Context(), v)
			}
		}

		var p otelcounter.Producer
		testkit.Equal(t, "the error", p.Sketch(ours, opts{Name: "h", MaxBuckets: maxBuckets}), nil)
		var collected metricdata.ResourceMetrics
		testkit.Equal(t, "the error", reader.Collect(t.Context(), &collected), nil)
		describe := func(p metricdata.ExponentialHistogramDataPoint[float64]) string {
			return fmt.Sprint(p.Scale, p.Count, p.ZeroCount, p.Min, p.Max, p.PositiveBucket, p.NegativeBucket)
		}
		if got, want := describe(onlyPoint(t, produce(t, &p))), describe(onlyPoint(t, collected.ScopeMetrics)); got != want {
			t.Errorf("with %d buckets, got\n%.200s, want\n%.200s", maxBuckets, got, want)
		}
	}
}

func TestProducersDeltasScopeAndRemove(t *testing.T) {
	p := &otelcounter.Producer{Deltas: true, Scope: instrumentation.Scope{Name: "shop", Version: "2"}}
	var v striped.Vec[int, striped.Sketch]
	testkit.Equal(t, "the error", otelcounter.HistogramVec(p, &v, opts{Name: "s"}, byTens), nil)
	v.Get(10).ObserveN(2, 5)
	v.Get(10).Observe(math.NaN())
	scopes := produce(t, p)
	first := onlyPoint(t, scopes)
	testkit.Equal(t, "the scope", scopes[0].Scope.Name, "shop")
	n, _ := first.Attributes.Value("n")
	testkit.Equal(t, "the attribute's type", n.Type(), attribute.INT64)

	v.Get(10).Observe(8)
	second := onlyPoint(t, produce(t, p))
	testkit.Equal(t, "the second delta", fmt.Sprint(second.Count, second.Sum, second.PositiveBucket), "1 8 {95 [1]}")
	testkit.Equal(t, "its start", second.StartTime, first.Time)
	_, hasMax := second.Max.Value()
	testkit.Equal(t, "it has extremes", hasMax, false)
	testkit.Equal(t, "scopes with nothing new", len(produce(t, p)), 0)

	if p.Histogram(striped.MustHistogram([]float64{1}), opts{Name: "s", Attributes: constant}) == nil {
		t.Error("a histogram took a sketch's name")
	}
	testkit.Equal(t, "Remove", p.Remove(&v), true)
	testkit.Equal(t, "a second Remove", p.Remove(&v), false)
	v.Get(10).Observe(1)
	testkit.Equal(t, "the name is free", p.Histogram(histogramWith(7, 1), opts{Name: "s"}), nil)
	testkit.Equal(t, "the last delta", onlyPoint(t, produce(t, p)).Count, 1)
	testkit.Equal(t, "what took the name", counts(t, p), "[7]")
}

func TestProducerRefusesAPointThatAKeyCouldRepeat(t *testing.T) {
	var p otelcounter.Producer
	testkit.Equal(t, "the error", p.Sketch(new(striped.Sketch), opts{Name: "s", Attributes: byTens(10)}), nil)
	if otelcounter.HistogramVec(&p, new(striped.Vec[int, striped.Sketch]), opts{Name: "s"}, byTens) == nil {
		t.Error("a Vec whose keys could have the sketch's attributes was added")
	}
}

func TestCollectionMayRemoveAMetric(t *testing.T) {
	var p otelcounter.Producer
	var v striped.Vec[int, striped.Sketch]
	v.Get(1)
	err := otelcounter.HistogramVec(&p, &v, opts{Name: "s"}, func(key int) []attribute.KeyValue {
		p.Remove(&v)
		return byTens(key)
	})
	testkit.Equal(t, "the error", err, nil)
	testkit.Equal(t, "scopes at first", len(produce(t, &p)), 1)
	testkit.Equal(t, "scopes once more", len(produce(t, &p)), 1)
	testkit.Equal(t, "scopes afterwards", len(produce(t, &p)), 0)
}
