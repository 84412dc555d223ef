package promfast

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// A HistogramVec is a prometheus.HistogramVec whose lookups take no lock, and a
// prometheus.ObserverVec. Make one with [NewHistogramVec].
type HistogramVec struct {
	histogramVector
}

// go doc would show an embedded generic type, though it is unexported.
type histogramVector struct{ vector[prometheus.Observer] }

// NewHistogramVec is prometheus.NewHistogramVec. Unlike promauto's, it does not register the vector.
func NewHistogramVec(opts prometheus.HistogramOpts, labelNames []string) *HistogramVec {
	opts.Buckets = slices.Clone(opts.Buckets)
	like := prometheus.NewHistogramVec(opts, labelNames)
	v := new(HistogramVec)
	v.init(like, headingOf(opts, dto.MetricType_HISTOGRAM), labelNames, histogramMaker(like, opts, len(labelNames)))
	return v
}

// GetMetricWithLabelValues returns the histogram with the given label values, which it
// makes if need be. It returns an error for the wrong number, or invalid UTF-8.
func (v *HistogramVec) GetMetricWithLabelValues(lvs ...string) (prometheus.Observer, error) {
	return v.byValues(lvs)
}

// GetMetricWith is GetMetricWithLabelValues for values by name.
func (v *HistogramVec) GetMetricWith(labels prometheus.Labels) (prometheus.Observer, error) {
	return v.byLabels(labels)
}

// WithLabelValues is GetMetricWithLabelValues, but panics with the error.
func (v *HistogramVec) WithLabelValues(lvs ...string) prometheus.Observer {
	return v.mustFind(lvs)
}

// With is GetMetricWith, but panics with the error.
func (v *HistogramVec) With(labels prometheus.Labels) prometheus.Observer {
	return must(v.byLabels(labels))
}

// CurryWith returns a *HistogramVec of the same series in which the given labels are
// filled in.
func (v *HistogramVec) CurryWith(labels prometheus.Labels) (prometheus.ObserverVec, error) {
	curried := new(HistogramVec)
	err := v.curryInto(&curried.vector, labels)
	if err != nil {
		return nil, err
	}
	return curried, nil
}

// MustCurryWith is CurryWith, but panics with the error.
func (v *HistogramVec) MustCurryWith(labels prometheus.Labels) prometheus.ObserverVec {
	return must(v.CurryWith(labels))
}

// ExpireAfter makes each collection remove the series that have had no write for the given time,
// which must be positive. That time runs from the first collection that sees the last write. The
// setting is shared with the vector's curried forms, and a later call replaces it.
//
// A histogram that the program has kept still works. Its next write starts the series again from
// zero, or joins the one that a lookup has started meanwhile.
func (v *HistogramVec) ExpireAfter(idle time.Duration) { v.family.expireAfter(idle) }
