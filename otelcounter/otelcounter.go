// Package otelcounter exports atomiccounter's types to OpenTelemetry.
//
// Each function registers an observable instrument on a meter, and returns the
// registration, with which to stop observing. Histograms have no observable
// instrument, and go through a [Producer]. A collection only reads, so any
// number of readers see the same totals.
package otelcounter

import (
	"context"

	"go.opentelemetry.io/otel/metric"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Int64 observes c as a gauge, or a counter if opts says so.
func Int64(meter metric.Meter, c *atomiccounter.Int64, opts Opts) (metric.Registration, error) {
	return single(meter, c, opts, opts.orCounter(gauge), always(c.Read))
}

// Approx observes a's exact value as a gauge, or a counter if opts says so.
func Approx(meter metric.Meter, a *striped.Approx, opts Opts) (metric.Registration, error) {
	return single(meter, a, opts, opts.orCounter(gauge), always(a.Read))
}

// Float64 observes f as a gauge, or a counter if opts says so.
func Float64(meter metric.Meter, f *striped.Float64, opts Opts) (metric.Registration, error) {
	if err := opts.check(f == nil, true); err != nil {
		return nil, err
	}
	var instrument metric.Float64Observable
	var err error
	if description, unit := opts.metadata(); opts.Counter {
		instrument, err = meter.Float64ObservableCounter(opts.Name, description, unit)
	} else {
		instrument, err = meter.Float64ObservableGauge(opts.Name, description, unit)
	}
	if err != nil {
		return nil, opts.wrap(err)
	}
	attributes := metric.WithAttributeSet(opts.attributes())
	return meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		o.ObserveFloat64(instrument, f.Read(), attributes)
		return nil
	}, instrument)
}

// InFlight observes g as an up-down counter.
func InFlight(meter metric.Meter, g *striped.InFlight, opts Opts) (metric.Registration, error) {
	return single(meter, g, opts, upDown, always(g.Read))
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
	if err := opts.check(q == nil, false); err != nil {
		return nil, err
	}
	return observe(meter, opts, upDown, reading{".usage", always(q.Used)}, reading{".limit", always(q.Limit)})
}

// A reading is an instrument's value, if it has one.
type reading struct {
	suffix string
	read   func() (int64, bool)
}

func always(read func() int64) func() (int64, bool) {
	return func() (int64, bool) { return read(), true }
}

func single[T any](meter metric.Meter, source *T, opts Opts, k kind, read func() (int64, bool)) (metric.Registration, error) {
	if err := opts.check(source == nil, k == counter); err != nil {
		return nil, err
	}
	return observe(meter, opts, k, reading{"", read})
}

func observe(meter metric.Meter, opts Opts, k kind, readings ...reading) (metric.Registration, error) {
	var instruments []metric.Observable
	for _, r := range readings {
		r.read() // misuse should panic here, not in a collection
		instrument, err := opts.instrument(meter, k, r.suffix)
		if err != nil {
			return nil, err
		}
		instruments = append(instruments, instrument)
	}
	attributes := metric.WithAttributeSet(opts.attributes())
	return meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		for i, r := range readings {
			if value, ok := r.read(); ok {
				o.ObserveInt64(instruments[i].(metric.Int64Observable), value, attributes)
			}
		}
		return nil
	}, instruments...)
}
