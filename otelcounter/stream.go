package otelcounter

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/atomiccounter/atomiccounter/internal/export"
)

// The SDK marks what is past its own cardinality limit the same way.
const overflowKey = "otel.metric.overflow"

// A labeller appends a key's attributes to a list, in the same order every time.
type labeller[K comparable] func(list []attribute.KeyValue, key K) ([]attribute.KeyValue, error)

func noLabels(list []attribute.KeyValue, _ struct{}) ([]attribute.KeyValue, error) { return list, nil }

// A stream turns a source's readings into one metric's data points.
type stream[K comparable, V any] struct {
	opts     Opts
	source   export.Source[K, V]
	label    labeller[K]
	mistakes export.Mistakes
}

func newStream[K comparable, V any](opts Opts, source export.Source[K, V], label labeller[K]) *stream[K, V] {
	s := &stream[K, V]{opts: opts.cleaned(), source: source, label: label}
	s.mistakes.Report = func(err error) { otel.Handle(opts.wrap(err)) }
	return s
}

// labels are a series's attributes. Making a set of them is slow, so it is done
// once, and only if the series is within the limit.
type labels struct {
	own     []attribute.KeyValue
	set     attribute.Set
	options []metric.ObserveOption // they give set; nil until that is made
	start   time.Time              // for a Producer: what the series's total counts from
}

type ledger[K comparable, V any] = export.Ledger[K, V, labels]

func (s *stream[K, V]) newLedger() *ledger[K, V] {
	l := &ledger[K, V]{Rule: s.source.Rule, Limit: cmp.Or(s.opts.MaxSeries, defaultMaxSeries)}
	l.Overflow.Labels.own = []attribute.KeyValue{attribute.Bool(overflowKey, true)}
	return l
}

// collect brings l up to date, and calls emit for each series: the overflow first,
// and then the oldest. Should the SDK have a lower limit than ours, that keeps the
// same series within it.
func (s *stream[K, V]) collect(l *ledger[K, V], emit func(*export.Account[V, labels])) {
	l.Begin()
	mistake := s.recordKeys(l)
	err := l.RecordOverflow(s.source.Overflow)
	l.End()
	s.mistakes.Note(cmp.Or(mistake, err))

	if l.Overflowed() {
		s.complete(&l.Overflow.Labels)
		emit(&l.Overflow)
	}
	for _, account := range l.Accounts {
		s.complete(&account.Labels)
		emit(account)
	}
}

func (s *stream[K, V]) recordKeys(l *ledger[K, V]) (mistake error) {
	var own []attribute.KeyValue
	var id []byte
	for r := range s.source.All {
		if r.Err != nil {
			mistake = r.Err
			l.Keep(r.Of)
			continue
		}
		var err error
		own, err = s.label(own[:0], r.Of.Key)
		if err != nil {
			mistake = err
			l.Record(r.Of, r.Value, nil, nil)
			continue
		}
		id = export.AppendID(id[:0])
		for _, kv := range own {
			id = append(id, byte(kv.Value.Type()))
			id = export.AppendID(id, string(kv.Key), text(kv.Value))
		}
		l.Record(r.Of, r.Value, id, func() labels { return labels{own: slices.Clone(own)} })
	}
	return mistake
}

// text returns a different string for each value of one type.
func text(v attribute.Value) string {
	if v.Type() == attribute.STRING {
		return v.AsString()
	}
	return v.Emit()
}

func (s *stream[K, V]) complete(l *labels) {
	if l.options == nil {
		l.set = s.opts.attributes(l.own...)
		l.options = []metric.ObserveOption{metric.WithAttributeSet(l.set)}
		l.own = nil
	}
}
