package otelcounter

import (
	"go.opentelemetry.io/otel/metric"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/striped"
)

// This file says how each type of metric is exported, with a key or without.

// Observable is a metric that a meter can observe.
type Observable interface {
	atomiccounter.Int64 | striped.Float64 | striped.Approx | striped.InFlight | striped.Max | striped.Min | striped.Quota
}

// register observes a source of any Observable type, or a Map.
func register[K comparable, F any](meter metric.Meter, source export.Source[K, F], r request[K]) (metric.Registration, error) {
	number := gauge
	if source.Keyed() {
		number = upDown // a backend may sum these across keys
	}
	switch source := any(source).(type) {
	case export.Source[K, atomiccounter.Int64]:
		return observe(meter, r, source, export.Int64(r.Counter), number, whole[int64]())
	case export.Source[K, striped.Float64]:
		return observe(meter, r, source, export.Float64(r.Counter), number, whole[float64]())
	case export.Source[K, striped.Approx]:
		return observe(meter, r, source, export.Approx(r.Counter), number, whole[int64]())
	case export.Source[K, export.MapEntry]:
		return observe(meter, r, source, export.MapEntries(r.Counter), number, whole[int64]())
	case export.Source[K, striped.InFlight]:
		return observe(meter, r, source, export.InFlight(), upDown, whole[int64]())
	case export.Source[K, striped.Max]:
		return observe(meter, r, source, export.Max(), gauge, whole[int64]())
	case export.Source[K, striped.Min]:
		return observe(meter, r, source, export.Min(), gauge, whole[int64]())
	case export.Source[K, striped.Quota]:
		return observe(meter, r, source, export.Quota(), upDown, quotaParts...)
	}
	panic("otelcounter: an Observable type has no case")
}

// Distribution is a metric that needs a [Producer].
type Distribution interface {
	striped.Histogram | striped.Sketch | striped.Window
}

// join adds a source of any Distribution type to p. metric is the user's pointer.
func join[K comparable, F Distribution](p *Producer, metric any, source export.Source[K, F], r request[K]) error {
	switch source := any(source).(type) {
	case export.Source[K, striped.Histogram]:
		return addMember(p, metric, r, source, export.Histogram(), classic)
	case export.Source[K, striped.Sketch]:
		return addMember(p, metric, r, source, export.Sketch(), exponential)
	case export.Source[K, striped.Window]:
		return addMember(p, metric, r, source, export.Window(), exponential)
	}
	panic("otelcounter: a Distribution type has no case")
}
