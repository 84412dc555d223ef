package promfast

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// A GaugeVec is a prometheus.GaugeVec whose lookups take no lock. Make one with [NewGaugeVec].
type GaugeVec struct {
	gaugeVector
}

// go doc would show an embedded generic type, though it is unexported.
type gaugeVector struct{ vector[prometheus.Gauge] }

// NewGaugeVec is prometheus.NewGaugeVec. Unlike promauto's, it does not register the vector.
func NewGaugeVec(opts prometheus.GaugeOpts, labelNames []string) *GaugeVec {
	like := prometheus.NewGaugeVec(opts, labelNames)
	v := new(GaugeVec)
	v.init(like, headingOf(opts, dto.MetricType_GAUGE), labelNames, newGauge)
	return v
}

// GetMetricWithLabelValues returns the gauge with the given label values, which it
// makes if need be. It returns an error for the wrong number, or invalid UTF-8.
func (v *GaugeVec) GetMetricWithLabelValues(lvs ...string) (prometheus.Gauge, error) {
	return v.byValues(lvs)
}

// GetMetricWith is GetMetricWithLabelValues for values by name.
func (v *GaugeVec) GetMetricWith(labels prometheus.Labels) (prometheus.Gauge, error) {
	return v.byLabels(labels)
}

// WithLabelValues is GetMetricWithLabelValues, but panics with the error.
func (v *GaugeVec) WithLabelValues(lvs ...string) prometheus.Gauge { return v.mustFind(lvs) }

// With is GetMetricWith, but panics with the error.
func (v *GaugeVec) With(labels prometheus.Labels) prometheus.Gauge {
	return must(v.byLabels(labels))
}

// CurryWith returns a vector of the same series in which the given labels are filled in.
func (v *GaugeVec) CurryWith(labels prometheus.Labels) (*GaugeVec, error) {
	curried := new(GaugeVec)
	err := v.curryInto(&curried.vector, labels)
	if err != nil {
		return nil, err
	}
	return curried, nil
}

// MustCurryWith is CurryWith, but panics with the error.
func (v *GaugeVec) MustCurryWith(labels prometheus.Labels) *GaugeVec {
	return must(v.CurryWith(labels))
}

// ExpireAfter makes each collection remove the series that have had no write for the given time,
// which must be positive. That time runs from the first collection that sees the last write. The
// setting is shared with the vector's curried forms, and a later call replaces it.
//
// A gauge that the program has kept still works. Its next write starts the series again from
// zero, or joins the one that a lookup has started meanwhile.
//
// A gauge that is not zero never expires, unless its last write was a Set. It may be counting
// work in flight, and a Dec would take a new series below zero.
func (v *GaugeVec) ExpireAfter(idle time.Duration) { v.family.expireAfter(idle) }
