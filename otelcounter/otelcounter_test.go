package otelcounter_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/otelcounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

type opts = otelcounter.Opts

var constant = []attribute.KeyValue{attribute.String("k", "v")}

func itself(key string) []string { return []string{key} }

// A rig is a meter and a producer, with two readers.
type rig struct {
	*testing.T
	meter    metric.Meter
	producer otelcounter.Producer
	readers  [2]*sdk.ManualReader
}

func newRig(t *testing.T, options ...sdk.Option) *rig {
	r := &rig{T: t}
	for i := range r.readers {
		r.readers[i] = sdk.NewManualReader(sdk.WithProducer(&r.producer))
		options = append(options, sdk.WithReader(r.readers[i]))
	}
	r.meter = sdk.NewMeterProvider(options...).Meter("test")
	return r
}

func (r *rig) must(registration metric.Registration, err error) metric.Registration {
	r.Helper()
	testkit.Equal(r, "the error", err, nil)
	return registration
}

func points[N int64 | float64](kind string, points []metricdata.DataPoint[N]) (lines []string) {
	for _, p := range points {
		lines = append(lines, fmt.Sprintf("{%s} %s %v", p.Attributes.Encoded(attribute.DefaultEncoder()), kind, p.Value))
	}
	return lines
}

func lines(data metricdata.Aggregation) (lines []string) {
	sums := map[bool]string{true: "counter", false: "up-down"}
	switch data := data.(type) {
	case metricdata.Gauge[int64]:
		return points("gauge", data.DataPoints)
	case metricdata.Gauge[float64]:
		return points("gauge", data.DataPoints)
	case metricdata.Sum[int64]:
		return points(sums[data.IsMonotonic], data.DataPoints)
	case metricdata.Sum[float64]:
		return points(sums[data.IsMonotonic], data.DataPoints)
	case metricdata.Histogram[float64]:
		for _, p := range data.DataPoints {
			lines = append(lines, fmt.Sprintf("{%s} %v %v %v %v %v", p.Attributes.Encoded(attribute.DefaultEncoder()), data.Temporality, p.Bounds, p.BucketCounts, p.Count, p.Sum))
		}
	}
	return lines
}

func (r *rig) collect(reader int) (string, error) {
	var collected metricdata.ResourceMetrics
	err := r.readers[reader].Collect(r.Context(), &collected)
	var all []string
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			for _, line := range lines(m.Data) {
				all = append(all, "\n"+m.Name+m.Unit+m.Description+line)
			}
		}
	}
	slices.Sort(all)
	return strings.Join(all, ""), err
}

// shows checks each reader twice, since no collection may drain anything.
func (r *rig) shows(want string) {
	r.Helper()
	for i := range 4 {
		got, err := r.collect(i % 2)
		testkit.Equal(r, "the collection's error", err, nil)
		testkit.Equal(r, "the collection", got, want)
	}
}

func TestEachType(t *testing.T) {
	var (
		c           atomiccounter.Int64
		f           striped.Float64
		g           striped.InFlight
		high, empty striped.Max
		low         striped.Min
	)
	a, q, r := striped.NewApprox(100), striped.NewQuota(10), newRig(t)
	h, _ := striped.NewHistogram([]float64{1, 2})
	r.must(otelcounter.Int64(r.meter, &c, opts{Name: "int", Unit: "[s]", Description: "(about)", Attributes: constant}))
	r.must(otelcounter.Float64(r.meter, &f, opts{Name: "float"}))
	r.must(otelcounter.Float64(r.meter, &f, opts{Name: "float.total", Counter: true}))
	r.must(otelcounter.Approx(r.meter, a, opts{Name: "approx", Counter: true}))
	r.must(otelcounter.InFlight(r.meter, &g, opts{Name: "active"}))
	r.must(otelcounter.Max(r.meter, &high, opts{Name: "max"}))
	r.must(otelcounter.Max(r.meter, &empty, opts{Name: "empty"}))
	r.must(otelcounter.Min(r.meter, &low, opts{Name: "min"}))
	r.must(otelcounter.Quota(r.meter, q, opts{Name: "slots"}))
	r.must(nil, r.producer.Histogram(h, opts{Name: "latency"}))
	r.must(nil, r.producer.Histogram(h, opts{Name: "Latency", Attributes: constant}))
	r.must(nil, r.must(otelcounter.Quota(r.meter, q, opts{Name: "gone"})).Unregister())
	c.Add(-1<<60 - 1)
	f.Add(0.5)
	a.Add(7)
	g.Inc()
	high.Observe(-8)
	low.Observe(9)
	q.TryAcquire(4)
	h.Observe(2)
	h.Observe(5)
	r.shows(`
active{} up-down 1
approx{} counter 7
float.total{} counter 0.5
float{} gauge 0.5
int[s](about){k=v} gauge -1152921504606846977
latency{k=v} CumulativeTemporality [1 2] [0 1 1] 2 7
latency{} CumulativeTemporality [1 2] [0 1 1] 2 7
max{} gauge -8
min{} gauge 9
slots.limit{} up-down 10
slots.usage{} up-down 4`)
}

func TestMapSumsKeysThatRenderAlike(t *testing.T) {
	m, r := striped.NewMap[string](3), newRig(t)
	r.must(otelcounter.Map(r.meter, m, opts{Name: "m", Counter: true, Attributes: constant}, []string{"key"}, itself))
	for i, key := range []string{"x\xff", "x\xfe", "y", "one too many"} {
		m.Add(key, 1<<i)
	}
	r.shows(`
m{k=v,key=x�} counter 3
m{k=v,key=y} counter 4
m{k=v,otel.metric.overflow=true} counter 8`)
}

func TestMapStaysWholePastTheSDKsLimit(t *testing.T) {
	m, r := striped.NewMap[string](4), newRig(t, sdk.WithCardinalityLimit(3))
	r.must(otelcounter.Map(r.meter, m, opts{Name: "m"}, []string{"key"}, itself))
	for _, key := range []string{"a", "b", "c", "d", "e"} {
		m.Add(key, 1)
	}
	got, _ := r.collect(0)
	total := 0
	for _, line := range strings.Split(got, "\n")[1:] {
		total += int(line[len(line)-1] - '0')
	}
	testkit.Equal(t, "the total of"+got, total, 5)
}

func TestRegistrationRefuses(t *testing.T) {
	var (
		c     atomiccounter.Int64
		m     striped.Map[string]
		p     otelcounter.Producer
		meter noop.Meter // which checks nothing itself
	)
	h, _ := striped.NewHistogram([]float64{1})
	ok := opts{Name: "ok"}
	testkit.Equal(t, "the first histogram", p.Histogram(h, ok), nil)
	errorOf := func(_ metric.Registration, err error) error { return err }
	for cause, errs := range map[string][]error{
		"a name is a letter": {
			errorOf(otelcounter.Int64(meter, &c, opts{})),
			errorOf(otelcounter.Float64(meter, new(striped.Float64), opts{Name: "1st"})),
			errorOf(otelcounter.Quota(meter, striped.NewQuota(1), opts{Name: strings.Repeat("x", 256)})),
			p.Histogram(h, opts{Name: "two words"}),
		},
		"the metric is nil":   {errorOf(otelcounter.Int64(meter, nil, ok)), errorOf(otelcounter.Map(meter, nil, ok, nil, itself)), p.Histogram(nil, ok)},
		"cannot be a counter": {errorOf(otelcounter.Max(meter, new(striped.Max), opts{Name: "ok", Counter: true}))},
		"has no key":          {errorOf(otelcounter.Int64(meter, &c, opts{Name: "ok", Attributes: []attribute.KeyValue{{}}}))},
		"empty, reserved or repeated": {
			errorOf(otelcounter.Map(meter, &m, ok, []string{""}, itself)),
			errorOf(otelcounter.Map(meter, &m, ok, []string{"a", "a"}, itself)),
			errorOf(otelcounter.Map(meter, &m, opts{Name: "ok", Attributes: constant}, []string{"k"}, itself)),
		},
		"1 label values, want 2": {errorOf(otelcounter.Map(meter, &m, ok, []string{"a", "b"}, itself))},
		"the same attributes":    {p.Histogram(h, ok)},
		"description or unit":    {p.Histogram(h, opts{Name: "ok", Unit: "s", Attributes: constant})},
	} {
		for _, err := range errs {
			if err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("got error %v, want %q", err, cause)
			}
		}
	}
}
