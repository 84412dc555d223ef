package promfast

import (
	"maps"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/index"
)

// A vector is the client's MetricVec behind a cache that takes no lock. The MetricVec
// holds the series, checks every new label value and makes every error. The cache only
// ever repeats its answers. M is the type of a series.
type vector[M any] struct {
	truth *prometheus.MetricVec
	cache *cache[M] // shared with every curried form

	// Once labels are curried, filled has their values in place, and free lists the
	// positions of the others.
	filled []string
	free   []int
}

// A cache finds a series by the hash of all its label values. Of two series with the
// same hash, which is as good as impossible, only the first is cached.
type cache[M any] struct {
	names  []string
	plan   *index.Plan
	series index.Index[index.Hash, cached[M]]

	// mu is held from the MetricVec's answer until it is cached, and throughout a delete.
	// So once a delete returns, no series that it took is in the cache, or on its way.
	mu sync.Mutex
}

type cached[M any] struct {
	values []string
	metric M
}

// With more labels than this, a lookup that must first put values in order goes to the
// MetricVec, since the list would not fit on the stack.
const maxLabels = 16

func newVector[M any](desc *prometheus.Desc, names []string, newSeries func(values ...string) prometheus.Metric) vector[M] {
	v := vector[M]{
		truth:  prometheus.NewMetricVec(desc, newSeries),
		cache:  &cache[M]{names: slices.Clone(names), plan: index.PlanForStrings(len(names))},
		filled: make([]string, len(names)),
	}
	for i := range names {
		v.free = append(v.free, i)
	}
	return v
}

func (v *vector[M]) curried() bool { return len(v.free) < len(v.filled) }

// find returns the series with the given values, one for each label.
func (c *cache[M]) find(values []string) (metric M, ok bool) {
	e, _ := c.series.Find(c.plan.HashStrings(values))
	if e == nil || !slices.Equal(e.Value.values, values) {
		return metric, false
	}
	return e.Value.metric, true
}

// byValues is GetMetricWithLabelValues.
func (v *vector[M]) byValues(values []string) (M, error) {
	if len(values) == len(v.filled) && !v.curried() {
		// This is cache.find, without the call.
		e, _ := v.cache.series.Find(v.cache.plan.HashStrings(values))
		if e != nil && slices.Equal(e.Value.values, values) {
			return e.Value.metric, nil
		}
	}
	return v.byOtherValues(values)
}

// byOtherValues is for a series that is not cached, and for curried vectors.
func (v *vector[M]) byOtherValues(values []string) (M, error) {
	var buffer [maxLabels]string
	all, ok := v.completeValues(buffer[:0], values)
	return v.get(all, ok, func() (prometheus.Metric, error) { return v.truth.GetMetricWithLabelValues(values...) })
}

// byLabels is GetMetricWith.
func (v *vector[M]) byLabels(labels prometheus.Labels) (M, error) {
	var buffer [maxLabels]string
	all, ok := v.completeLabels(buffer[:0], labels)
	return v.get(all, ok, func() (prometheus.Metric, error) { return v.truth.GetMetricWith(copyOf(labels)) })
}

// copyOf lets the caller's map stay on its stack. The client's lookup, or maps.Clone,
// would move it to the heap in every call.
func copyOf(labels prometheus.Labels) prometheus.Labels {
	if labels == nil {
		return nil
	}
	copied := make(prometheus.Labels, len(labels))
	maps.Copy(copied, labels)
	return copied
}

// completeValues returns the values of all labels, curried or not, in buffer. It returns
// false if that is too small, or the client would refuse the given ones.
func (v *vector[M]) completeValues(buffer, values []string) (all []string, ok bool) {
	if !v.curried() {
		return values, len(values) == len(v.free)
	}
	if len(values) != len(v.free) || len(v.filled) > cap(buffer) {
		return nil, false
	}
	all = buffer[:len(v.filled)]
	copy(all, v.filled)
	for i, at := range v.free {
		all[at] = values[i]
	}
	return all, true
}

// completeLabels is completeValues for values by name.
func (v *vector[M]) completeLabels(buffer []string, labels prometheus.Labels) (all []string, ok bool) {
	if len(labels) != len(v.free) || len(v.filled) > cap(buffer) {
		return nil, false
	}
	all = buffer[:len(v.filled)]
	copy(all, v.filled)
	for _, at := range v.free {
		all[at], ok = labels[v.cache.names[at]]
		if !ok {
			return nil, false
		}
	}
	return all, true
}

// get returns the series with all the given values from the cache, or else caches what
// ask returns. If the values are not known, it only asks.
func (v *vector[M]) get(all []string, known bool, ask func() (prometheus.Metric, error)) (series M, err error) {
	if known {
		if metric, ok := v.cache.find(all); ok {
			return metric, nil
		}
		v.cache.mu.Lock()
		defer v.cache.mu.Unlock()
	}
	metric, err := ask()
	if err != nil {
		return series, err
	}
	series = metric.(M)
	if known && !slices.ContainsFunc(all, invalid) {
		v.cache.insert(slices.Clone(all), series)
	}
	return series, nil
}

// The client takes invalid UTF-8 in a curried value, and must still refuse it in any other.
func invalid(value string) bool { return !utf8.ValidString(value) }

func (c *cache[M]) insert(values []string, metric M) {
	c.series.Insert(c.plan.HashStrings(values), 0, func() *index.Entry[index.Hash, cached[M]] {
		return &index.Entry[index.Hash, cached[M]]{Value: cached[M]{values, metric}}
	})
}

func (v *vector[M]) curry(labels prometheus.Labels) (vector[M], error) {
	truth, err := v.truth.CurryWith(labels)
	if err != nil {
		return vector[M]{}, err
	}
	curried := vector[M]{truth: truth, cache: v.cache, filled: slices.Clone(v.filled)}
	for _, at := range v.free {
		if value, ok := labels[v.cache.names[at]]; ok {
			curried.filled[at] = value
		} else {
			curried.free = append(curried.free, at)
		}
	}
	return curried, nil
}

// DeleteLabelValues removes the series with the given label values, and reports whether
// there was one. The next lookup starts a fresh series.
func (v *vector[M]) DeleteLabelValues(lvs ...string) bool {
	v.cache.mu.Lock()
	defer v.cache.mu.Unlock()
	v.cache.evict(v.completeValues(make([]string, 0, len(v.filled)), lvs))
	return v.truth.DeleteLabelValues(lvs...)
}

// Delete is DeleteLabelValues for values by name.
func (v *vector[M]) Delete(labels prometheus.Labels) bool {
	v.cache.mu.Lock()
	defer v.cache.mu.Unlock()
	v.cache.evict(v.completeLabels(make([]string, 0, len(v.filled)), labels))
	return v.truth.Delete(labels)
}

// DeletePartialMatch removes every series that has the given labels, and returns how many.
// As with the client, it does not confine itself to the curried values.
func (v *vector[M]) DeletePartialMatch(labels prometheus.Labels) int {
	v.cache.mu.Lock()
	defer v.cache.mu.Unlock()
	deleted := v.truth.DeletePartialMatch(labels)
	if deleted > 0 { // the client also drops any series whose hash is that of a match
		v.cache.clear()
	}
	return deleted
}

// Reset removes every series, even when called on a curried vector.
func (v *vector[M]) Reset() {
	v.cache.mu.Lock()
	defer v.cache.mu.Unlock()
	v.cache.clear()
	v.truth.Reset()
}

// Describe is for the registry.
func (v *vector[M]) Describe(ch chan<- *prometheus.Desc) { v.truth.Describe(ch) }

// Collect is for the registry.
func (v *vector[M]) Collect(ch chan<- prometheus.Metric) { v.truth.Collect(ch) }

func (c *cache[M]) evict(values []string, known bool) {
	if known {
		c.series.Remove(c.plan.HashStrings(values))
	}
}

func (c *cache[M]) clear() {
	for e := range c.series.All() {
		c.series.Remove(e.Key)
	}
}
