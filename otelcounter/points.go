package otelcounter

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/striped"
)

// points are one family's data points, which are all of one kind.
type points struct {
	classic     []metricdata.HistogramDataPoint[float64]
	exponential []metricdata.ExponentialHistogramDataPoint[float64]
}

// aggregation returns nil if there are no points.
func (p points) aggregation(t metricdata.Temporality) metricdata.Aggregation {
	switch {
	case len(p.classic) > 0:
		return metricdata.Histogram[float64]{Temporality: t, DataPoints: p.classic}
	case len(p.exponential) > 0:
		return metricdata.ExponentialHistogram[float64]{Temporality: t, DataPoints: p.exponential}
	}
	return nil
}

// A stamp is what every data point has beside its value.
type stamp struct {
	attributes attribute.Set
	start, now time.Time
}

// stamped returns a function that collects s, and calls appendPoint for each series.
func stamped[K comparable, V any](s *stream[K, V], deltas bool, appendPoint func(*points, V, stamp)) func(*points) {
	l := s.newLedger()
	l.Deltas = deltas
	previous := time.Now()
	return func(to *points) {
		now := time.Now()
		s.collect(l, func(a *export.Account[V, labels]) {
			if deltas || a.Labels.start.IsZero() {
				a.Labels.start = previous
			}
			appendPoint(to, a.Total, stamp{a.Labels.set, a.Labels.start, now})
		})
		previous = now
	}
}

func addHistograms[K comparable](p *Producer, metric any, s *stream[K, striped.Snapshot]) error {
	return p.add(metric, s.opts, false, stamped(s, p.Deltas, func(to *points, h striped.Snapshot, at stamp) {
		if p.Deltas && h.Count == 0 {
			return
		}
		to.classic = append(to.classic, metricdata.HistogramDataPoint[float64]{
			Attributes: at.attributes, StartTime: at.start, Time: at.now,
			Bounds: slices.Clone(h.Bounds), BucketCounts: slices.Clone(h.Buckets), Count: h.Count, Sum: h.Sum,
		})
	}))
}

func addSketches[K comparable](p *Producer, metric any, s *stream[K, striped.SketchSnapshot]) error {
	maxBuckets := cmp.Or(s.opts.MaxBuckets, export.DefaultMaxBuckets)
	return p.add(metric, s.opts, true, stamped(s, p.Deltas, func(to *points, h striped.SketchSnapshot, at stamp) {
		if p.Deltas && h.Count == 0 {
			return
		}
		const coarsestScale = -10
		for max(span(h.Positive), span(h.Negative)) > maxBuckets && h.Scale > coarsestScale {
			h = h.Coarsen(h.Scale - 1)
		}
		point := metricdata.ExponentialHistogramDataPoint[float64]{
			Attributes: at.attributes, StartTime: at.start, Time: at.now,
			Count: h.Count, Sum: h.Sum, Scale: int32(h.Scale), ZeroCount: h.Zero,
			PositiveBucket: dense(h.Positive), NegativeBucket: dense(h.Negative),
		}
		if !p.Deltas && h.Count > 0 {
			point.Min = metricdata.NewExtrema(h.Min)
			point.Max = metricdata.NewExtrema(h.Max)
		}
		to.exponential = append(to.exponential, point)
	}))
}

// span returns how many buckets there are from the first to the last, used or not.
func span(buckets []striped.SketchBucket) int {
	if len(buckets) == 0 {
		return 0
	}
	return buckets[len(buckets)-1].Index - buckets[0].Index + 1
}

func dense(buckets []striped.SketchBucket) metricdata.ExponentialBucket {
	if len(buckets) == 0 {
		return metricdata.ExponentialBucket{}
	}
	first := buckets[0].Index
	counts := make([]uint64, span(buckets))
	for _, bucket := range buckets {
		counts[bucket.Index-first] = bucket.Count
	}
	return metricdata.ExponentialBucket{Offset: int32(first - 1), Counts: counts} // its indexes are one lower
}
