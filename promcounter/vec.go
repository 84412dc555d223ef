package promcounter

import (
	"cmp"
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Metric is any metric that a [striped.Vec] can export.
type Metric interface {
	atomiccounter.Int64 | striped.Float64 | striped.Approx | striped.InFlight | striped.Max | striped.Min |
		striped.Quota | striped.Histogram | striped.Sketch
}

// VecOpts is the options of a Vec. They must be of a type that this package's function
// for one such metric takes.
type VecOpts interface {
	prometheus.GaugeOpts | prometheus.CounterOpts | prometheus.HistogramOpts
}

// Vec exports each of v's metrics as this package's function for its type does, with
// labels and an overflow series as in [Map]. Keys appear and go with v's. Metrics whose
// keys have the same label values are summed, or merged.
func Vec[K comparable, M Metric, O VecOpts](v *striped.Vec[K, M], opts O, labels []string, values func(K) []string) prometheus.Collector {
	return Field(v, func(metric *M) *M { return metric }, opts, labels, values)
}

// Field is [Vec] for one field of a Vec of structs. If field panics or returns nil for a
// key, that key is left out and the mistake goes to the standard logger. A *Histogram field
// must be set by the Vec's newMetric.
func Field[K comparable, M any, F Metric, O VecOpts](v *striped.Vec[K, M], field func(*M) *F, opts O, labels []string, values func(K) []string) prometheus.Collector {
	f := describe(opts)
	source, err := export.VecSource(v, field, f.kind == prometheus.CounterValue)
	if err != nil {
		return f.invalid(err)
	}
	err = export.CheckValues(v.All(), len(labels), values)
	if err != nil {
		return f.invalid(err)
	}

	histogramOpts, isHistogram := any(opts).(prometheus.HistogramOpts)
	var collector prometheus.Collector
	needsHistogram := false
	switch source := source.(type) {
	case export.Source[K, int64]:
		collector = newKeyed(f, source, labels, values, numberOutput[int64](f))
	case export.Source[K, float64]:
		collector = newKeyed(f, source, labels, values, numberOutput[float64](f))
	case export.Source[K, export.QuotaState]:
		collector = newKeyed(f, source, labels, values, quotaOutputs(f)...)
	case export.Source[K, striped.Snapshot]:
		needsHistogram = true
		overflow, _, readErr := source.Overflow()
		err = cmp.Or(readErr, checkClassic(overflow.Bounds, histogramOpts, labels))
		collector = newKeyed(f, source, labels, values, classicOutput)
	case export.Source[K, striped.SketchSnapshot]:
		needsHistogram = true
		err = checkNative(histogramOpts, labels)
		collector = newKeyed(f, source, labels, values, nativeOutput(histogramOpts))
	}
	if needsHistogram != isHistogram {
		err = errors.New("a Histogram or a Sketch takes HistogramOpts, and no other type does")
	}
	if err != nil {
		return f.invalid(err)
	}
	return collector
}
