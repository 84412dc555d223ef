package page

import (
	"encoding/binary"
	"math"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
)

// These are the numbers of fields, from Prometheus's metrics.proto and Google's timestamp.proto.
const (
	familyMetric = 4

	metricLabel, metricGauge, metricCounter, metricHistogram = 1, 2, 3, 7
	labelName, labelValue                                    = 1, 2
	gaugeValue                                               = 1
	counterValue, counterExemplar, counterCreated            = 1, 2, 3
	timestampSeconds, timestampNanos                         = 1, 2

	histogramCount, histogramSum, histogramBucket                    = 1, 2, 3
	histogramSchema, histogramZeroThreshold, histogramZeroCount      = 5, 6, 7
	histogramNegativeSpan, histogramNegativeDelta                    = 9, 10
	histogramPositiveSpan, histogramPositiveDelta                    = 12, 13
	histogramCreated, histogramExemplar                              = 15, 16
	bucketCount, bucketBound, bucketExemplar, spanOffset, spanLength = 1, 2, 3, 1, 2
)

// A protoEncoder writes delimited protobuf. A family's length comes before it, so the encoder
// holds one family until its End, in buffers of a fixed size.
type protoEncoder struct {
	output
	format Format
	labels []Label
	names  checkedNames
	held   []*[]byte // the full buffers of the family
	spans  []encode.Span
	deltas []int64
}

func (e *protoEncoder) Finish() error { return nil }

func (e *protoEncoder) Begin(heading *dto.MetricFamily, labels []Label) {
	e.labels = labels
	e.fieldsOf(heading)
}

func (e *protoEncoder) End() error {
	length := len(e.buffer)
	for _, full := range e.held {
		length += len(*full)
	}
	e.write(protowire.AppendVarint(nil, uint64(length)))
	for _, full := range e.held {
		e.write(*full)
	}
	e.write(e.buffer)
	e.discard()
	return e.err
}

// discard drops what is held of the family.
func (e *protoEncoder) discard() {
	for _, full := range e.held {
		buffers.Put(full)
	}
	e.held = e.held[:0]
	e.buffer = e.buffer[:0]
}

// beginMetric writes a metric up to its value, and returns the argument for end.
func (e *protoEncoder) beginMetric(values []string) (start int) {
	if len(e.buffer) >= 2*flushAt-typicalMetric {
		*e.pooled = e.buffer
		e.held = append(e.held, e.pooled)
		e.pooled = buffers.Get().(*[]byte)
		e.buffer = (*e.pooled)[:0]
	}
	start = e.begin(familyMetric)
	for i := range e.labels {
		label := &e.labels[i]
		pair := e.begin(metricLabel)
		e.text(labelName, label.Name)
		e.text(labelValue, label.valueIn(values))
		e.end(pair)
	}
	return start
}

// A buffer with less room than this counts as full. A larger metric makes its buffer grow.
const typicalMetric = 4 << 10

func (e *protoEncoder) Gauge(values []string, value float64) {
	metric := e.beginMetric(values)
	gauge := e.begin(metricGauge)
	e.float(gaugeValue, value)
	e.end(gauge)
	e.end(metric)
}

func (e *protoEncoder) Counter(values []string, value float64, exemplar *dto.Exemplar, created int64) {
	metric := e.beginMetric(values)
	counter := e.begin(metricCounter)
	e.float(counterValue, value)
	e.exemplar(counterExemplar, exemplar)
	e.timestamp(counterCreated, created/1e9, created%1e9)
	e.end(counter)
	e.end(metric)
}

func (e *protoEncoder) Histogram(values []string, h *encode.Histogram, created int64) {
	metric := e.beginMetric(values)
	histogram := e.begin(metricHistogram)
	e.unsigned(histogramCount, h.Count)
	e.float(histogramSum, h.Sum)
	var count uint64
	for i, bound := range h.Bounds {
		count += h.Buckets[i]
		e.bucket(count, bound, h.Exemplar(i))
	}
	if exemplar := h.Exemplar(len(h.Bounds)); exemplar != nil {
		e.bucket(h.Count, math.Inf(1), exemplar)
	}
	if h.IsNative {
		e.native(h)
	}
	e.timestamp(histogramCreated, created/1e9, created%1e9)
	for _, exemplar := range h.NativeExemplars {
		e.exemplar(histogramExemplar, exemplar)
	}
	e.end(histogram)
	e.end(metric)
}

func (e *protoEncoder) bucket(count uint64, bound float64, exemplar *dto.Exemplar) {
	bucket := e.begin(histogramBucket)
	e.unsigned(bucketCount, count)
	e.float(bucketBound, bound)
	e.exemplar(bucketExemplar, exemplar)
	e.end(bucket)
}

func (e *protoEncoder) native(h *encode.Histogram) {
	e.signed(histogramSchema, int64(h.Native.Scale))
	e.float(histogramZeroThreshold, h.ZeroThreshold)
	e.unsigned(histogramZeroCount, h.Native.Zero)
	e.nativeBuckets(histogramNegativeSpan, histogramNegativeDelta, h.Native.Negative)
	e.nativeBuckets(histogramPositiveSpan, histogramPositiveDelta, h.Native.Positive)
	if h.NeedsEmptySpan() {
		e.span(histogramPositiveSpan, encode.Span{})
	}
}

func (e *protoEncoder) nativeBuckets(spanField, deltaField protowire.Number, list []buckets.Bucket) {
	e.spans, e.deltas = encode.AppendSpans(e.spans[:0], e.deltas[:0], list)
	for _, span := range e.spans {
		e.span(spanField, span)
	}
	e.deltaList(deltaField, e.deltas)
}

func (e *protoEncoder) deltaList(field protowire.Number, deltas []int64) {
	for _, delta := range deltas {
		e.signed(field, delta)
	}
}

func (e *protoEncoder) span(field protowire.Number, s encode.Span) {
	span := e.begin(field)
	e.signed(spanOffset, int64(s.Offset))
	e.unsigned(spanLength, uint64(s.Length))
	e.end(span)
}

func (e *protoEncoder) exemplar(field protowire.Number, message *dto.Exemplar) {
	if message != nil {
		exemplar := e.begin(field)
		e.fieldsOf(message)
		e.end(exemplar)
	}
}

func (e *protoEncoder) timestamp(field protowire.Number, seconds, nanoseconds int64) {
	timestamp := e.begin(field)
	e.unsigned(timestampSeconds, uint64(seconds))
	e.unsigned(timestampNanos, uint64(nanoseconds))
	e.end(timestamp)
}

// begin starts a nested message, and returns where its content starts. It leaves one byte for
// the length, which is usually enough.
func (e *protoEncoder) begin(field protowire.Number) (start int) {
	e.tag(field, protowire.BytesType)
	e.buffer = append(e.buffer, 0)
	return len(e.buffer)
}

// end writes a nested message's length before it.
func (e *protoEncoder) end(start int) {
	length := len(e.buffer) - start
	if length < 0x80 {
		e.buffer[start-1] = byte(length)
		return
	}
	var varint [binary.MaxVarintLen64]byte
	e.buffer = slices.Replace(e.buffer, start-1, start, binary.AppendUvarint(varint[:0], uint64(length))...)
}

// tag uses encoding/binary, as the methods below do, because that inlines and protowire does not.
func (e *protoEncoder) tag(field protowire.Number, kind protowire.Type) {
	e.buffer = binary.AppendUvarint(e.buffer, protowire.EncodeTag(field, kind))
}

func (e *protoEncoder) unsigned(field protowire.Number, n uint64) {
	e.tag(field, protowire.VarintType)
	e.buffer = binary.AppendUvarint(e.buffer, n)
}

func (e *protoEncoder) signed(field protowire.Number, n int64) {
	e.unsigned(field, protowire.EncodeZigZag(n))
}

func (e *protoEncoder) float(field protowire.Number, x float64) {
	e.tag(field, protowire.Fixed64Type)
	e.buffer = binary.LittleEndian.AppendUint64(e.buffer, math.Float64bits(x))
}

func (e *protoEncoder) text(field protowire.Number, text string) {
	e.tag(field, protowire.BytesType)
	e.buffer = binary.AppendUvarint(e.buffer, uint64(len(text)))
	e.buffer = append(e.buffer, text...)
}
