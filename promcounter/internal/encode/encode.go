// Package encode puts snapshots and labels in the client's data model, for both of
// the module's packages.
package encode

import (
	"cmp"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
)

// CoarsestSchema is the coarsest scale that Prometheus takes.
const CoarsestSchema = -4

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
	for int64(s.InUse()) > maxBuckets && s.Scale > CoarsestSchema {
		s = s.Coarsen(s.Scale - 1)
	}
	return s
}

// A Layout makes one family's label pairs. They share their names and their constant
// pairs, where the client's would each have copies.
type Layout struct {
	pairs     []*dto.LabelPair // sorted by name, as the registry wants them
	positions []int            // of each variable label in pairs
	byName    []int            // the variable labels, in the order of their names
}

// NewLayout returns the layout for desc, which must have these labels.
func NewLayout(desc *prometheus.Desc, labels []string) Layout {
	l := Layout{pairs: prometheus.MakeLabelPairs(desc, make([]string, len(labels)))}
	for _, label := range labels {
		isLabel := func(pair *dto.LabelPair) bool { return pair.GetName() == label }
		l.positions = append(l.positions, slices.IndexFunc(l.pairs, isLabel))
	}
	for i := range labels {
		l.byName = append(l.byName, i)
	}
	slices.SortFunc(l.byName, func(a, b int) int { return cmp.Compare(l.positions[a], l.positions[b]) })
	return l
}

// ByName returns the indexes of the variable labels, in the order of their names.
func (l *Layout) ByName() []int { return l.byName }

// All yields each label in the order of the names. For a variable one it gives its index, and a
// pair with no value. For a constant one the index is -1.
func (l *Layout) All(yield func(index int, pair *dto.LabelPair) bool) {
	for at, pair := range l.pairs {
		if !yield(slices.Index(l.positions, at), pair) {
			return
		}
	}
}

// Pairs returns the pairs for a series. They point into values.
func (l *Layout) Pairs(values []string) []*dto.LabelPair {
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
