// Package promfast has faster counters and histograms for users of the Prometheus
// client. Change a constructor's package, and nothing else:
//
//	requests := promfast.NewCounterVec(prometheus.CounterOpts{Name: "requests_total"}, []string{"route"})
//
// The same calls give the same page, and the same mistakes the same panics and errors.
// The module's docs/migrating.md lists the few differences.
//
// Gauges and summaries stay the client's, and mix freely with these in one registry.
// A gauge that is Set gains nothing from a cell for each processor. To count work in
// progress, see striped.InFlight.
package promfast

import "github.com/prometheus/client_golang/prometheus"

// A Factory makes metrics and registers them, as promauto's does. Get one from [With].
// The zero Factory registers nothing.
type Factory struct{ registerer prometheus.Registerer }

// With returns a Factory whose methods register with r, and panic if they cannot. If
// r is nil they register nothing. In place of promauto's functions, give it
// prometheus.DefaultRegisterer.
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
