package export

import (
	"errors"
	"fmt"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/jsontext"
	"github.com/atomiccounter/atomiccounter/striped"
)

// VecSource returns the source for one field of v's metrics, which the adapters' constraints
// keep to the types below. It is a Source[K, V],
// where V is int64, float64, QuotaState, striped.Snapshot or striped.SketchSnapshot.
// With onlyRises, numbers are counters; for other types that is an error.
func VecSource[K comparable, M, F any](v *striped.Vec[K, M], field func(*M) *F, onlyRises bool) (source any, err error) {
	if v == nil || field == nil {
		return nil, errors.New("the metric is nil")
	}
	mayCount := false
	switch field := any(field).(type) {
	case func(*M) *atomiccounter.Int64:
		source = fieldSource(v, field, (*atomiccounter.Int64).Read, nonZero, Sum[int64](onlyRises))
		mayCount = true
	case func(*M) *striped.Approx:
		source = fieldSource(v, field, (*striped.Approx).Read, nonZero, Sum[int64](onlyRises))
		mayCount = true
	case func(*M) *striped.Float64:
		source = fieldSource(v, field, (*striped.Float64).Read, nonZero, Sum[float64](onlyRises))
		mayCount = true
	case func(*M) *striped.InFlight:
		source = fieldSource(v, field, (*striped.InFlight).Read, nonZero, Level[int64]())
	case func(*M) *striped.Max:
		source = sourceOf(v, field, (*striped.Max).Read, func(int64) bool { return true }, Highest)
	case func(*M) *striped.Min:
		source = sourceOf(v, field, (*striped.Min).Read, func(int64) bool { return true }, Lowest)
	case func(*M) *striped.Quota:
		source = fieldSource(v, field, ReadQuota, func(s QuotaState) bool { return s.Used > 0 }, Quota)
	case func(*M) *striped.Histogram:
		source = fieldSource(v, field, (*striped.Histogram).Read, func(s striped.Snapshot) bool { return s.Count > 0 }, Histogram)
	case func(*M) *striped.Sketch:
		source = fieldSource(v, field, (*striped.Sketch).Read, func(s striped.SketchSnapshot) bool { return s.Count > 0 }, Sketch)
	}
	if onlyRises && !mayCount {
		return nil, errors.New("this type cannot be a counter")
	}
	return source, nil
}

func nonZero[N Number](n N) bool { return n != 0 }

// fieldSource is sourceOf for a metric that always has a value.
func fieldSource[K comparable, M, F, V any](v *striped.Vec[K, M], field func(*M) *F, read func(*F) V, used func(V) bool, rule Rule[V]) Source[K, V] {
	source := sourceOf(v, field, func(f *F) (V, bool) { return read(f), true }, used, rule)
	source.Bounded = v.MaxKeys() > 0
	return source
}

func sourceOf[K comparable, M, F, V any](v *striped.Vec[K, M], field func(*M) *F, read func(*F) (V, bool), used func(V) bool, rule Rule[V]) Source[K, V] {
	// The user's functions may panic, and so does a metric that lacks its constructor.
	readSafely := func(metric func() *M) (value V, ok bool, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %.200s", jsontext.Name(cause))
			}
		}()
		value, ok = read(field(metric()))
		return value, ok, nil
	}
	return Source[K, V]{
		Rule: rule,
		All: func(yield func(Reading[K, V]) bool) {
			for key, metric := range v.All() {
				value, ok, err := readSafely(func() *M { return metric })
				if err != nil {
					err = KeyError(key, err)
				}
				if (ok || err != nil) && !yield(Reading[K, V]{Instance[K]{key, metric}, value, err}) {
					return
				}
			}
		},
		Len: v.Len,
		Overflow: func() (V, bool, error) {
			value, ok, err := readSafely(v.Overflow)
			if err != nil {
				return value, false, fmt.Errorf("the overflow: %w", err)
			}
			return value, ok && used(value), nil
		},
	}
}
