package striped

import (
	"iter"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/hook"
	"github.com/atomiccounter/atomiccounter/internal/index"
)

// A Vec holds a metric for each key. M is any of this module's metrics, or a struct
// of several. A pointer that a Vec returns is a handle to keep: it stays good after
// its key is deleted. As with a Go map, a key of interface type panics if its value
// cannot be compared.
//
// Choose a [Map] for integer counts that are deleted while others add to them: its
// Delete returns a final total. Choose a Vec for everything else.
//
// The zero Vec is empty and unbounded, and makes its metrics with new(M). If keys
// come from outside the program, bound it with [NewVec].
type Vec[K comparable, M any] struct {
	index     index.Index[K, *M]
	maxKeys   int64 // 0 for no limit
	newMetric func() *M
	overflow  atomic.Pointer[M] // nil until it is needed
	exporters hook.Listeners[K]
}

// NewVec returns an empty Vec that holds at most maxKeys keys. It panics if maxKeys
// is less than 1.
//
// It makes each metric with newMetric, or with new(M) if that is nil. newMetric
// must return a metric that no other key has had. It runs with no lock held, and must
// be safe for concurrent use. When goroutines race
// for a new key, each may call it, and one result is kept.
func NewVec[K comparable, M any](maxKeys int, newMetric func() *M) *Vec[K, M] {
	checkMaxKeys("NewVec", maxKeys)
	return &Vec[K, M]{maxKeys: int64(maxKeys), newMetric: newMetric}
}

// Get returns key's metric, creating the key if need be. If the key is new and the
// Vec is full, or if the key is unequal to itself, as NaN is, it returns Overflow.
// A new key's strings are copied.
func (v *Vec[K, M]) Get(key K) *M {
	e, _ := v.index.Find(key)
	if e != nil {
		return e.Value
	}
	return v.insert(key)
}

func (v *Vec[K, M]) insert(key K) *M {
	e := v.index.Insert(key, v.maxKeys, v.newEntry)
	if e == nil {
		return v.Overflow()
	}
	return e.Value
}

func (v *Vec[K, M]) newEntry() *index.Entry[K, *M] {
	if v.newMetric != nil {
		return &index.Entry[K, *M]{Value: v.create()}
	}
	// One allocation for both saves Get a cache miss.
	both := new(struct {
		entry  index.Entry[K, *M]
		metric M
	})
	both.entry.Value = &both.metric
	return &both.entry
}

func (v *Vec[K, M]) create() *M {
	if v.newMetric == nil {
		return new(M)
	}
	metric := v.newMetric()
	if metric == nil {
		panic("striped: a Vec's newMetric returned nil")
	}
	return metric
}

// Lookup returns key's metric, or nil and false if the key is absent.
func (v *Vec[K, M]) Lookup(key K) (*M, bool) {
	e, _ := v.index.Find(key)
	if e == nil {
		return nil, false
	}
	return e.Value, true
}

// Delete removes key and returns its metric, or nil if the key is absent. Writes
// through a pointer from before the Delete still go to that metric, and the next
// Get makes a new one. If v is exported as a counter or a histogram, the next
// collection still includes what the key has gained.
func (v *Vec[K, M]) Delete(key K) *M {
	e := v.index.Remove(key)
	if e == nil {
		return nil
	}
	if v.exporters.Any() {
		v.exporters.Notify(hookKey(e))
	}
	return e.Value
}

// All yields each key with its metric, in no fixed order. A key that is present
// throughout the loop comes once, and any other at most once. The loop's body may
// call any method of the Vec.
func (v *Vec[K, M]) All() iter.Seq2[K, *M] {
	return func(yield func(K, *M) bool) {
		for e := range v.index.All() {
			if !yield(e.Key, e.Value) {
				return
			}
		}
	}
}

// Len returns the number of keys.
func (v *Vec[K, M]) Len() int { return v.index.Len() }

// MaxKeys returns the limit that NewVec was given, or 0 if there is none.
func (v *Vec[K, M]) MaxKeys() int { return int(v.maxKeys) }

// Overflow returns the metric for the keys that Get turns away. It is always the same.
func (v *Vec[K, M]) Overflow() *M {
	if v.overflow.Load() == nil {
		v.overflow.CompareAndSwap(nil, v.create())
	}
	return v.overflow.Load()
}

func (v *Vec[K, M]) content() any {
	return hook.Keyed[K]{Listeners: &v.exporters, Keys: func(yield func(hook.Key[K]) bool) {
		for e := range v.index.All() {
			if !yield(hookKey(e)) {
				return
			}
		}
	}}
}

func hookKey[K comparable, M any](e *index.Entry[K, *M]) hook.Key[K] {
	return hook.Key[K]{Key: e.Key, Life: e, Metric: e.Value}
}
