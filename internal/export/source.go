package export

import (
	"errors"
	"fmt"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/hook"
	"github.com/atomiccounter/atomiccounter/internal/jsontext"
	"github.com/atomiccounter/atomiccounter/striped"
)

// ErrNil is for a metric that is nil.
var ErrNil = errors.New("the metric is nil")

// A Source is what a user exports under one name: metrics of type F, by keys of type K.
// It is not safe for concurrent use.
type Source[K comparable, F any] struct {
	holder    any // the user's Vec, Map or lone metric
	keys      func(yield func(hook.Key[K]) bool)
	listeners *hook.Listeners[K] // nil for a lone metric
	bounded   bool               // the overflow may come into use at any time

	// These may run the user's code, and so may panic. A result is valid until the next call.
	metricOf func(hook.Key[K]) *F
	overflow func(hook.Key[K]) *F // ignores its argument; nil for a lone metric

	// deletedMetricOf is metricOf for Delete's caller, and so is safe for concurrent use.
	deletedMetricOf func(hook.Key[K]) *F
	deletesAreFinal bool // a deleted key takes no more writes
}

// Lone returns the source for a metric with no key.
func Lone[F any](metric *F) Source[struct{}, F] {
	return Source[struct{}, F]{
		holder:   metric,
		keys:     func(yield func(hook.Key[struct{}]) bool) { yield(hook.Key[struct{}]{}) },
		metricOf: func(hook.Key[struct{}]) *F { return metric },
	}
}

// Field returns the source for one field of v's metrics.
func Field[K comparable, M, F any](v *striped.Vec[K, M], field func(*M) *F) Source[K, F] {
	content := hook.Content(v).(hook.Keyed[K])
	metricOf := func(key hook.Key[K]) *F { return field(key.Metric.(*M)) }
	return Source[K, F]{
		holder:          v,
		keys:            content.Keys,
		listeners:       content.Listeners,
		bounded:         v.MaxKeys() > 0,
		metricOf:        metricOf,
		overflow:        func(hook.Key[K]) *F { return field(v.Overflow()) },
		deletedMetricOf: metricOf,
	}
}

// A MapEntry stands for the metric of a Map's key, or of its overflow.
type MapEntry struct{ value, total int64 }

// Map returns the source for m.
func Map[K comparable](m *striped.Map[K]) Source[K, MapEntry] {
	content := hook.Content(m).(hook.Keyed[K])
	overflow := content.Overflow.(*atomiccounter.Int64)
	var current MapEntry
	return Source[K, MapEntry]{
		holder:    m,
		keys:      content.Keys,
		listeners: content.Listeners,
		bounded:   m.MaxKeys() > 0,
		metricOf: func(key hook.Key[K]) *MapEntry {
			current = MapEntry{key.Total, key.Total} // nothing resets a key
			return &current
		},
		overflow: func(hook.Key[K]) *MapEntry {
			current = MapEntry{overflow.Read(), hook.Int64Total(overflow)}
			return &current
		},
		deletedMetricOf: func(key hook.Key[K]) *MapEntry { return &MapEntry{key.Total, key.Total} },
		deletesAreFinal: true,
	}
}

// Keyed reports whether s has keys, and so an overflow.
func (s Source[K, F]) Keyed() bool { return s.overflow != nil }

// Sample reads a metric that stands for all of the source's: its overflow, or the lone
// metric. It lets an adapter find a misuse before any collection does. For a lone metric,
// that is a panic.
func Sample[K comparable, F, V any](s Source[K, F], kind Kind[F, V]) (value V, err error) {
	get := s.metricOf
	if s.Keyed() {
		defer recoverInto(&err)
		get = s.overflow
	}
	value, _ = kind.read(get(hook.Key[K]{}), value, false)
	return value, nil
}

// recoverInto, when deferred, turns a panic into an error.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = panicError(cause)
	}
}

func panicError(cause any) error { return fmt.Errorf("panic: %.200s", jsontext.Name(cause)) }
