package otelcounter

import (
	"fmt"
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
	v := reflect.ValueOf(observer)
	for {
		for v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer {
			v = v.Elem()
		}
		if v.Kind() != reflect.Struct {
			return nil
		}
		switch v.Type().PkgPath() {
		case "go.opentelemetry.io/otel/internal/global":
			v = v.FieldByName("obs")
		case "go.opentelemetry.io/otel/sdk/metric":
			if pipeline := v.FieldByName("pipe"); pipeline.Kind() == reflect.Pointer {
				return pipeline.UnsafePointer()
			}
			return nil
		default:
			return nil
		}
	}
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
