package otelcounter_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/otelcounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

// A backend is an exporter that adds up what it is sent, as a real one would: the
// deltas, or the rises of the cumulative series.
type backend struct {
	t           *testing.T
	temporality metricdata.Temporality
	reader      *sdk.PeriodicReader
	totals      map[string]float64 // by metric
	last        map[string]float64 // the latest export's points, by metric and attributes
}

func (b *backend) Temporality(sdk.InstrumentKind) metricdata.Temporality { return b.temporality }
func (b *backend) ForceFlush(context.Context) error                      { return nil }
func (b *backend) Shutdown(context.Context) error                        { return nil }

func (b *backend) Aggregation(k sdk.InstrumentKind) sdk.Aggregation {
	return sdk.DefaultAggregationSelector(k)
}

func (b *backend) Export(_ context.Context, collected *metricdata.ResourceMetrics) error {
	before := b.last
	b.last = map[string]float64{}
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			eachPoint(m.Data, func(attributes attribute.Set, value float64, t metricdata.Temporality, monotonic bool) {
				id := m.Name + "{" + attributes.Encoded(attribute.DefaultEncoder()) + "}"
				if _, repeated := b.last[id]; repeated {
					b.t.Errorf("%s came twice", id)
				}
				b.last[id] = value
				if t == metricdata.CumulativeTemporality {
					value -= before[id]
				}
				if monotonic && !(value >= 0) {
					b.t.Errorf("%s changed by %v", id, value)
				}
				b.totals[m.Name] += value
			})
		}
	}
	return nil
}

// eachPoint gives a histogram's count as its value.
func eachPoint(data metricdata.Aggregation, visit func(attribute.Set, float64, metricdata.Temporality, bool)) {
	switch data := data.(type) {
	case metricdata.Sum[int64]:
		for _, p := range data.DataPoints {
			visit(p.Attributes, float64(p.Value), data.Temporality, data.IsMonotonic)
		}
	case metricdata.Sum[float64]:
		for _, p := range data.DataPoints {
			visit(p.Attributes, p.Value, data.Temporality, data.IsMonotonic)
		}
	case metricdata.ExponentialHistogram[float64]:
		for _, p := range data.DataPoints {
			visit(p.Attributes, float64(p.Count), data.Temporality, true)
		}
	case metricdata.Histogram[float64]:
		for _, p := range data.DataPoints {
			visit(p.Attributes, float64(p.Count), data.Temporality, true)
		}
	}
}

func (b *backend) collect() {
	b.t.Helper()
	testkit.Equal(b.t, "the collection's error", b.reader.ForceFlush(context.Background()), nil)
}

// A site is a meter with a cumulative and a delta backend, each behind a
// PeriodicReader, under the limit that newer SDKs have by default.
type site struct {
	*testing.T
	provider  *sdk.MeterProvider
	meter     metric.Meter
	producers [2]otelcounter.Producer
	backends  [2]*backend
	mistakes  []string
}

func newSite(t *testing.T) *site {
	s := &site{T: t}
	options := []sdk.Option{sdk.WithCardinalityLimit(2000)}
	for i, temporality := range []metricdata.Temporality{metricdata.CumulativeTemporality, metricdata.DeltaTemporality} {
		b := &backend{t: t, temporality: temporality, totals: map[string]float64{}}
		b.reader = sdk.NewPeriodicReader(b, sdk.WithInterval(time.Hour), sdk.WithProducer(&s.producers[i]))
		s.backends[i] = b
		s.producers[i].Deltas = temporality == metricdata.DeltaTemporality
		options = append(options, sdk.WithReader(b.reader))
	}
	s.provider = sdk.NewMeterProvider(options...)
	t.Cleanup(func() { s.provider.Shutdown(context.Background()) })
	s.meter = s.provider.Meter("test")
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { s.mistakes = append(s.mistakes, err.Error()) }))
	return s
}

func (s *site) must(_ metric.Registration, err error) {
	s.Helper()
	testkit.Equal(s, "the error", err, nil)
}

func (s *site) collect() {
	for _, b := range s.backends {
		b.collect()
	}
}

// counted collects, and checks what both backends have counted for a metric.
func (s *site) counted(name string, want float64) {
	s.Helper()
	for _, b := range s.backends {
		b.collect()
		testkit.Equal(s, fmt.Sprint(name, " in ", b.temporality), b.totals[name], want)
	}
}

func TestOverReleasedQuotaIsCollected(t *testing.T) {
	s, q := newSite(t), striped.NewQuota(1000)
	s.must(otelcounter.Quota(s.meter, q, opts{Name: "q"}))
	testkit.OverRelease(q)
	s.counted("q.usage", 0)
	s.counted("q.limit", 1000)
	testkit.Panics(t, "released more than was acquired", func() { q.Release(0) })
}

func TestBadKeyGoesToOverflow(t *testing.T) {
	for bad, mistake := range map[string]string{"two words": "has 2 label values, want 1", "panic": "panic: no label"} {
		s := newSite(t)
		var m striped.Map[string]
		var unrelated atomiccounter.Int64
		s.must(otelcounter.Int64(s.meter, &unrelated, opts{Name: "unrelated", Counter: true}))
		s.must(otelcounter.Map(s.meter, &m, opts{Name: "m", Counter: true}, []string{"key"}, func(key string) []string {
			if key == "panic" {
				panic("no label")
			}
			return strings.Split(key, " ")
		}))
		for round := 1.0; round <= 3; round++ {
			m.Add("good", 1)
			m.Add(bad, 5)
			unrelated.Inc()
			s.counted("m", 6*round)
			s.counted("unrelated", round)
			testkit.Equal(t, "the overflow", s.backends[0].last["m{otel.metric.overflow=true}"], 5*round)
		}
		if len(s.mistakes) != 1 || !strings.Contains(s.mistakes[0], mistake) {
			t.Errorf("the mistakes are %q, want one with %q", s.mistakes, mistake)
		}
	}
}

func TestCountsAreExactPastTheLimit(t *testing.T) {
	s := newSite(t)
	var m striped.Map[int]
	s.must(otelcounter.Map(s.meter, &m, opts{Name: "m", Counter: true, Attributes: constant}, []string{"key"},
		func(key int) []string { return []string{fmt.Sprint(key)} }))
	var added float64
	for key := range 1999 {
		m.Add(key, 1000)
		added += 1000
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		s.counted("m", added)
		for range 300 {
			m.Delete(random.IntN(3000))
		}
		s.counted("m", added)
		for range 2000 {
			m.Add(random.IntN(3000), 2)
			added += 2
		}
	}
	s.counted("m", added)
	testkit.Equal(t, "points", len(s.backends[0].last), 1999)
}

var globalIsSet bool

// One reader sees the key go, and the other sees only that it has fallen.
func TestReadersKeepTheirOwnBooks(t *testing.T) {
	for slow := range 2 {
		s := newSite(t)
		meter := s.meter
		global := slow == 1 && !globalIsSet
		if global { // until it has a provider, the global meter wraps its observers
			globalIsSet = true
			meter = otel.Meter("global")
		}
		var m striped.Map[string]
		s.must(otelcounter.Map(meter, &m, opts{Name: "m", Counter: true}, []string{"key"}, itself))
		if global {
			otel.SetMeterProvider(s.provider)
			checkDeletedKeysAreFreed(t, meter, s.collect)
		}
		m.Add("key", 13)
		s.counted("m", 13)
		m.Delete("key")
		s.backends[1-slow].collect()
		m.Add("key", 2)
		s.counted("m", 15)
	}
}

func TestOptionsTextIsMadeValid(t *testing.T) {
	r := newRig(t)
	bad := []attribute.KeyValue{attribute.String("k\xff", "v\xff")}
	r.must(otelcounter.Int64(r.meter, new(atomiccounter.Int64), opts{Name: "c", Description: "\xff", Attributes: bad}))
	r.shows("\nc\uFFFD{k\uFFFD=v\uFFFD} gauge 0")
}
