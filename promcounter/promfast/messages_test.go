package promfast_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

// A messenger makes messages of every shape that a gatherer could return, some of them malformed.
type messenger struct{ *rand.Rand }

func (m messenger) rarely() bool { return m.IntN(25) == 0 }

// maybe returns nil now and then.
func maybe[T any](m messenger, value T) *T {
	if m.IntN(6) == 0 {
		return nil
	}
	return &value
}

func several[T any](m messenger, most int, create func() T) (all []T) {
	for range m.IntN(most + 1) {
		all = append(all, create())
	}
	return all
}

func (m messenger) number() *float64 {
	return maybe(m, pick(m.Rand, 1, 1, -1, math.Inf(1), math.NaN())*anyNumber(m.Rand))
}

func (m messenger) count() *uint64 {
	return maybe(m, pick[uint64](m.Rand, 0, 7, 10, 999_999, 1e6, 1<<63))
}

func (m messenger) time() *timestamppb.Timestamp {
	return pick(m.Rand, nil, timestamppb.New(time.Unix(1.7e9, 123e6)), timestamppb.New(time.Unix(-5, 0)), &timestamppb.Timestamp{})
}

func (m messenger) label() *dto.LabelPair {
	name := pick(m.Rand, "a", "b", "le")
	if m.rarely() {
		name = pick(m.Rand, "dotted.label", "1st", "é\"", "__name__")
	}
	return &dto.LabelPair{Name: &name, Value: maybe(m, pick(m.Rand, "", "x", "a.b", "\"} 1\n# EOF\\"))}
}

func (m messenger) exemplar() *dto.Exemplar {
	if m.IntN(3) > 0 {
		return nil
	}
	e := &dto.Exemplar{Label: several(m, 2, m.label), Value: m.number(), Timestamp: m.time()}
	if m.rarely() {
		e.Timestamp = &timestamppb.Timestamp{Nanos: -1}
	}
	return e
}

func (m messenger) histogram() *dto.Histogram {
	h := &dto.Histogram{SampleCount: m.count(), SampleSum: m.number(), CreatedTimestamp: m.time()}
	h.Bucket = several(m, 4, func() *dto.Bucket {
		b := &dto.Bucket{CumulativeCount: m.count(), UpperBound: m.number(), Exemplar: m.exemplar()}
		if m.rarely() {
			b.CumulativeCountFloat = proto.Float64(1.5)
		}
		return b
	})
	if m.IntN(3) == 0 {
		span := func() *dto.BucketSpan {
			return &dto.BucketSpan{Offset: maybe[int32](m, -3), Length: maybe[uint32](m, 200)}
		}
		delta := func() int64 { return m.Int64N(1000) - 500 }
		h.Schema, h.ZeroThreshold, h.ZeroCount = maybe[int32](m, -2), m.number(), m.count()
		h.PositiveSpan, h.PositiveDelta = several(m, 2, span), several(m, 3, delta)
		h.NegativeSpan, h.NegativeDelta = several(m, 2, span), several(m, 3, delta)
		h.Exemplars = several(m, 2, func() *dto.Exemplar { return &dto.Exemplar{Value: m.number()} })
	}
	if m.rarely() {
		pick(m.Rand,
			func() { h.SampleCountFloat = proto.Float64(2.5) },
			func() { h.ZeroCountFloat = proto.Float64(2.5) },
			func() { h.PositiveCount = []float64{0.5} },
			func() { h.NegativeCount = []float64{0.5} })()
	}
	return h
}

func (m messenger) metric(kind dto.MetricType) *dto.Metric {
	metric := &dto.Metric{Label: several(m, 3, m.label), TimestampMs: pick(m.Rand, nil, nil, proto.Int64(1.7e12+5), proto.Int64(-2000))}
	if m.rarely() {
		kind = dto.MetricType(m.IntN(5))
	}
	switch kind {
	case dto.MetricType_COUNTER:
		metric.Counter = &dto.Counter{Value: m.number(), Exemplar: m.exemplar(), CreatedTimestamp: m.time()}
	case dto.MetricType_GAUGE:
		metric.Gauge = &dto.Gauge{Value: m.number()}
	case dto.MetricType_UNTYPED:
		metric.Untyped = &dto.Untyped{Value: m.number()}
	case dto.MetricType_SUMMARY:
		quantile := func() *dto.Quantile { return &dto.Quantile{Quantile: m.number(), Value: m.number()} }
		metric.Summary = &dto.Summary{SampleCount: m.count(), SampleSum: m.number(), Quantile: several(m, 3, quantile), CreatedTimestamp: m.time()}
	default:
		metric.Histogram = m.histogram()
	}
	return metric
}

func (m messenger) family() *dto.MetricFamily {
	kind := dto.MetricType(m.IntN(6))
	return &dto.MetricFamily{
		Name:   proto.String(pick(m.Rand, "m", "m_total", "a:m", "m_bytes", "dotted.m", "dotted.m_total", "_total", "")),
		Help:   maybe(m, "Two\n# lines, a \\ and \"quotes\"."),
		Unit:   pick(m.Rand, nil, nil, proto.String("bytes")),
		Type:   &kind,
		Metric: several(m, 6, func() *dto.Metric { return m.metric(kind) }),
	}
}

func TestAnyMessagesGivePromhttpsPage(t *testing.T) {
	for seed := range uint64(60) {
		m := messenger{rand.New(rand.NewPCG(seed, 2))}
		families := several(m, 12, m.family)
		before := fmt.Sprint(families)
		gatherer := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) { return families, nil })
		comparePages(t, gatherer, promhttp.HandlerOpts{
			EnableOpenMetrics:                   true,
			EnableOpenMetricsTextCreatedSamples: seed%2 == 0,
			ErrorHandling:                       pick(m.Rand, promhttp.ContinueOnError, promhttp.ContinueOnError, promhttp.HTTPErrorOnError),
		})
		testkit.Equal(t, "the gatherer's messages", fmt.Sprint(families), before)
	}
}

func TestColonInAnExemplarsLabelIsQuoted(t *testing.T) {
	for _, name := range []string{"c_total", "dotted.c_total"} {
		registry := promfast.NewRegistry()
		cause := outcome(func() {
			v := promfast.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name}, nil)
			v.WithLabelValues().(prometheus.ExemplarAdder).AddWithExemplar(1, prometheus.Labels{"trace:id": "x"})
		})
		if cause != outcome(func() {}) {
			t.Skip("this client refuses such names")
		}
		for _, g := range []prometheus.Gatherer{registry, prometheus.Gatherers{registry}} {
			reply := httptest.NewRecorder()
			handler := promfast.HandlerFor(g, promhttp.HandlerOpts{EnableOpenMetrics: true})
			handler.ServeHTTP(reply, scrapeRequest("", "application/openmetrics-text;version=1.0.0", ""))
			testkit.Equal(t, "it is quoted in "+reply.Body.String(), strings.Contains(reply.Body.String(), `# {"trace:id"="x"}`), true)
		}
	}
}

// A gatherer that relays another program's page may hold fields that this client does not know.
func TestUnknownProtobufFieldsAreKept(t *testing.T) {
	h := &dto.Histogram{SampleCount: proto.Uint64(1)}
	h.ProtoReflect().SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 99, protowire.VarintType), 7))
	families := []*dto.MetricFamily{{Name: proto.String("h"), Type: dto.MetricType_HISTOGRAM.Enum(), Metric: []*dto.Metric{{Histogram: h}}}}
	g := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) { return families, nil })
	r := scrapeRequest("", acceptProtobuf, "")
	compare(t, answer(t, promfast.HandlerFor(g, promhttp.HandlerOpts{}), r), answer(t, promhttp.HandlerFor(g, promhttp.HandlerOpts{}), r))
}

// The encoder writes these messages field by field, and so would drop one that a later version adds.
func TestMessagesHaveNoNewFields(t *testing.T) {
	for message, want := range map[proto.Message]int{
		new(dto.MetricFamily): 5, new(dto.Metric): 7, new(dto.LabelPair): 2, new(dto.Gauge): 1, new(dto.Counter): 3,
		new(dto.Histogram): 16, new(dto.Bucket): 4, new(dto.BucketSpan): 2,
	} {
		descriptor := message.ProtoReflect().Descriptor()
		testkit.Equal(t, "the fields of "+string(descriptor.Name()), descriptor.Fields().Len(), want)
	}
}
