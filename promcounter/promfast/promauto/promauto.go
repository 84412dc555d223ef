// Package promauto is the Prometheus client's package of that name, over promfast's metrics. To
// move to it, change the import.
//
// Each function here makes a metric and registers it in prometheus.DefaultRegisterer, and panics
// if it cannot. The constructors in package promfast register nothing.
package promauto

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

// A Factory makes metrics and registers them. Get one from [With].
type Factory = promfast.Factory

// With returns a Factory that registers in r. If r is nil, it registers nothing.
func With(r prometheus.Registerer) Factory { return promfast.With(r) }

// byDefault reads the variable at each call, since a program may replace it.
func byDefault() Factory { return With(prometheus.DefaultRegisterer) }

// NewCounter is [promfast.NewCounter], and registers the result.
func NewCounter(opts prometheus.CounterOpts) prometheus.Counter {
	return byDefault().NewCounter(opts)
}

// NewCounterVec is [promfast.NewCounterVec], and registers the result.
func NewCounterVec(opts prometheus.CounterOpts, labelNames []string) *promfast.CounterVec {
	return byDefault().NewCounterVec(opts, labelNames)
}

// NewCounterFunc is prometheus.NewCounterFunc, and registers the result.
func NewCounterFunc(opts prometheus.CounterOpts, function func() float64) prometheus.CounterFunc {
	return byDefault().NewCounterFunc(opts, function)
}

// NewGauge is [promfast.NewGauge], and registers the result.
func NewGauge(opts prometheus.GaugeOpts) prometheus.Gauge {
	return byDefault().NewGauge(opts)
}

// NewGaugeVec is [promfast.NewGaugeVec], and registers the result.
func NewGaugeVec(opts prometheus.GaugeOpts, labelNames []string) *promfast.GaugeVec {
	return byDefault().NewGaugeVec(opts, labelNames)
}

// NewGaugeFunc is prometheus.NewGaugeFunc, and registers the result.
func NewGaugeFunc(opts prometheus.GaugeOpts, function func() float64) prometheus.GaugeFunc {
	return byDefault().NewGaugeFunc(opts, function)
}

// NewHistogram is [promfast.NewHistogram], and registers the result.
func NewHistogram(opts prometheus.HistogramOpts) prometheus.Histogram {
	return byDefault().NewHistogram(opts)
}

// NewHistogramVec is [promfast.NewHistogramVec], and registers the result.
func NewHistogramVec(opts prometheus.HistogramOpts, labelNames []string) *promfast.HistogramVec {
	return byDefault().NewHistogramVec(opts, labelNames)
}

// NewSummary is prometheus.NewSummary, and registers the result.
func NewSummary(opts prometheus.SummaryOpts) prometheus.Summary {
	return byDefault().NewSummary(opts)
}

// NewSummaryVec is prometheus.NewSummaryVec, and registers the result.
func NewSummaryVec(opts prometheus.SummaryOpts, labelNames []string) *prometheus.SummaryVec {
	return byDefault().NewSummaryVec(opts, labelNames)
}

// NewUntypedFunc is prometheus.NewUntypedFunc, and registers the result.
func NewUntypedFunc(opts prometheus.UntypedOpts, function func() float64) prometheus.UntypedFunc {
	return byDefault().NewUntypedFunc(opts, function)
}
