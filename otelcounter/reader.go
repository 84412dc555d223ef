package otelcounter

import (
	"fmt"
	"math"
	"reflect"
	"sync/atomic"
	"unsafe"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
)

// readerOf identifies the SDK reader that a callback is running for.
//
// Each reader needs a ledger of its own, because the SDK computes a delta from the last
// value that the same reader saw. Suppose that a series goes and comes back. For a reader
// that did not collect meanwhile, it must continue from its old value. For a reader that
// saw it go, it must start from zero.
//
// The API does not say which reader is collecting, but the SDK's observer points
// to its pipeline, behind a wrapper if the meter is the global one. For any other
// observer the result is nil, and its readers share a ledger.
func readerOf(observer metric.Observer) unsafe.Pointer {
	pipeline := field(unwrap(observer, "obs"), "pipe")
	if pipeline.Kind() != reflect.Pointer {
		return nil
	}
	return pipeline.UnsafePointer()
}

// readersOf returns how many readers collect an instrument of the SDK's. Deleted keys are kept
// until each has collected once. If there is no telling, another reader may always come.
func readersOf(instrument metric.Observable) int {
	pipelines := field(unwrap(instrument, "delegate", "v"), "observable", "meter", "pipes")
	if pipelines.Kind() != reflect.Slice {
		return math.MaxInt
	}
	return pipelines.Len()
}

// unwrap returns the SDK's struct behind x, or the zero Value. The global meter's wrappers
// hold it at the given path of fields.
func unwrap(x any, path ...string) reflect.Value {
	v := indirect(reflect.ValueOf(x))
	for v.Kind() == reflect.Struct {
		switch v.Type().PkgPath() {
		case "go.opentelemetry.io/otel/sdk/metric":
			return v
		case "go.opentelemetry.io/otel/internal/global":
			v = indirect(field(v, path...))
		default:
			return reflect.Value{}
		}
	}
	return reflect.Value{}
}

// field follows a path of fields, and returns the zero Value if there is none such.
func field(v reflect.Value, path ...string) reflect.Value {
	for _, name := range path {
		v = indirect(v)
		if v.Kind() != reflect.Struct {
			return reflect.Value{}
		}
		v = v.FieldByName(name)
	}
	return v
}

func indirect(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	return v
}

// reportedUnknown is for the process, since every metric would have the same complaint.
var reportedUnknown atomic.Bool

// reportUnknown is for an observer that readerOf does not know.
func reportUnknown(observer metric.Observer) {
	reported := reportedUnknown.Swap(true)
	if !reported {
		otel.Handle(fmt.Errorf("otelcounter: cannot tell the readers of a %T apart: with more than one reader, a deleted key may be miscounted", observer))
	}
}
