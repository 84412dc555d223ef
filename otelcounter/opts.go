package otelcounter

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/atomiccounter/atomiccounter/internal/export"
)

// Opts describes an instrument. Only Name is required.
type Opts struct {
	Name        string
	Description string
	Unit        string
	Attributes  []attribute.KeyValue // on every data point

	// Counter exports an Int64, Float64, Approx, Map or Vec as a counter, which shows all
	// that was ever added, whatever Set and Swap have taken. It promises that no add is
	// negative. For any other type it is an error.
	Counter bool

	// MaxSeries limits the data points of a metric with keys. A key keeps its point
	// while it lasts, and the keys that find no room are summed in one more, for
	// overflow. Zero means 1,998, which fits the SDK's default limit of 2,000. Keep
	// it at least 2 under the SDK's limit, which loses track of counts.
	MaxSeries int

	// MaxBuckets limits a Sketch's buckets of each sign, from the first in use to the
	// last. A collection lowers the resolution until they fit, which takes a limit of at
	// least 3. Zero means 160.
	MaxBuckets int
}

// The SDK keeps one of its 2,000 points for its own overflow, and ours is another.
const defaultMaxSeries = 1998

// The SDK applies this rule too, but not to a Producer, and a meter that has no
// provider yet reports nothing.
var validName = regexp.MustCompile(`^[A-Za-z][\w./-]{0,254}$`)

func (o Opts) check(isNil bool) error {
	switch {
	case !validName.MatchString(o.Name):
		return o.wrap(errors.New("a name is a letter and then up to 254 letters, digits or any of _ . - /"))
	case isNil:
		return o.wrap(export.ErrNil)
	case slices.ContainsFunc(o.Attributes, func(kv attribute.KeyValue) bool { return !kv.Key.Defined() }):
		return o.wrap(errors.New("an attribute has no key"))
	case o.MaxSeries < 0 || o.MaxBuckets < 0:
		return o.wrap(errors.New("a limit on series or buckets is negative"))
	}
	return nil
}

// cleaned returns a copy of o that shares no slice with it, and has only valid
// UTF-8: one bad string would make an exporter's whole message fail to marshal.
func (o Opts) cleaned() Opts {
	o.Description = export.Valid(o.Description)
	o.Unit = export.Valid(o.Unit)
	o.Attributes = appendValid(nil, o.Attributes)
	return o
}

func appendValid(list, attributes []attribute.KeyValue) []attribute.KeyValue {
	for _, kv := range attributes {
		kv.Key = attribute.Key(export.Valid(string(kv.Key)))
		switch kv.Value.Type() {
		case attribute.STRING:
			kv.Value = attribute.StringValue(export.Valid(kv.Value.AsString()))
		case attribute.STRINGSLICE:
			texts := kv.Value.AsStringSlice()
			for i := range texts {
				texts[i] = export.Valid(texts[i])
			}
			kv.Value = attribute.StringSliceValue(texts)
		}
		list = append(list, kv)
	}
	return list
}

func (o Opts) wrap(err error) error { return fmt.Errorf("otelcounter: %q: %w", o.Name, err) }

func (o Opts) metadata() (description, unit metric.InstrumentOption) {
	return metric.WithDescription(o.Description), metric.WithUnit(o.Unit)
}

// attributes works on a copy, because NewSet sorts its argument.
func (o Opts) attributes(more ...attribute.KeyValue) attribute.Set {
	return attribute.NewSet(slices.Concat(o.Attributes, more)...)
}
