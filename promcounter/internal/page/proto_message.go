package page

import (
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// Message writes the labels, counters, gauges and histograms itself, since those are most of a
// page. It leaves any other part of a message to package proto.
func (e *protoEncoder) Message(family *dto.MetricFamily) error {
	if !IsPlainMetricName(family.GetName()) || hasUnknown(family) {
		return e.byExpfmt(family)
	}
	e.Begin(&dto.MetricFamily{Name: family.Name, Help: family.Help, Type: family.Type, Unit: family.Unit}, nil)
	for _, m := range family.Metric {
		if m == nil || !e.names.needNoEscaping(m.Label) || hasUnknownPart(m) {
			e.discard()
			return e.byExpfmt(family)
		}
		e.metric(m)
	}
	return e.End()
}

// hasUnknown reports whether a message was parsed from a newer program's page, and kept fields that
// this one does not know.
func hasUnknown[M any, P interface {
	*M
	proto.Message
}](message P) bool {
	return message != nil && len(message.ProtoReflect().GetUnknown()) > 0
}

// hasUnknownPart is hasUnknown for each message that metric writes field by field.
func hasUnknownPart(m *dto.Metric) bool {
	if hasUnknown(m) || hasUnknown(m.Gauge) || hasUnknown(m.Counter) || slices.ContainsFunc(m.Label, hasUnknown) {
		return true
	}
	h := m.Histogram
	return h != nil && (hasUnknown(h) ||
		slices.ContainsFunc(h.Bucket, hasUnknown) ||
		slices.ContainsFunc(h.NegativeSpan, hasUnknown) ||
		slices.ContainsFunc(h.PositiveSpan, hasUnknown))
}

// byExpfmt is for a family with a name that may need escaping, or with unknown fields.
func (e *protoEncoder) byExpfmt(family *dto.MetricFamily) error {
	return expfmt.NewEncoder(e, e.format.contentType).Encode(family)
}

// Write is for expfmt.
func (e *protoEncoder) Write(p []byte) (int, error) {
	e.write(p)
	return len(p), e.err
}

func (e *protoEncoder) metric(m *dto.Metric) {
	metric := e.beginMetric(nil)
	for _, label := range m.Label {
		pair := e.begin(metricLabel)
		e.text(labelName, label.GetName())
		if label.Value != nil {
			e.text(labelValue, *label.Value)
		}
		e.end(pair)
	}
	if m.Gauge != nil {
		gauge := e.begin(metricGauge)
		e.floatIfSet(gaugeValue, m.Gauge.Value)
		e.end(gauge)
	}
	if m.Counter != nil {
		counter := e.begin(metricCounter)
		e.floatIfSet(counterValue, m.Counter.Value)
		e.exemplar(counterExemplar, m.Counter.Exemplar)
		e.timestampIfSet(counterCreated, m.Counter.CreatedTimestamp)
		e.end(counter)
	}
	if m.Summary != nil || m.Untyped != nil || m.TimestampMs != nil {
		e.fieldsOf(&dto.Metric{Summary: m.Summary, Untyped: m.Untyped, TimestampMs: m.TimestampMs})
	}
	if m.Histogram != nil {
		histogram := e.begin(metricHistogram)
		e.histogram(m.Histogram)
		e.end(histogram)
	}
	e.end(metric)
}

func (e *protoEncoder) histogram(h *dto.Histogram) {
	hasFractions := h.SampleCountFloat != nil || h.ZeroCountFloat != nil || len(h.PositiveCount)+len(h.NegativeCount) > 0
	if hasFractions || slices.ContainsFunc(h.Bucket, isUnusualBucket) {
		e.fieldsOf(h)
		return
	}
	e.unsignedIfSet(histogramCount, h.SampleCount)
	e.floatIfSet(histogramSum, h.SampleSum)
	for _, b := range h.Bucket {
		bucket := e.begin(histogramBucket)
		e.unsignedIfSet(bucketCount, b.CumulativeCount)
		e.floatIfSet(bucketBound, b.UpperBound)
		e.exemplar(bucketExemplar, b.Exemplar)
		e.end(bucket)
	}
	if h.Schema != nil {
		e.signed(histogramSchema, int64(*h.Schema))
	}
	e.floatIfSet(histogramZeroThreshold, h.ZeroThreshold)
	e.unsignedIfSet(histogramZeroCount, h.ZeroCount)
	e.spanMessages(histogramNegativeSpan, h.NegativeSpan)
	e.deltaList(histogramNegativeDelta, h.NegativeDelta)
	e.spanMessages(histogramPositiveSpan, h.PositiveSpan)
	e.deltaList(histogramPositiveDelta, h.PositiveDelta)
	e.timestampIfSet(histogramCreated, h.CreatedTimestamp)
	for _, exemplar := range h.Exemplars {
		e.exemplar(histogramExemplar, exemplar)
	}
}

func (e *protoEncoder) spanMessages(field protowire.Number, spans []*dto.BucketSpan) {
	for _, s := range spans {
		span := e.begin(field)
		if s != nil && s.Offset != nil {
			e.signed(spanOffset, int64(*s.Offset))
		}
		if s != nil && s.Length != nil {
			e.unsigned(spanLength, uint64(*s.Length))
		}
		e.end(span)
	}
}

// fieldsOf appends the fields of a message, with no tag or length before them.
func (e *protoEncoder) fieldsOf(message proto.Message) {
	e.buffer, _ = proto.MarshalOptions{}.MarshalAppend(e.buffer, message) // Prometheus's messages have no field that can be invalid
}

func (e *protoEncoder) unsignedIfSet(field protowire.Number, n *uint64) {
	if n != nil {
		e.unsigned(field, *n)
	}
}

func (e *protoEncoder) floatIfSet(field protowire.Number, x *float64) {
	if x != nil {
		e.float(field, *x)
	}
}

func (e *protoEncoder) timestampIfSet(field protowire.Number, t *timestamppb.Timestamp) {
	if t != nil {
		e.timestamp(field, t.Seconds, int64(t.Nanos))
	}
}
