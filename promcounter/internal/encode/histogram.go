package encode

import (
	"math"

	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/proto"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
)

// A Histogram is one reading of a histogram, with buckets of either kind or both.
type Histogram struct {
	Count uint64
	Sum   float64

	Bounds    []float64
	Buckets   []uint64        // not cumulative; at least as many as Bounds
	Exemplars []*dto.Exemplar // for each bound and then +Inf, each of which may be nil; or none

	IsNative        bool
	Native          buckets.Sketch // only its scale, buckets and zeros are used
	ZeroThreshold   float64
	NativeExemplars []*dto.Exemplar
}

// Exemplar returns that of a classic bucket, or nil.
func (h *Histogram) Exemplar(bucket int) *dto.Exemplar {
	if len(h.Exemplars) == 0 {
		return nil
	}
	return h.Exemplars[bucket]
}

// NeedsEmptySpan reports whether h is native, and nothing else would tell Prometheus so.
func (h *Histogram) NeedsEmptySpan() bool {
	return h.IsNative && h.ZeroThreshold == 0 && h.Native.Zero == 0 && h.Native.InUse() == 0
}

// A Span is a run of neighbouring native buckets.
type Span struct {
	Offset int32 // from the end of the last span
	Length uint32
}

// AppendSpans appends a list of buckets in Prometheus's form: spans, and each bucket's count less
// that of the one before. As in the client, a gap of up to two buckets is filled with zeros.
func AppendSpans(spans []Span, deltas []int64, list []buckets.Bucket) ([]Span, []int64) {
	const longestFilledGap = 2
	var next int // the index after the last bucket
	var last int64
	add := func(count int64) {
		spans[len(spans)-1].Length++
		deltas = append(deltas, count-last)
		last = count
	}
	for i, bucket := range list {
		gap := bucket.Index - next
		if i == 0 || gap > longestFilledGap {
			spans = append(spans, Span{Offset: int32(gap)})
			gap = 0
		}
		for range gap {
			add(0)
		}
		add(int64(bucket.Count))
		next = bucket.Index + 1
	}
	return spans, deltas
}

// Message returns h in the client's data model, with no created timestamp. It shares only
// the exemplars with h.
func (h *Histogram) Message() *dto.Histogram {
	own := &struct { // one allocation for the message and its scalars
		dto.Histogram
		count, zeros       uint64
		sum, zeroThreshold float64
		schema             int32
	}{count: h.Count, sum: h.Sum, zeros: h.Native.Zero, zeroThreshold: h.ZeroThreshold, schema: int32(h.Native.Scale)}
	m := &own.Histogram
	m.SampleCount = &own.count
	m.SampleSum = &own.sum
	m.Bucket = h.classicMessages()
	if exemplar := h.Exemplar(len(h.Bounds)); exemplar != nil { // only then is +Inf listed
		m.Bucket = append(m.Bucket, &dto.Bucket{CumulativeCount: &own.count, UpperBound: proto.Float64(math.Inf(1)), Exemplar: exemplar})
	}
	if !h.IsNative {
		return m
	}
	m.Schema = &own.schema
	m.ZeroThreshold = &own.zeroThreshold
	m.ZeroCount = &own.zeros
	m.PositiveSpan, m.PositiveDelta = spanMessages(h.Native.Positive)
	m.NegativeSpan, m.NegativeDelta = spanMessages(h.Native.Negative)
	if h.NeedsEmptySpan() {
		m.PositiveSpan = []*dto.BucketSpan{{Offset: proto.Int32(0), Length: proto.Uint32(0)}}
	}
	m.Exemplars = append(m.Exemplars, h.NativeExemplars...)
	return m
}

func (h *Histogram) classicMessages() []*dto.Bucket {
	list := make([]*dto.Bucket, len(h.Bounds))
	own := make([]struct {
		dto.Bucket
		cumulative uint64
		bound      float64 // a copy, since a gatherer may change it
	}, len(h.Bounds))
	var count uint64
	for i := range own {
		count += h.Buckets[i]
		own[i].cumulative = count
		own[i].CumulativeCount = &own[i].cumulative
		own[i].bound = h.Bounds[i]
		own[i].UpperBound = &own[i].bound
		own[i].Exemplar = h.Exemplar(i)
		list[i] = &own[i].Bucket
	}
	return list
}

func spanMessages(list []buckets.Bucket) ([]*dto.BucketSpan, []int64) {
	if len(list) == 0 {
		return nil, nil
	}
	var spansOnStack [32]Span
	var deltasOnStack [256]int64
	spans, deltas := AppendSpans(spansOnStack[:0], deltasOnStack[:0], list)
	messages := make([]*dto.BucketSpan, len(spans))
	own := make([]struct {
		dto.BucketSpan
		span Span
	}, len(spans))
	for i, span := range spans {
		own[i].span = span
		own[i].Offset = &own[i].span.Offset
		own[i].Length = &own[i].span.Length
		messages[i] = &own[i].BucketSpan
	}
	return messages, append([]int64(nil), deltas...)
}
