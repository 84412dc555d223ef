package page

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/model"
	"google.golang.org/protobuf/types/known/timestamppb"
)

func (e *textEncoder) Message(family *dto.MetricFamily) error {
	err := e.message(family)
	writeErr := e.flush()
	return cmp.Or(err, writeErr)
}

// message returns what is wrong with the family, after writing as much of it as expfmt would.
func (e *textEncoder) message(family *dto.MetricFamily) (err error) {
	isEscaped := !IsPlainMetricName(family.GetName())
	if isEscaped {
		family = model.EscapeMetricFamily(family, e.format.escaping)
	}
	kind := family.GetType()
	if family.GetName() == "" || len(family.Metric) == 0 || !isUsual(kind, family.Metric[0]) {
		family = model.EscapeMetricFamily(family, e.format.escaping)
		e.buffer, err = e.byExpfmt(family, family.Metric)
		return err
	}

	e.beginFamily(family)
	for i := 0; i < len(family.Metric) && e.err == nil; i++ {
		if !isUsual(kind, family.Metric[i]) {
			return e.finishByExpfmt(model.EscapeMetricFamily(family, e.format.escaping), i)
		}
		e.flushIfFull()
		isPlain := e.names.needNoEscaping(family.Metric[i].Label)
		if !isPlain && !isEscaped {
			family = model.EscapeMetricFamily(family, e.format.escaping)
			isEscaped = true
		}
		e.setLabels(family.Metric[i].Label, isPlain)
		e.metric(kind, family.Metric[i])
	}
	return nil
}

// finishByExpfmt writes a family's series from the given one on.
func (e *textEncoder) finishByExpfmt(family *dto.MetricFamily, from int) error {
	start := len(e.buffer)
	text, err := e.byExpfmt(family, family.Metric[from:])
	e.buffer = slices.Delete(text, start, start+commentsLength(text[start:]))
	return err
}

// isUsual is false for a series that is malformed, has fractional counts, or is of a rare type.
// What becomes of those differs between versions of the client.
func isUsual(kind dto.MetricType, m *dto.Metric) bool {
	switch kind {
	case dto.MetricType_COUNTER:
		return m.GetCounter() != nil && isUsualExemplar(m.Counter.Exemplar)
	case dto.MetricType_GAUGE:
		return m.GetGauge() != nil
	case dto.MetricType_UNTYPED:
		return m.GetUntyped() != nil
	case dto.MetricType_SUMMARY:
		return m.GetSummary() != nil
	case dto.MetricType_HISTOGRAM:
		h := m.GetHistogram()
		return h != nil && h.SampleCountFloat == nil && !slices.ContainsFunc(h.Bucket, isUnusualBucket)
	}
	return false
}

func isUnusualBucket(b *dto.Bucket) bool {
	return b == nil || b.CumulativeCountFloat != nil || !isUsualExemplar(b.Exemplar)
}

func isUsualExemplar(e *dto.Exemplar) bool {
	return e == nil || e.Timestamp == nil || e.Timestamp.IsValid()
}

func (e *textEncoder) setLabels(pairs []*dto.LabelPair, knownPlain bool) {
	b := e.labels[:0]
	for _, pair := range pairs {
		b = appendLabel(appendComma(b, 0), pair, knownPlain || IsPlainName(pair.GetName()))
	}
	e.labels = b
}

func (e *textEncoder) metric(kind dto.MetricType, m *dto.Metric) {
	e.setStamp(m.TimestampMs)
	switch kind {
	case dto.MetricType_COUNTER:
		e.valueLine("", m.Counter.GetValue(), m.Counter.Exemplar)
		e.createdLineIfSet(strings.TrimSuffix(e.name, "_total"), m.Counter.CreatedTimestamp)
	case dto.MetricType_GAUGE:
		e.valueLine("", m.Gauge.GetValue(), nil)
	case dto.MetricType_UNTYPED:
		e.valueLine("", m.Untyped.GetValue(), nil)
	case dto.MetricType_SUMMARY:
		e.summary(m.Summary)
	case dto.MetricType_HISTOGRAM:
		e.histogram(m.Histogram)
	}
}

func (e *textEncoder) setStamp(milliseconds *int64) {
	switch {
	case milliseconds == nil:
		e.stamp = e.stamp[:0]
	case e.isOpenMetrics():
		e.stamp = e.appendFloat(append(e.stamp[:0], ' '), float64(*milliseconds)/1000)
	default:
		e.stamp = strconv.AppendInt(append(e.stamp[:0], ' '), *milliseconds, 10)
	}
}

func (e *textEncoder) summary(s *dto.Summary) {
	e.setPrefix("", "quantile")
	for place, q := range s.Quantile {
		e.beginBoundLine(place, q.GetQuantile())
		e.buffer = e.appendFloat(e.buffer, q.GetValue())
		e.endLine(nil)
	}
	e.sumAndCountLines(s.GetSampleSum(), s.GetSampleCount())
	e.createdLineIfSet(e.name, s.CreatedTimestamp)
}

func (e *textEncoder) histogram(h *dto.Histogram) {
	e.setPrefix("_bucket", "le")
	hasInfinity := false
	for place, bucket := range h.Bucket {
		e.bucketLine(place, bucket.GetUpperBound(), bucket.GetCumulativeCount(), bucket.Exemplar)
		hasInfinity = hasInfinity || math.IsInf(bucket.GetUpperBound(), 1)
	}
	if !hasInfinity {
		e.bucketLine(len(h.Bucket), math.Inf(1), h.GetSampleCount(), nil)
	}
	e.sumAndCountLines(h.GetSampleSum(), h.GetSampleCount())
	e.createdLineIfSet(e.name, h.CreatedTimestamp)
}

func (e *textEncoder) createdLineIfSet(name string, created *timestamppb.Timestamp) {
	if e.createdLines && created != nil {
		e.createdLine(name, created.AsTime().UnixNano())
	}
}
