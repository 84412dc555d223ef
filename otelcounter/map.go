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
// returns the wrong number of values, what that key gains goes to the overflow
// point, and the mistake to otel.Handle.
func Map[K comparable](meter metric.Meter, m *striped.Map[K], opts Opts, labels []string, values func(K) []string) (metric.Registration, error) {
	err := opts.check(m == nil)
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
	source := export.Map(m)
	labeller, err := export.NewValues(source, len(labels), values)
	if err != nil {
		return nil, opts.wrap(err)
	}
	return register(meter, source, request[K]{opts.cleaned(), byValues[K]{labeller, keys}})
}

// reserves reports whether a key's own attributes may not have the given name.
func (o Opts) reserves(name attribute.Key) bool {
	isConstant := slices.ContainsFunc(o.Attributes, func(kv attribute.KeyValue) bool { return kv.Key == name })
	return isConstant || name == "" || name == overflowKey
}
