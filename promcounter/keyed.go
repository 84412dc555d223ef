package promcounter

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Map exports a series for each of m's keys. Invalid UTF-8 in label values is
// replaced, and keys that then have the same values are summed. The map's
// Overflow is a series with _overflow in its name, and without these labels. It
// is present if the map is bounded, or once anything has overflowed.
//
// Values must return a value for each label, and be safe for concurrent use.
// Registration tries it on the present keys and the zero key. If it later panics
// for a key, or returns the wrong number of values, what that key gains goes to the
// overflow series, and the mistake to the standard logger.
func Map[K comparable, O Opts](m *striped.Map[K], opts O, labels []string, values func(K) []string) prometheus.Collector {
	f := describe(opts)
	if m == nil {
		return f.invalid(export.ErrNil)
	}
	return keyed(export.Map(m), f, labels, values)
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
// must be set by the Vec's newMetric. field must be safe for concurrent use, and the Vec's
// Delete may call it.
func Field[K comparable, M any, F Metric, O VecOpts](v *striped.Vec[K, M], field func(*M) *F, opts O, labels []string, values func(K) []string) prometheus.Collector {
	f := describe(opts)
	if v == nil || field == nil {
		return f.invalid(export.ErrNil)
	}
	return keyed(export.Field(v, field), f, labels, values)
}

func keyed[K comparable, F any](source export.Source[K, F], f family, labels []string, values func(K) []string) prometheus.Collector {
	labeller, err := export.NewValues(source, len(labels), values)
	if err != nil {
		return f.invalid(err)
	}
	return f.orInvalid(collectorFor(source, request[K]{f, labels, labeller}))
}
