package export

import (
	"iter"

	"github.com/atomiccounter/atomiccounter/striped"
)

// A Source is a metric with keys of type K, whose readings are of type V.
type Source[K comparable, V any] struct {
	Rule[V]
	All      iter.Seq[Reading[K, V]]
	Len      func() int
	Overflow func() (value V, used bool, err error)
	Bounded  bool // the overflow has a value from the start, and may come into use
}

// A Reading is one key's value, or the reason that it has none.
type Reading[K comparable, V any] struct {
	Of    Instance[K]
	Value V
	Err   error
}

// An Instance is a key, and what it counts in. A key that is deleted and comes
// back with another metric is another Instance.
type Instance[K comparable] struct {
	Key    K
	Metric any // a pointer, or nil if the source cannot tell
}

// MapSource returns the source for m.
func MapSource[K comparable](m *striped.Map[K], rule Rule[int64]) Source[K, int64] {
	return Source[K, int64]{
		Rule: rule,
		All: func(yield func(Reading[K, int64]) bool) {
			for key, total := range m.All() {
				if !yield(Reading[K, int64]{Of: Instance[K]{Key: key}, Value: total}) {
					return
				}
			}
		},
		Len: m.Len,
		Overflow: func() (int64, bool, error) {
			total := m.Overflow()
			return total, total != 0, nil
		},
		Bounded: m.MaxKeys() > 0,
	}
}

// Single returns a source with one key, which is absent while read has no value.
func Single[V any](read func() (V, bool), rule Rule[V]) Source[struct{}, V] {
	return Source[struct{}, V]{
		Rule: rule,
		All: func(yield func(Reading[struct{}, V]) bool) {
			if value, ok := read(); ok {
				yield(Reading[struct{}, V]{Value: value})
			}
		},
		Len:      func() int { return 1 },
		Overflow: func() (none V, used bool, err error) { return none, false, nil },
	}
}

// Always adapts a read that always has a value.
func Always[V any](read func() V) func() (V, bool) {
	return func() (V, bool) { return read(), true }
}

// Sum returns the rule for numbers: Counter if they only rise, and else Level.
func Sum[N Number](onlyRises bool) Rule[N] {
	if onlyRises {
		return Counter[N]()
	}
	return Level[N]()
}
