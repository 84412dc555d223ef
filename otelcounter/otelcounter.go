// Package otelcounter exports atomiccounter's types to OpenTelemetry.
//
// Each function registers an observable instrument on a meter, and returns the
// registration, with which to stop observing. Histograms and sketches have no
// observable instrument, and go through a [Producer]. A collection only reads, so any
// number of readers see the same totals.
//
// A counter or a histogram shows all that was ever added, and loses nothing to Set, Swap,
// Drain or Delete: each reader's next collection has a deleted key's last adds. Any other
// instrument shows the value itself.
package otelcounter

import (
	"go.opentelemetry.io/otel/metric"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Int64 observes c as a gauge, or a counter if opts says so.
func Int64(meter metric.Meter, c *atomiccounter.Int64, opts Opts) (metric.Registration, error) {
	return lone(meter, c, opts)
}

// Approx observes a's exact value as a gauge, or a counter if opts says so.
func Approx(meter metric.Meter, a *striped.Approx, opts Opts) (metric.Registration, error) {
	return lone(meter, a, opts)
}

// Float64 observes f as a gauge, or a counter if opts says so.
func Float64(meter metric.Meter, f *striped.Float64, opts Opts) (metric.Registration, error) {
	return lone(meter, f, opts)
}

// InFlight observes g as an up-down counter.
func InFlight(meter metric.Meter, g *striped.InFlight, opts Opts) (metric.Registration, error) {
	return lone(meter, g, opts)
}

// Max observes m as a gauge, which is absent while m has observed nothing.
func Max(meter metric.Meter, m *striped.Max, opts Opts) (metric.Registration, error) {
	return lone(meter, m, opts)
}

// Min observes m as a gauge, which is absent while m has observed nothing.
func Min(meter metric.Meter, m *striped.Min, opts Opts) (metric.Registration, error) {
	return lone(meter, m, opts)
}

// Quota observes q as two up-down counters, whose names end in .usage and .limit.
func Quota(meter metric.Meter, q *striped.Quota, opts Opts) (metric.Registration, error) {
	return lone(meter, q, opts)
}

func lone[F Observable](meter metric.Meter, m *F, opts Opts) (metric.Registration, error) {
	r, err := loneRequest(opts, m == nil)
	if err != nil {
		return nil, err
	}
	return register(meter, export.Lone(m), r)
}
