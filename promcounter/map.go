package promcounter

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/series"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Map exports a series for each of m's keys. Invalid UTF-8 in label values is
// replaced, and keys that then have the same values are summed. The map's
// Overflow is a series with _overflow in its name, and without these labels.
//
// Values must return a value for each label, and be safe for concurrent use.
// Registration tries it on the present keys and the zero key. A later key with
// the wrong number of values is left out, and is an error of the scrape.
func Map[K comparable, O Opts](m *striped.Map[K], opts O, labels []string, values func(K) []string) prometheus.Collector {
	f := describe(opts)
	if m == nil {
		return f.invalid(errNil)
	}
	if err := series.Check(m.All(), len(labels), values); err != nil {
		return f.invalid(err)
	}
	v := &vector{family: f, desc: f.desc(slices.Clone(labels)), labels: slices.Clone(labels)}
	byKey := &collector{v.desc, func(ch chan<- prometheus.Metric) {
		all, err := series.Collect(m.All(), m.Len(), len(labels), values)
		if v.send(ch, series.Merge(all)); err != nil {
			ch <- prometheus.NewInvalidMetric(v.desc, f.wrap(err))
		}
	}}
	overflow := f.with("_overflow")
	overflow.Help = "The part of " + f.name() + " that no label value took."
	return pair{byKey, single(m, overflow, always(m.Overflow))}
}

// A vector is a family with variable labels.
type vector struct {
	family
	desc   *prometheus.Desc
	labels []string
}

// send makes the metrics from three allocations in all, where the client's
// constructor would take several for each.
func (v *vector) send(ch chan<- prometheus.Metric, all []series.Series) {
	// The registry wants labels sorted by name, the constant ones among them.
	layout := prometheus.MakeLabelPairs(v.desc, v.labels)
	positions := make([]int, len(v.labels))
	for i, name := range v.labels {
		positions[i] = slices.IndexFunc(layout, func(p *dto.LabelPair) bool { return p.GetName() == name })
	}

	samples := make([]sample, len(all))
	pairs := make([]dto.LabelPair, len(all)*len(positions))
	pointers := slices.Repeat(layout, len(all))
	for i, s := range all {
		own := slices.Clip(pointers[i*len(layout) : (i+1)*len(layout)])
		for j, at := range positions {
			pair := &pairs[i*len(positions)+j]
			pair.Name, pair.Value = layout[at].Name, &s.Values[j]
			own[at] = pair
		}
		samples[i] = sample{v, own, float64(s.Total)}
		ch <- &samples[i]
	}
}

type sample struct {
	vector *vector
	labels []*dto.LabelPair
	value  float64
}

func (s *sample) Desc() *prometheus.Desc { return s.vector.desc }

func (s *sample) Write(out *dto.Metric) error {
	if out.Label = s.labels; s.vector.kind == prometheus.CounterValue {
		out.Counter = &dto.Counter{Value: &s.value}
	} else {
		out.Gauge = &dto.Gauge{Value: &s.value}
	}
	return nil
}
