package promfast

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// A CounterVec is a prometheus.CounterVec whose lookups take no lock. Make one with [NewCounterVec].
type CounterVec struct {
	counterVector
}

// go doc would show an embedded generic type, though it is unexported.
type counterVector struct{ vector[prometheus.Counter] }

// NewCounterVec is prometheus.NewCounterVec. Unlike promauto's, it does not register the vector.
func NewCounterVec(opts prometheus.CounterOpts, labelNames []string) *CounterVec {
	like := prometheus.NewCounterVec(opts, labelNames)
	v := new(CounterVec)
	v.init(like, headingOf(opts, dto.MetricType_COUNTER), labelNames, newCounter)
	return v
}

// GetMetricWithLabelValues returns the counter with the given label values, which it
// makes if need be. It returns an error for the wrong number, or invalid UTF-8.
func (v *CounterVec) GetMetricWithLabelValues(lvs ...string) (prometheus.Counter, error) {
	return v.byValues(lvs)
}

// GetMetricWith is GetMetricWithLabelValues for values by name.
func (v *CounterVec) GetMetricWith(labels prometheus.Labels) (prometheus.Counter, error) {
	return v.byLabels(labels)
}

// WithLabelValues is GetMetricWithLabelValues, but panics with the error.
func (v *CounterVec) WithLabelValues(lvs ...string) prometheus.Counter { return v.mustFind(lvs) }

// With is GetMetricWith, but panics with the error.
func (v *CounterVec) With(labels prometheus.Labels) prometheus.Counter {
	return must(v.byLabels(labels))
}

// CurryWith returns a vector of the same series in which the given labels are filled in.
func (v *CounterVec) CurryWith(labels prometheus.Labels) (*CounterVec, error) {
	curried := new(CounterVec)
	err := v.curryInto(&curried.vector, labels)
	if err != nil {
		return nil, err
	}
	return curried, nil
}

// MustCurryWith is CurryWith, but panics with the error.
func (v *CounterVec) MustCurryWith(labels prometheus.Labels) *CounterVec {
	return must(v.CurryWith(labels))
}

// ExpireAfter makes each collection remove the series that have had no write for the given time,
// which must be positive. That time runs from the first collection that sees the last write. The
// setting is shared with the vector's curried forms, and a later call replaces it.
//
// A counter that the program has kept still works. Its next write starts the series again from
// zero, or joins the one that a lookup has started meanwhile.
func (v *CounterVec) ExpireAfter(idle time.Duration) { v.family.expireAfter(idle) }
