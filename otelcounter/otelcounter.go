// Package otelcounter exports atomiccounter's types to OpenTelemetry.
//
// Each function registers an observable instrument on a meter, and returns the
// registration, with which to stop observing. Histograms and sketches have no
// observable instrument, and go through a [Producer]. A collection only reads, so any
// number of readers see the same totals. If the program resets a counter or a
// histogram, or deletes a key, a reader misses only what was added since its last
// collection.
package otelcounter

import (
	"go.opentelemetry.io/otel/metric"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Int64 observes c as a gauge, or a counter if opts says so.
func Int64(meter metric.Meter, c *atomiccounter.Int64, opts Opts) (metric.Registration, error) {
	return single(meter, c, opts, opts.orCounter(gauge), export.Always(c.Read))
}

// Approx observes a's exact value as a gauge, or a counter if opts says so.
func Approx(meter metric.Meter, a *striped.Approx, opts Opts) (metric.Registration, error) {
	return single(meter, a, opts, opts.orCounter(gauge), export.Always(a.Read))
}

// Float64 observes f as a gauge, or a counter if opts says so.
func Float64(meter metric.Meter, f *striped.Float64, opts Opts) (metric.Registration, error) {
	return single(meter, f, opts, opts.orCounter(gauge), export.Always(f.Read))
}

// InFlight observes g as an up-down counter.
func InFlight(meter metric.Meter, g *striped.InFlight, opts Opts) (metric.Registration, error) {
	return single(meter, g, opts, upDown, export.Always(g.Read))
}

// Max observes m as a gauge, which is absent while m has observed nothing.
func Max(meter metric.Meter, m *striped.Max, opts Opts) (metric.Registration, error) {
	return single(meter, m, opts, gauge, m.Read)
}

// Min observes m as a gauge, which is absent while m has observed nothing.
func Min(meter metric.Meter, m *striped.Min, opts Opts) (metric.Registration, error) {
	return single(meter, m, opts, gauge, m.Read)
}

// Quota observes q as two up-down counters, whose names end in .usage and .limit.
func Quota(meter metric.Meter, q *striped.Quota, opts Opts) (metric.Registration, error) {
	err := opts.check(q == nil, false)
	if err != nil {
		return nil, err
	}
	q.Read() // misuse should panic here, not in a collection
	read := func() export.QuotaState { return export.ReadQuota(q) }
	return observe(meter, newStream(opts, export.Single(export.Always(read), export.Quota), noLabels), upDown, quotaParts...)
}

func single[T any, N export.Number](meter metric.Meter, source *T, opts Opts, k kind, read func() (N, bool)) (metric.Registration, error) {
	err := opts.check(source == nil, k == counter)
	if err != nil {
		return nil, err
	}
	read() // misuse should panic here, not in a collection
	rule := export.Sum[N](k == counter)
	return observe(meter, newStream(opts, export.Single(read, rule), noLabels), k, whole[N]())
}
