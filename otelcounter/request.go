package otelcounter

import (
	"cmp"
	"errors"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"

	"github.com/atomiccounter/atomiccounter/internal/export"
)

// A request is how a user wants a source to be exported. Its Opts are valid and cleaned.
type request[K comparable] struct {
	Opts
	labeller export.Labeller[K, labels]
}

func loneRequest(opts Opts, isNil bool) (request[struct{}], error) {
	return request[struct{}]{opts.cleaned(), export.NoLabels[labels]{}}, opts.check(isNil)
}

func vecRequest[K comparable](opts Opts, isNil bool, attributes func(K) []attribute.KeyValue) (r request[K], err error) {
	err = opts.check(isNil)
	if err != nil {
		return r, err
	}
	r.Opts = opts.cleaned()
	r.labeller, err = newByAttributes(r.Opts, attributes)
	if err != nil {
		return r, opts.wrap(err)
	}
	return r, nil
}

var errNotACounter = errors.New("this type cannot be a counter")

func newMistakes(opts Opts) *export.Mistakes {
	return &export.Mistakes{Report: func(err error) { otel.Handle(opts.wrap(err)) }}
}

func newLedger[F, V any](opts Opts, kind export.Kind[F, V], deltas bool) *export.Ledger[V, labels] {
	return export.NewLedger[labels](kind, export.Options{Limit: cmp.Or(opts.MaxSeries, defaultMaxSeries), Deltas: deltas})
}

// eachSeries calls emit for each of a ledger's series: the overflow first, and then the
// oldest. Should the SDK have a lower limit than ours, that keeps the same series within it.
func eachSeries[V any](l *export.Ledger[V, labels], opts Opts, emit func(*export.Account[V, labels])) {
	if l.Overflowed() {
		l.Overflow.Labels.own = []attribute.KeyValue{attribute.Bool(overflowKey, true)}
		l.Overflow.Labels.complete(opts)
		emit(&l.Overflow)
	}
	for _, account := range l.Accounts {
		account.Labels.complete(opts)
		emit(account)
	}
}
