package bench

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

var (
	counterOpts = prometheus.CounterOpts{Name: "requests_total", Help: "Requests."}
	classicOpts = prometheus.HistogramOpts{Name: "h"}
	threeLabels = []string{"method", "route", "code"}

	// These are the options that the client's documentation suggests for a move to native buckets.
	bothKinds = prometheus.HistogramOpts{
		Name:                            "both",
		Buckets:                         prometheus.DefBuckets,
		NativeHistogramBucketFactor:     1.1,
		NativeHistogramMaxBucketNumber:  160,
		NativeHistogramMinResetDuration: time.Hour,
	}
)

// A client is promfast, or the Prometheus client with promhttp.
type client struct {
	name       string
	gauge      func(prometheus.GaugeOpts) prometheus.Gauge
	counter    func(prometheus.CounterOpts) prometheus.Counter
	histogram  func(prometheus.HistogramOpts) prometheus.Histogram
	counters   func(prometheus.CounterOpts, []string) counterVector
	histograms func(prometheus.HistogramOpts, []string) histogramVector
	registry   func() registry
	handlerFor func(prometheus.Gatherer, promhttp.HandlerOpts) http.Handler

	counted func(v counterVector, curry prometheus.Labels, next http.Handler, opts ...promhttp.Option) http.Handler
	timed   func(prometheus.ObserverVec, http.Handler, ...promhttp.Option) http.HandlerFunc
	sized   func(prometheus.ObserverVec, http.Handler, ...promhttp.Option) http.Handler

	withLabel    func(string, promhttp.LabelValueFromCtx) promhttp.Option
	withExemplar func(func(context.Context) prometheus.Labels) promhttp.Option
}

// A call through one of these makes its arguments escape, so a loop that builds its arguments
// uses the concrete types.
type (
	counterVector interface {
		prometheus.Collector
		WithLabelValues(...string) prometheus.Counter
		DeleteLabelValues(...string) bool
	}
	histogramVector interface {
		prometheus.ObserverVec
		DeleteLabelValues(...string) bool
	}
	registry interface {
		prometheus.Registerer
		prometheus.Gatherer
	}
)

var ours = client{
	name:      "ours",
	gauge:     promfast.NewGauge,
	counter:   promfast.NewCounter,
	histogram: promfast.NewHistogram,
	counters: func(opts prometheus.CounterOpts, labels []string) counterVector {
		return promfast.NewCounterVec(opts, labels)
	},
	histograms: func(opts prometheus.HistogramOpts, labels []string) histogramVector {
		return promfast.NewHistogramVec(opts, labels)
	},
	registry:   func() registry { return promfast.NewRegistry() },
	handlerFor: promfast.HandlerFor,
	counted: func(v counterVector, curry prometheus.Labels, next http.Handler, opts ...promhttp.Option) http.Handler {
		return promfast.InstrumentHandlerCounter(v.(*promfast.CounterVec).MustCurryWith(curry), next, opts...)
	},
	timed: promfast.InstrumentHandlerDuration,
	sized: promfast.InstrumentHandlerResponseSize,

	withLabel:    promfast.WithLabelFromCtx,
	withExemplar: promfast.WithExemplarFromContext,
}

var theirs = client{
	name:      "prometheus",
	gauge:     prometheus.NewGauge,
	counter:   prometheus.NewCounter,
	histogram: prometheus.NewHistogram,
	counters: func(opts prometheus.CounterOpts, labels []string) counterVector {
		return prometheus.NewCounterVec(opts, labels)
	},
	histograms: func(opts prometheus.HistogramOpts, labels []string) histogramVector {
		return prometheus.NewHistogramVec(opts, labels)
	},
	registry:   func() registry { return prometheus.NewRegistry() },
	handlerFor: promhttp.HandlerFor,
	counted: func(v counterVector, curry prometheus.Labels, next http.Handler, opts ...promhttp.Option) http.Handler {
		return promhttp.InstrumentHandlerCounter(v.(*prometheus.CounterVec).MustCurryWith(curry), next, opts...)
	},
	timed: promhttp.InstrumentHandlerDuration,
	sized: promhttp.InstrumentHandlerResponseSize,

	withLabel:    promhttp.WithLabelFromCtx,
	withExemplar: promhttp.WithExemplarFromContext,
}

var clients = []client{ours, theirs}
