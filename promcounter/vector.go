package promcounter

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/export"
)

// A writer puts a value in the client's data model.
type writer[V any] func(value V, out *dto.Metric)

func numberWriter[N export.Number](f family) writer[N] {
	if f.kind == prometheus.CounterValue {
		return func(n N, out *dto.Metric) { out.Counter = &dto.Counter{Value: pointerTo(float64(n))} }
	}
	return func(n N, out *dto.Metric) { out.Gauge = &dto.Gauge{Value: pointerTo(float64(n))} }
}

func pointerTo[T any](value T) *T { return &value }

// A vector turns label values and a value into one family's metrics.
type vector[V any] struct {
	desc  *prometheus.Desc
	write writer[V]

	// The registry wants labels sorted by name, the constant ones among them.
	layout    []*dto.LabelPair
	positions []int // of each variable label in layout
}

// newVector returns an error for a bad name or label.
func newVector[V any](f family, labels []string, write writer[V]) (*vector[V], error) {
	v := &vector[V]{desc: f.desc(labels), write: write}
	blanks := make([]string, len(labels))
	_, err := prometheus.NewConstMetric(v.desc, f.kind, 0, blanks...)
	if err != nil {
		return nil, err
	}
	v.layout = prometheus.MakeLabelPairs(v.desc, blanks)
	for _, label := range labels {
		isLabel := func(pair *dto.LabelPair) bool { return pair.GetName() == label }
		v.positions = append(v.positions, slices.IndexFunc(v.layout, isLabel))
	}
	return v, nil
}

// A row is one series.
type row[V any] struct {
	labelValues []string
	value       V
}

// send makes the metrics from three allocations in all, where the client's
// constructor would take several for each.
func (v *vector[V]) send(ch chan<- prometheus.Metric, rows ...row[V]) {
	samples := make([]sample[V], len(rows))
	pairs := make([]dto.LabelPair, len(rows)*len(v.positions))
	pointers := slices.Repeat(v.layout, len(rows))
	for i, r := range rows {
		own := slices.Clip(pointers[i*len(v.layout) : (i+1)*len(v.layout)])
		for j, at := range v.positions {
			pair := &pairs[i*len(v.positions)+j]
			pair.Name = v.layout[at].Name
			pair.Value = &r.labelValues[j]
			own[at] = pair
		}
		samples[i] = sample[V]{v, own, r.value}
		ch <- &samples[i]
	}
}

type sample[V any] struct {
	vector *vector[V]
	labels []*dto.LabelPair
	value  V
}

func (s *sample[V]) Desc() *prometheus.Desc { return s.vector.desc }

func (s *sample[V]) Write(out *dto.Metric) error {
	out.Label = s.labels
	s.vector.write(s.value, out)
	return nil
}
