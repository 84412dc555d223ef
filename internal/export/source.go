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
	keys     func(yield func(instance[K], getter[F]) bool)
	overflow getter[F] // nil for a lone metric
	holder   any       // the user's Vec or Map
	bounded  bool      // the overflow may come into use at any time
}

// An instance is one life of a key. A key that is deleted and comes back is another.
type instance[K comparable] struct {
	key    K
	holder any // a pointer to what holds the key's metric
}

// A getter returns a metric. It may run the user's code, and so may panic. It is valid
// only until the source yields its next key.
type getter[F any] func() *F

// Lone returns the source for a metric with no key.
func Lone[F any](metric *F) Source[struct{}, F] {
	return Source[struct{}, F]{keys: func(yield func(instance[struct{}], getter[F]) bool) {
		yield(instance[struct{}]{holder: metric}, func() *F { return metric })
	}}
}

// Field returns the source for one field of v's metrics.
func Field[K comparable, M, F any](v *striped.Vec[K, M], field func(*M) *F) Source[K, F] {
	return Source[K, F]{
		keys: func(yield func(instance[K], getter[F]) bool) {
			var current *M
			get := func() *F { return field(current) }
			for key, metric := range v.All() {
				current = metric
				if !yield(instance[K]{key, metric}, get) {
					return
				}
			}
		},
		overflow: func() *F { return field(v.Overflow()) },
		holder:   v,
		bounded:  v.MaxKeys() > 0,
	}
}

// A MapEntry stands for the metric of a Map's key, or of its overflow.
type MapEntry struct{ value, total int64 }

// Map returns the source for m.
func Map[K comparable](m *striped.Map[K]) Source[K, MapEntry] {
	content := hook.MapContent(m).(hook.Map[K])
	overflow := content.Overflow.(*atomiccounter.Int64)
	var current MapEntry
	get := func() *MapEntry { return &current }
	return Source[K, MapEntry]{
		keys: func(yield func(instance[K], getter[MapEntry]) bool) {
			for key := range content.Keys {
				current = MapEntry{key.Total, key.Total} // nothing resets a key
				if !yield(instance[K]{key.Key, key.Counter}, get) {
					return
				}
			}
		},
		overflow: func() *MapEntry {
			current = MapEntry{overflow.Read(), hook.Int64Total(overflow)}
			return &current
		},
		holder:  m,
		bounded: m.MaxKeys() > 0,
	}
}

// Keyed reports whether s has keys, and so an overflow.
func (s Source[K, F]) Keyed() bool { return s.overflow != nil }

// Sample reads a metric that stands for all of the source's: its overflow, or the lone
// metric. It lets an adapter find a misuse before any collection does. For a lone metric,
// that is a panic.
func Sample[K comparable, F, V any](s Source[K, F], kind Kind[F, V]) (value V, err error) {
	get := s.overflow
	if s.Keyed() {
		defer recoverInto(&err)
	} else {
		for _, lone := range s.keys {
			get = lone
		}
	}
	value, _ = kind.read(get(), value, false)
	return value, nil
}

// recoverInto, when deferred, turns a panic into an error.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = panicError(cause)
	}
}

func panicError(cause any) error { return fmt.Errorf("panic: %.200s", jsontext.Name(cause)) }
