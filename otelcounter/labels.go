package otelcounter

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/atomiccounter/atomiccounter/internal/export"
)

// The SDK marks what is past its own cardinality limit the same way.
const overflowKey = "otel.metric.overflow"

// labels are a series's attributes. Making a set of them is slow, so it is done
// once, and only if the series is within the limit.
type labels struct {
	own     []attribute.KeyValue
	set     attribute.Set
	options []metric.ObserveOption // they give set; nil until that is made
}

// complete makes the set, from the series's own attributes and the constant ones.
func (l *labels) complete(opts Opts) {
	if l.options == nil {
		l.set = opts.attributes(l.own...)
		l.options = []metric.ObserveOption{metric.WithAttributeSet(l.set)}
		l.own = nil
	}
}

// byValues is the labeller for a function that gives a string for each of some names.
type byValues[K any] struct {
	*export.Values[K]
	names []attribute.Key
}

func (b byValues[K]) Labels() labels {
	own := make([]attribute.KeyValue, len(b.names))
	for i, value := range b.Values.Labels() {
		own[i] = b.names[i].String(value)
	}
	return labels{own: own}
}

// byAttributes is the labeller for a function that gives attributes.
type byAttributes[K any] struct {
	opts Opts
	of   func(K) []attribute.KeyValue
	last []attribute.KeyValue
}

func newByAttributes[K any](opts Opts, of func(K) []attribute.KeyValue) (*byAttributes[K], error) {
	if of == nil {
		return nil, errors.New("the function from key to attributes is nil")
	}
	return &byAttributes[K]{opts: opts, of: of}, nil
}

func (b *byAttributes[K]) AppendID(id []byte, key K) ([]byte, error) {
	own, err := export.Call(b.of, key)
	if err != nil {
		return id, err
	}
	b.last = appendValid(b.last[:0], own)
	slices.SortFunc(b.last, func(a, b attribute.KeyValue) int { return cmp.Compare(a.Key, b.Key) })
	for i, kv := range b.last {
		if b.opts.reserves(kv.Key) || i > 0 && kv.Key == b.last[i-1].Key {
			return id, export.KeyError(key, fmt.Errorf("attribute %.100q is empty, reserved or repeated", kv.Key))
		}
	}
	return appendID(id, b.last), nil
}

func (b *byAttributes[K]) Labels() labels { return labels{own: slices.Clone(b.last)} }

// appendID appends bytes that differ for each sorted list of attributes.
func appendID(id []byte, attributes []attribute.KeyValue) []byte {
	for _, kv := range attributes {
		id = export.AppendID(id, string(kv.Key))
		id = append(id, byte(kv.Value.Type()))
		switch kv.Value.Type() {
		case attribute.STRING:
			id = export.AppendID(id, kv.Value.AsString())
		case attribute.INT64:
			id = binary.AppendVarint(id, kv.Value.AsInt64())
		case attribute.BOOL, attribute.FLOAT64:
			id = export.AppendID(id, kv.Value.Emit())
		default:
			// Newer SDKs have slices and maps of any values, and print 1 and 1.0 alike in
			// them. Go syntax shows the type of every element, on any SDK.
			id = export.AppendID(id, fmt.Sprintf("%#v", kv.Value))
		}
	}
	return id
}
