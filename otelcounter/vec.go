package otelcounter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Observable is a metric that a meter can observe.
type Observable interface {
	atomiccounter.Int64 | striped.Float64 | striped.Approx | striped.InFlight | striped.Max | striped.Min | striped.Quota
}

// Distribution is a metric that needs a [Producer].
type Distribution interface {
	striped.Histogram | striped.Sketch
}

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
// key, that key is left out and the mistake goes to otel.Handle.
func Field[K comparable, M any, F Observable](meter metric.Meter, v *striped.Vec[K, M], field func(*M) *F, opts Opts, attributes func(K) []attribute.KeyValue) (metric.Registration, error) {
	source, err := vecSource(v, field, opts, attributes)
	if err != nil {
		return nil, err
	}
	label := labelWith(opts, attributes)
	k := opts.orCounter(upDown)
	switch any((*F)(nil)).(type) {
	case *striped.Max, *striped.Min:
		k = gauge
	}
	switch source := source.(type) {
	case export.Source[K, float64]:
		return observe(meter, newStream(opts, source, label), k, whole[float64]())
	case export.Source[K, export.QuotaState]:
		return observe(meter, newStream(opts, source, label), k, quotaParts...)
	}
	return observe(meter, newStream(opts, source.(export.Source[K, int64]), label), k, whole[int64]())
}

// HistogramVec adds a Vec of histograms or sketches to p. It is to [Producer.Histogram]
// and [Producer.Sketch] what [Vec] is to the other functions.
func HistogramVec[K comparable, M Distribution](p *Producer, v *striped.Vec[K, M], opts Opts, attributes func(K) []attribute.KeyValue) error {
	return HistogramField(p, v, itself, opts, attributes)
}

// HistogramField is [HistogramVec] for one field of a Vec of structs, as [Field] is. A
// *Histogram field must be set by the Vec's newMetric.
func HistogramField[K comparable, M any, F Distribution](p *Producer, v *striped.Vec[K, M], field func(*M) *F, opts Opts, attributes func(K) []attribute.KeyValue) error {
	source, err := vecSource(v, field, opts, attributes)
	if err != nil {
		return err
	}
	label := labelWith(opts, attributes)
	if sketches, ok := source.(export.Source[K, striped.SketchSnapshot]); ok {
		return addSketches(p, v, newStream(opts, sketches, label))
	}
	histograms := source.(export.Source[K, striped.Snapshot])
	_, _, err = histograms.Overflow() // a Histogram that lacks its constructor shows here
	if err != nil {
		return opts.wrap(err)
	}
	return addHistograms(p, v, newStream(opts, histograms, label))
}

func itself[M any](metric *M) *M { return metric }

func vecSource[K comparable, M, F any](v *striped.Vec[K, M], field func(*M) *F, opts Opts, attributes func(K) []attribute.KeyValue) (source any, err error) {
	err = opts.check(v == nil, true)
	if err != nil {
		return nil, err
	}
	if attributes == nil {
		return nil, opts.wrap(errors.New("the function from key to attributes is nil"))
	}
	source, err = export.VecSource(v, field, opts.Counter)
	if err != nil {
		return nil, opts.wrap(err)
	}
	return source, nil
}

func labelWith[K comparable](opts Opts, attributes func(K) []attribute.KeyValue) labeller[K] {
	opts = opts.cleaned()
	return func(list []attribute.KeyValue, key K) ([]attribute.KeyValue, error) {
		own, err := export.Call(attributes, key)
		list = appendValid(list, own)
		slices.SortFunc(list, func(a, b attribute.KeyValue) int { return cmp.Compare(a.Key, b.Key) })
		for i, kv := range list {
			if opts.reserves(kv.Key) || i > 0 && kv.Key == list[i-1].Key {
				err = export.KeyError(key, fmt.Errorf("attribute %.100q is empty, reserved or repeated", kv.Key))
			}
		}
		return list, err
	}
}
