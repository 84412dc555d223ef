package otelcounter

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Vec observes a data point for each of v's metrics: a gauge for a Max or Min, and
// otherwise as [Map] does, with the same overflow. Keys appear and go with v's.
// Metrics whose keys have the same attributes are combined.
//
// The attributes function must be safe for concurrent use. If it panics for a key, or
// gives a name that is empty, repeated or among opts.Attributes, that key's metric goes
// to the overflow point and the mistake to otel.Handle.
func Vec[K comparable, M Observable](meter metric.Meter, v *striped.Vec[K, M], opts Opts, attributes func(K) []attribute.KeyValue) (metric.Registration, error) {
	return Field(meter, v, itself, opts, attributes)
}

// Field is [Vec] for one field of a Vec of structs. If field panics or returns nil for a
// key, that key is left out and the mistake goes to otel.Handle. field must be safe for
// concurrent use, and the Vec's Delete may call it.
func Field[K comparable, M any, F Observable](meter metric.Meter, v *striped.Vec[K, M], field func(*M) *F, opts Opts, attributes func(K) []attribute.KeyValue) (metric.Registration, error) {
	r, err := vecRequest(opts, v == nil || field == nil, attributes)
	if err != nil {
		return nil, err
	}
	return register(meter, export.Field(v, field), r)
}

// HistogramVec adds a Vec of histograms or sketches to p. It is to [Producer.Histogram]
// and [Producer.Sketch] what [Vec] is to the other functions.
func HistogramVec[K comparable, M Distribution](p *Producer, v *striped.Vec[K, M], opts Opts, attributes func(K) []attribute.KeyValue) error {
	return HistogramField(p, v, itself, opts, attributes)
}

// HistogramField is [HistogramVec] for one field of a Vec of structs, as [Field] is. A
// *Histogram field must be set by the Vec's newMetric.
func HistogramField[K comparable, M any, F Distribution](p *Producer, v *striped.Vec[K, M], field func(*M) *F, opts Opts, attributes func(K) []attribute.KeyValue) error {
	r, err := vecRequest(opts, v == nil || field == nil, attributes)
	if err != nil {
		return err
	}
	return join(p, v, export.Field(v, field), r)
}

func itself[M any](metric *M) *M { return metric }
