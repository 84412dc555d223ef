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
		striped.Quota | striped.Histogram | striped.Sketch | striped.Window
}

// collectorFor is the one place that says how each type of metric is exported, with a key
// or without.
func collectorFor[K comparable, F any](source export.Source[K, F], r request[K]) (prometheus.Collector, error) {
	isCounter := r.kind == prometheus.CounterValue
	switch source := any(source).(type) {
	case export.Source[K, atomiccounter.Int64]:
		return numbers(r, source, export.Int64(isCounter))
	case export.Source[K, striped.Float64]:
		return numbers(r, source, export.Float64(isCounter))
	case export.Source[K, striped.Approx]:
		return numbers(r, source, export.Approx(isCounter))
	case export.Source[K, export.MapEntry]:
		return numbers(r, source, export.MapEntries(isCounter))
	case export.Source[K, striped.InFlight]:
		return numbers(r, source, export.InFlight())
	case export.Source[K, striped.Max]:
		return numbers(r, source, export.Max())
	case export.Source[K, striped.Min]:
		return numbers(r, source, export.Min())
	case export.Source[K, striped.Quota]:
		return nonHistogram(r, source, export.Quota(), quotaOutputs(r.family)...)
	case export.Source[K, striped.Histogram]:
		return classic(r, source, export.Histogram())
	case export.Source[K, striped.Sketch]:
		return native(r, source, export.Sketch())
	case export.Source[K, striped.Window]:
		return native(r, source, export.Window())
	}
	panic("promcounter: a type of metric has no case")
}

var errWrongOpts = errors.New("a Histogram, a Sketch or a Window takes HistogramOpts, and no other type does")

func numbers[K comparable, F any, N export.Number](r request[K], source export.Source[K, F], kind export.Kind[F, N]) (prometheus.Collector, error) {
	return nonHistogram(r, source, kind, numberOutput[N](r.family))
}

func nonHistogram[K comparable, F, V any](r request[K], source export.Source[K, F], kind export.Kind[F, V], outputs ...output[V]) (prometheus.Collector, error) {
	if r.histogram != nil {
		return nil, errWrongOpts
	}
	if !source.Keyed() {
		_, _ = export.Sample(source, kind) // misuse should panic here, not in a scrape
	}
	return newCollector(r, source, kind, outputs...)
}

func classic[K comparable, F any](r request[K], source export.Source[K, F], kind export.Kind[F, export.HistogramTotal]) (prometheus.Collector, error) {
	if r.histogram == nil {
		return nil, errWrongOpts
	}
	sample, err := export.Sample(source, kind)
	err = cmp.Or(err, checkClassic(sample.Content.Bounds, *r.histogram, r.labels))
	if err != nil {
		return nil, err
	}
	return newCollector(r, source, kind, classicOutput)
}

func native[K comparable, F any](r request[K], source export.Source[K, F], kind export.Kind[F, export.SketchTotal]) (prometheus.Collector, error) {
	if r.histogram == nil {
		return nil, errWrongOpts
	}
	err := checkNative(*r.histogram, r.labels)
	if err != nil {
		return nil, err
	}
	return newCollector(r, source, kind, nativeOutput(*r.histogram))
}
