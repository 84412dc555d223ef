package otelcounter

import (
	"context"
	"fmt"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/atomiccounter/atomiccounter/internal/series"
	"github.com/atomiccounter/atomiccounter/striped"
)

// The SDK marks what is past its own cardinality limit the same way.
const overflowKey = "otel.metric.overflow"

// Map observes a data point for each of m's keys, as an up-down counter, or a
// counter if opts says so. Invalid UTF-8 in attribute values is replaced, and
// keys that then have the same values are summed. An Overflow other than zero is
// a point with otel.metric.overflow=true in place of these labels.
//
// Values must return a value for each label, and be safe for concurrent use. Map
// tries it on the present keys and the zero key. A later key with the wrong
// number of values is left out, and is an error of the collection.
func Map[K comparable](meter metric.Meter, m *striped.Map[K], opts Opts, labels []string, values func(K) []string) (metric.Registration, error) {
	if err := opts.check(m == nil, true); err != nil {
		return nil, err
	}
	opts.Attributes, labels = slices.Clone(opts.Attributes), slices.Clone(labels)
	overflow := opts.attributes(attribute.Bool(overflowKey, true))
	for i, label := range labels {
		if label == "" || overflow.HasValue(attribute.Key(label)) || slices.Contains(labels[:i], label) {
			return nil, opts.wrap(fmt.Errorf("label %q is empty, reserved or repeated", label))
		}
	}
	if err := series.Check(m.All(), len(labels), values); err != nil {
		return nil, opts.wrap(err)
	}
	// Not a gauge: past its cardinality limit, the SDK would keep one point's
	// value instead of their sum.
	instrument, err := opts.instrument(meter, opts.orCounter(upDown), "")
	if err != nil {
		return nil, err
	}
	return meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		if n := m.Overflow(); n != 0 {
			o.ObserveInt64(instrument, n, metric.WithAttributeSet(overflow))
		}
		all, err := series.Collect(m.All(), m.Len(), len(labels), values)
		// The SDK sums a counter's observations that have the same attributes.
		var attributes []attribute.KeyValue
		for _, s := range all {
			attributes = append(attributes[:0], opts.Attributes...)
			for i, label := range labels {
				attributes = append(attributes, attribute.String(label, s.Values[i]))
			}
			o.ObserveInt64(instrument, s.Total, metric.WithAttributeSet(attribute.NewSet(attributes...)))
		}
		if err != nil {
			return opts.wrap(err)
		}
		return nil
	}, instrument)
}
