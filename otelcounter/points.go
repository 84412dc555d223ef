package otelcounter

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/export"
)

// points are one family's data points, which are all of one kind.
type points struct {
	classic     []metricdata.HistogramDataPoint[float64]
	exponential []metricdata.ExponentialHistogramDataPoint[float64]
}

// aggregation returns nil if there are no points.
func (p points) aggregation(deltas bool) metricdata.Aggregation {
	t := metricdata.CumulativeTemporality
	if deltas {
		t = metricdata.DeltaTemporality
	}
	switch {
	case len(p.classic) > 0:
		return metricdata.Histogram[float64]{Temporality: t, DataPoints: p.classic}
	case len(p.exponential) > 0:
		return metricdata.ExponentialHistogram[float64]{Temporality: t, DataPoints: p.exponential}
	}
	return nil
}

// A stamp is what a data point needs beside its value.
type stamp struct {
	attributes attribute.Set
	start, now time.Time
	isDelta    bool
	maxBuckets int
}

// A form is one of OpenTelemetry's two kinds of histogram, for readings of type V.
type form[V any] struct {
	exponential     bool
	describeBuckets func(V) string
	appendPoint     func(*points, V, stamp)
}

var (
	classic = form[export.HistogramTotal]{
		describeBuckets: func(h export.HistogramTotal) string { return fmt.Sprint(h.Content.Bounds) },
		appendPoint:     appendClassic,
	}
	exponential = form[export.SketchTotal]{
		exponential:     true,
		describeBuckets: func(h export.SketchTotal) string { return fmt.Sprint(h.Content.Scale) },
		appendPoint:     appendExponential,
	}
)

func appendClassic(to *points, total export.HistogramTotal, at stamp) {
	h := total.Content
	if at.isDelta && h.Count == 0 {
		return
	}
	to.classic = append(to.classic, metricdata.HistogramDataPoint[float64]{
		Attributes: at.attributes, StartTime: at.start, Time: at.now,
		Bounds: slices.Clone(h.Bounds), BucketCounts: slices.Clone(h.Buckets), Count: h.Count, Sum: h.Sum,
	})
}

func appendExponential(to *points, total export.SketchTotal, at stamp) {
	h := total.Content
	if at.isDelta && h.Count == 0 {
		return
	}
	maxBuckets := cmp.Or(at.maxBuckets, export.DefaultMaxBuckets)
	for max(span(h.Positive), span(h.Negative)) > maxBuckets && h.Scale > buckets.CoarsestScale {
		h = h.Coarsen(h.Scale - 1)
	}
	point := metricdata.ExponentialHistogramDataPoint[float64]{
		Attributes: at.attributes, StartTime: at.start, Time: at.now,
		Count: h.Count, Sum: h.Sum, Scale: int32(h.Scale), ZeroCount: h.Zero,
		PositiveBucket: dense(h.Positive), NegativeBucket: dense(h.Negative),
	}
	if !at.isDelta && h.Count > 0 {
		point.Min = metricdata.NewExtrema(h.Min)
		point.Max = metricdata.NewExtrema(h.Max)
	}
	to.exponential = append(to.exponential, point)
}

// span returns how many buckets there are from the first to the last, used or not.
func span(list []buckets.Bucket) int {
	if len(list) == 0 {
		return 0
	}
	return list[len(list)-1].Index - list[0].Index + 1
}

func dense(list []buckets.Bucket) metricdata.ExponentialBucket {
	if len(list) == 0 {
		return metricdata.ExponentialBucket{}
	}
	first := list[0].Index
	counts := make([]uint64, span(list))
	for _, bucket := range list {
		counts[bucket.Index-first] = bucket.Count
	}
	return metricdata.ExponentialBucket{Offset: int32(first - 1), Counts: counts} // its indexes are one lower
}
