package promcounter

import (
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
)

// An output is one family that a metric with readings of type V gives.
type output[V any] struct {
	suffix string
	write  func(value V, out *dto.Metric)
}

func numberOutput[N export.Number](f family) output[N] {
	return output[N]{write: func(n N, out *dto.Metric) {
		value := float64(n)
		if f.kind == prometheus.CounterValue {
			out.Counter = &dto.Counter{Value: &value}
		} else {
			out.Gauge = &dto.Gauge{Value: &value}
		}
	}}
}

func quotaOutputs(f family) []output[export.QuotaState] {
	write := numberOutput[int64](f).write
	return []output[export.QuotaState]{
		{"_used", func(s export.QuotaState, out *dto.Metric) { write(s.Used, out) }},
		{"_limit", func(s export.QuotaState, out *dto.Metric) { write(s.Limit, out) }},
	}
}

// A vector turns label values and a reading into one family's metrics.
type vector[V any] struct {
	output[V]
	desc   *prometheus.Desc
	layout encode.Layout
}

type vectors[V any] []*vector[V]

// newVectors returns an error for a bad name or label. Each name ends in its output's
// suffix, and then the given one.
func newVectors[V any](f family, suffix string, labels []string, outputs []output[V]) (all vectors[V], err error) {
	for _, o := range outputs {
		desc := f.with(o.suffix + suffix).desc(labels)
		_, err := prometheus.NewConstMetric(desc, f.kind, 0, make([]string, len(labels))...)
		if err != nil {
			return nil, err
		}
		all = append(all, &vector[V]{o, desc, encode.NewLayout(desc, labels)})
	}
	return all, nil
}

// A row is one series.
type row[V any] struct {
	labelValues []string
	value       V
}

func (all vectors[V]) send(ch chan<- prometheus.Metric, rows ...row[V]) {
	for _, v := range all {
		samples := make([]sample[V], len(rows))
		for i := range rows {
			samples[i] = sample[V]{v, &rows[i]}
			ch <- &samples[i]
		}
	}
}

type sample[V any] struct {
	vector *vector[V]
	row    *row[V]
}

func (s *sample[V]) Desc() *prometheus.Desc { return s.vector.desc }

func (s *sample[V]) Write(out *dto.Metric) error {
	out.Label = s.vector.layout.Pairs(s.row.labelValues)
	s.vector.write(s.row.value, out)
	return nil
}
