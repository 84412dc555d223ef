package otelcounter

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// Opts describes an instrument. Only Name is required.
type Opts struct {
	Name        string
	Description string
	Unit        string
	Attributes  []attribute.KeyValue // on every data point

	// Counter promises that an Int64, Float64, Approx or Map only rises, and
	// exports it as a counter. For any other type it is an error.
	Counter bool
}

type kind int

const (
	gauge kind = iota
	upDown
	counter
)

// The SDK applies this rule too, but not to a Producer, and a meter that has no
// provider yet reports nothing.
var validName = regexp.MustCompile(`^[A-Za-z][\w./-]{0,254}$`)

func (o Opts) check(isNil, mayCount bool) error {
	switch {
	case !validName.MatchString(o.Name):
		return o.wrap(errors.New("a name is a letter and then up to 254 letters, digits or any of _ . - /"))
	case isNil:
		return o.wrap(errors.New("the metric is nil"))
	case o.Counter && !mayCount:
		return o.wrap(errors.New("this type cannot be a counter"))
	case slices.ContainsFunc(o.Attributes, func(kv attribute.KeyValue) bool { return !kv.Key.Defined() }):
		return o.wrap(errors.New("an attribute has no key"))
	}
	return nil
}

func (o Opts) wrap(err error) error { return fmt.Errorf("otelcounter: %q: %w", o.Name, err) }

func (o Opts) orCounter(k kind) kind {
	if o.Counter {
		return counter
	}
	return k
}

func (o Opts) metadata() (description, unit metric.InstrumentOption) {
	return metric.WithDescription(o.Description), metric.WithUnit(o.Unit)
}

// attributes works on a copy, because NewSet sorts its argument.
func (o Opts) attributes(more ...attribute.KeyValue) attribute.Set {
	return attribute.NewSet(slices.Concat(o.Attributes, more)...)
}

func (o Opts) instrument(meter metric.Meter, k kind, suffix string) (instrument metric.Int64Observable, err error) {
	description, unit := o.metadata()
	switch name := o.Name + suffix; k {
	case gauge:
		instrument, err = meter.Int64ObservableGauge(name, description, unit)
	case upDown:
		instrument, err = meter.Int64ObservableUpDownCounter(name, description, unit)
	case counter:
		instrument, err = meter.Int64ObservableCounter(name, description, unit)
	}
	if err != nil {
		return nil, o.wrap(err)
	}
	return instrument, nil
}
