// Package encode puts snapshots and labels in the client's data model, for both of
// the module's packages.
package encode

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
)

// Classic returns s as a classic histogram.
func Classic(s buckets.Classic) *dto.Histogram {
	own := make([]dto.Bucket, len(s.Bounds))
	cumulative := make([]uint64, len(s.Bounds))
	h := &dto.Histogram{SampleCount: &s.Count, SampleSum: &s.Sum, Bucket: make([]*dto.Bucket, len(own))}
	var count uint64
	for i := range own {
		count += s.Buckets[i]
		cumulative[i] = count
		own[i].UpperBound = &s.Bounds[i]
		own[i].CumulativeCount = &cumulative[i]
		h.Bucket[i] = &own[i]
	}
	return h
}

const coarsestSchema = -4 // that Prometheus takes

// DescOf returns the description of one of the client's vectors.
func DescOf(vector prometheus.Collector) *prometheus.Desc {
	descs := make(chan *prometheus.Desc, 1)
	vector.Describe(descs)
	return <-descs
}

// Written returns the content of one of the client's counters or histograms, whose
// Write cannot fail.
func Written(metric prometheus.Metric) *dto.Metric {
	out := new(dto.Metric)
	_ = metric.Write(out)
	return out
}

// SchemaFor returns the schema that the client picks for a bucket factor above 1.
func SchemaFor(factor float64) int {
	h := prometheus.NewHistogram(prometheus.HistogramOpts{NativeHistogramBucketFactor: factor})
	return int(Written(h).Histogram.GetSchema())
}

// Fit lowers s's resolution until at most maxBuckets are in use, or as far as
// Prometheus allows.
func Fit(s buckets.Sketch, maxBuckets int64) buckets.Sketch {
	for int64(s.InUse()) > maxBuckets && s.Scale > coarsestSchema {
		s = s.Coarsen(s.Scale - 1)
	}
	return s
}

var unlabelled = prometheus.NewDesc("histogram", "", nil, nil)

// Native returns s as a native histogram, with no created timestamp. s.Count must be
// the sum of its buckets, or if s.Sum is NaN at least that.
func Native(s buckets.Sketch, zeroThreshold float64) (*dto.Histogram, error) {
	metric, err := prometheus.NewConstNativeHistogram(unlabelled, s.Count, s.Sum,
		byIndex(s.Positive), byIndex(s.Negative), s.Zero, int32(s.Scale), zeroThreshold, time.Time{})
	if err != nil {
		return nil, err
	}
	h := Written(metric).Histogram
	h.CreatedTimestamp = nil
	return h, nil
}

func byIndex(list []buckets.Bucket) map[int]int64 {
	counts := make(map[int]int64, len(list))
	for _, bucket := range list {
		counts[bucket.Index] = int64(bucket.Count)
	}
	return counts
}

// A Layout makes one family's label pairs. They share their names and their constant
// pairs, where the client's would each have copies.
type Layout struct {
	pairs     []*dto.LabelPair // sorted by name, as the registry wants them
	positions []int            // of each variable label in pairs
}

// NewLayout returns the layout for desc, which must have these labels.
func NewLayout(desc *prometheus.Desc, labels []string) Layout {
	l := Layout{pairs: prometheus.MakeLabelPairs(desc, make([]string, len(labels)))}
	for _, label := range labels {
		isLabel := func(pair *dto.LabelPair) bool { return pair.GetName() == label }
		l.positions = append(l.positions, slices.IndexFunc(l.pairs, isLabel))
	}
	return l
}

// Pairs returns the pairs for a series. They point into values.
func (l Layout) Pairs(values []string) []*dto.LabelPair {
	if len(l.positions) == 0 {
		return l.pairs
	}
	pairs := slices.Clip(slices.Clone(l.pairs))
	own := make([]dto.LabelPair, len(l.positions))
	for i, at := range l.positions {
		own[i].Name = l.pairs[at].Name
		own[i].Value = &values[i]
		pairs[at] = &own[i]
	}
	return pairs
}
