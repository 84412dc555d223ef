// Package promfast is a faster Prometheus client: its page, its counters, gauges and histograms, and
// its HTTP middleware. The same calls give the same page, and the same mistakes the same panics and
// errors. Each of three steps gains by itself:
//
//  1. Serve the page with [Handler] or [HandlerFor], in place of promhttp's. Any registry will do.
//  2. Make the metrics and the middleware with this package. They mix freely with the client's.
//  3. If the program owns its registry, make it a [Registry].
//
// Like the client's own constructors, [NewCounter] and the others here do not register their
// metric. In place of the client's package promauto, import
// [github.com/atomiccounter/atomiccounter/promcounter/promfast/promauto].
//
// The few differences from the client are listed at
// https://github.com/atomiccounter/atomiccounter/blob/main/docs/migrating.md.
package promfast

import "github.com/prometheus/client_golang/prometheus"

// A Factory makes metrics and registers them, as promauto's does. Get one from [With].
// The zero Factory registers nothing.
type Factory struct{ registerer prometheus.Registerer }

// With returns a Factory whose methods register with r, and panic if they cannot. If
// r is nil they register nothing.
func With(r prometheus.Registerer) Factory { return Factory{r} }

// NewCounter is [NewCounter], and registers the result.
func (f Factory) NewCounter(opts prometheus.CounterOpts) prometheus.Counter {
	return register(f, NewCounter(opts))
}

// NewCounterVec is [NewCounterVec], and registers the result.
func (f Factory) NewCounterVec(opts prometheus.CounterOpts, labelNames []string) *CounterVec {
	return register(f, NewCounterVec(opts, labelNames))
}

// NewHistogram is [NewHistogram], and registers the result.
func (f Factory) NewHistogram(opts prometheus.HistogramOpts) prometheus.Histogram {
	return register(f, NewHistogram(opts))
}

// NewHistogramVec is [NewHistogramVec], and registers the result.
func (f Factory) NewHistogramVec(opts prometheus.HistogramOpts, labelNames []string) *HistogramVec {
	return register(f, NewHistogramVec(opts, labelNames))
}

// NewGauge is [NewGauge], and registers the result.
func (f Factory) NewGauge(opts prometheus.GaugeOpts) prometheus.Gauge {
	return register(f, NewGauge(opts))
}

// NewGaugeVec is [NewGaugeVec], and registers the result.
func (f Factory) NewGaugeVec(opts prometheus.GaugeOpts, labelNames []string) *GaugeVec {
	return register(f, NewGaugeVec(opts, labelNames))
}

// NewSummary is prometheus.NewSummary, and registers the result.
func (f Factory) NewSummary(opts prometheus.SummaryOpts) prometheus.Summary {
	return register(f, prometheus.NewSummary(opts))
}

// NewSummaryVec is prometheus.NewSummaryVec, and registers the result.
func (f Factory) NewSummaryVec(opts prometheus.SummaryOpts, labelNames []string) *prometheus.SummaryVec {
	return register(f, prometheus.NewSummaryVec(opts, labelNames))
}

// NewCounterFunc is prometheus.NewCounterFunc, and registers the result.
func (f Factory) NewCounterFunc(opts prometheus.CounterOpts, function func() float64) prometheus.CounterFunc {
	return register(f, prometheus.NewCounterFunc(opts, function))
}

// NewGaugeFunc is prometheus.NewGaugeFunc, and registers the result.
func (f Factory) NewGaugeFunc(opts prometheus.GaugeOpts, function func() float64) prometheus.GaugeFunc {
	return register(f, prometheus.NewGaugeFunc(opts, function))
}

// NewUntypedFunc is prometheus.NewUntypedFunc, and registers the result.
func (f Factory) NewUntypedFunc(opts prometheus.UntypedOpts, function func() float64) prometheus.UntypedFunc {
	return register(f, prometheus.NewUntypedFunc(opts, function))
}

func register[C prometheus.Collector](f Factory, collector C) C {
	if f.registerer != nil {
		f.registerer.MustRegister(collector)
	}
	return collector
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
