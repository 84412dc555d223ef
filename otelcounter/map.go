package otelcounter

import (
	"fmt"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Map observes a data point for each of m's keys, as an up-down counter, or a
// counter if opts says so. Invalid UTF-8 in attribute values is replaced, and
// keys that then have the same values are summed. The map's Overflow, and the keys
// past opts.MaxSeries, are a point with otel.metric.overflow=true in place of
// these labels.
//
// Values must return a value for each label, and be safe for concurrent use. Map
// tries it on the present keys and the zero key. If it later panics for a key, or
// returns the wrong number of values, that key's total goes to the overflow point
// and the mistake to otel.Handle.
func Map[K comparable](meter metric.Meter, m *striped.Map[K], opts Opts, labels []string, values func(K) []string) (metric.Registration, error) {
	err := opts.check(m == nil, true)
	if err != nil {
		return nil, err
	}
	keys := make([]attribute.Key, len(labels))
	for i, label := range labels {
		keys[i] = attribute.Key(export.Valid(label))
		if opts.reserves(keys[i]) || slices.Contains(keys[:i], keys[i]) {
			return nil, opts.wrap(fmt.Errorf("label %q is empty, reserved or repeated", label))
		}
	}
	err = export.CheckValues(m.All(), len(labels), values)
	if err != nil {
		return nil, opts.wrap(err)
	}

	var texts []string // a stream labels one key at a time
	label := func(list []attribute.KeyValue, key K) ([]attribute.KeyValue, error) {
		var err error
		texts, err = export.AppendValues(texts[:0], key, len(keys), values)
		for i, text := range texts {
			list = append(list, keys[i].String(text))
		}
		return list, err
	}
	source := export.MapSource(m, export.Sum[int64](opts.Counter))
	return observe(meter, newStream(opts, source, label), opts.orCounter(upDown), whole[int64]())
}

// reserves reports whether a key's own attributes may not have the given name.
func (o Opts) reserves(name attribute.Key) bool {
	isConstant := slices.ContainsFunc(o.Attributes, func(kv attribute.KeyValue) bool { return kv.Key == name })
	return isConstant || name == "" || name == overflowKey
}
