package otelcounter

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
	"weak"

	"go.opentelemetry.io/otel/metric"

	"github.com/atomiccounter/atomiccounter/internal/export"
)

type instrumentKind int

const (
	gauge instrumentKind = iota
	upDown
	counter
)

// An instrument is an observable instrument of either type of number.
type instrument[N export.Number] struct {
	metric.Observable
	observe func(metric.Observer, N, []metric.ObserveOption)
}

func newInstrument[N export.Number](meter metric.Meter, opts Opts, k instrumentKind) (instrument[N], error) {
	if _, isFloat := any(N(0)).(float64); isFloat {
		floats, err := floatInstrument(meter, opts, k)
		return instrument[N]{floats, func(o metric.Observer, n N, options []metric.ObserveOption) {
			o.ObserveFloat64(floats, float64(n), options...)
		}}, err
	}
	integers, err := integerInstrument(meter, opts, k)
	return instrument[N]{integers, func(o metric.Observer, n N, options []metric.ObserveOption) {
		o.ObserveInt64(integers, int64(n), options...)
	}}, err
}

func integerInstrument(meter metric.Meter, opts Opts, k instrumentKind) (metric.Int64Observable, error) {
	description, unit := opts.metadata()
	switch k {
	case gauge:
		return meter.Int64ObservableGauge(opts.Name, description, unit)
	case upDown:
		return meter.Int64ObservableUpDownCounter(opts.Name, description, unit)
	}
	return meter.Int64ObservableCounter(opts.Name, description, unit)
}

func floatInstrument(meter metric.Meter, opts Opts, k instrumentKind) (metric.Float64Observable, error) {
	description, unit := opts.metadata()
	switch k {
	case gauge:
		return meter.Float64ObservableGauge(opts.Name, description, unit)
	case upDown:
		return meter.Float64ObservableUpDownCounter(opts.Name, description, unit)
	}
	return meter.Float64ObservableCounter(opts.Name, description, unit)
}

// A part is one instrument's share of a reading.
type part[V any, N export.Number] struct {
	suffix string
	of     func(V) N
}

func whole[N export.Number]() part[N, N] { return part[N, N]{of: func(n N) N { return n }} }

var quotaParts = []part[export.QuotaState, int64]{
	{".usage", func(s export.QuotaState) int64 { return s.Used }},
	{".limit", func(s export.QuotaState) int64 { return s.Limit }},
}

// observe registers a source on meter, with an instrument for each part: a counter if the
// user asked for that, and otherwise of kind k. Its callback never returns an error, since
// the SDK would then drop every metric of that collection.
func observe[K comparable, F, V any, N export.Number](meter metric.Meter, r request[K], source export.Source[K, F], kind export.Kind[F, V], k instrumentKind, parts ...part[V, N]) (metric.Registration, error) {
	if r.Counter {
		if !kind.Counts() {
			return nil, r.wrap(errNotACounter)
		}
		k = counter
	}
	if !source.Keyed() {
		_, _ = export.Sample(source, kind) // misuse should panic here, not in a collection
	}
	var instruments []instrument[N]
	var observables []metric.Observable
	for _, p := range parts {
		opts := r.Opts
		opts.Name += p.suffix
		in, err := newInstrument[N](meter, opts, k)
		if err != nil {
			return nil, opts.wrap(err)
		}
		instruments = append(instruments, in)
		observables = append(observables, in.Observable)
	}

	// Only the callback owns the collector, so one that a meter discards holds no deleted keys.
	owned := new(atomic.Pointer[collector[V]])
	owned.Store(&collector[V]{feed: export.NewFeed(source, kind, r.labeller), ledgers: map[unsafe.Pointer]*export.Ledger[V, labels]{}})
	mistakes := newMistakes(r.Opts)
	registered, err := meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		c := owned.Load()
		if c == nil {
			return nil
		}
		reader := readerOf(o)
		if reader == nil {
			reportUnknown(o)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		ledger := c.ledgers[reader]
		if ledger == nil {
			ledger = newLedger(r.Opts, kind, false)
			if reader != nil {
				ledger.Ledgers = readersOf(observables[0])
			}
			c.ledgers[reader] = ledger
		}
		mistakes.Note(ledger.Collect(time.Now(), c.feed))
		eachSeries(ledger, r.Opts, func(a *export.Account[V, labels]) {
			for i, p := range parts {
				instruments[i].observe(o, p.of(a.Total), a.Labels.options)
			}
		})
		return nil
	}, observables...)
	if registered == nil {
		return nil, err
	}
	return &registration[V]{registered, weak.Make(owned)}, err
}

// A collector is a source's feed, and a ledger for each reader.
type collector[V any] struct {
	mu      sync.Mutex
	feed    export.Feed[V, labels]
	ledgers map[unsafe.Pointer]*export.Ledger[V, labels]
}

// A registration drops its collector when it is unregistered. The SDK's would keep that alive,
// and holding deleted keys, for as long as the user kept the registration.
type registration[V any] struct {
	metric.Registration
	owned weak.Pointer[atomic.Pointer[collector[V]]]
}

func (r *registration[V]) Unregister() error {
	err := r.Registration.Unregister()
	owned := r.owned.Value()
	if owned == nil {
		return err
	}
	c := owned.Swap(nil)
	if c != nil {
		c.feed.Stop()
	}
	return err
}
