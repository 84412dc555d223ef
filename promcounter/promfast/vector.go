package promfast

import (
	"maps"
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/index"
	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
)

// A vector is a view of a family, in which some labels may be curried. M is the type of a series.
type vector[M any] struct {
	family *family[M]
	curry  curry
	free   int // how many labels are not curried

	// plan hashes the values that are not curried, as if the others stood with them. A curried
	// vector makes it at its second lookup, since many are curried for just one.
	plan        lazy[index.Plan]
	hasLookedUp atomic.Bool

	hasInvalidCurry bool // see locate
}

// A lookup gathers this many values, or bytes of a key, on its stack.
const (
	valuesOnStack = 12
	keyOnStack    = 256
)

// init makes v the root of a new family. like is the client's vector for the same options.
func (v *vector[M]) init(like prometheus.Collector, h heading, names []string, newSeries func(*naming, []byte) *entry[M]) {
	desc := encode.DescOf(like)
	labels := &labelling{names: slices.Clone(names), layout: encode.NewLayout(desc, names)}
	v.family = &family[M]{naming: &naming{desc, labels}, heading: h, newSeries: newSeries, root: v}
	labels.leftToClient.Store(!v.family.hasPlainNames())
	v.free = len(names)
	v.plan.Store(index.PlanForStrings(len(names)))
}

// byValues is GetMetricWithLabelValues.
func (v *vector[M]) byValues(values []string) (metric M, err error) {
	e, err := v.entryFor(values)
	if err != nil {
		return metric, err
	}
	return e.Value.metric, nil
}

// mustFind is WithLabelValues. It repeats entryFor's fast path, to save a call.
func (v *vector[M]) mustFind(values []string) M {
	if v.curry == "" { // and so it has its plan
		e := v.family.series.First(v.plan.Load(), values)
		if e != nil && hasValues(e.Key, values) {
			return e.Value.metric
		}
	}
	return must(v.entryFor(values)).Value.metric
}

func (v *vector[M]) entryFor(values []string) (*entry[M], error) {
	if len(values) != v.free {
		return v.create(values)
	}
	var buffer [valuesOnStack]string
	all := v.withCurried(buffer[:0], values)
	var e *entry[M]
	if v.plan.Load() == nil && v.claimFirstLookup() {
		e = v.family.series.First(v.family.root.plan.Load(), all)
	} else {
		e = v.family.series.First(v.planned(), values)
	}
	if e != nil && hasValues(e.Key, all) {
		return e, nil
	}
	return v.create(values)
}

func (v *vector[M]) claimFirstLookup() bool { return !v.hasLookedUp.Swap(true) }

// create is for values that entryFor has not found. They may be wrong, or have the hash of
// another series.
func (v *vector[M]) create(values []string) (*entry[M], error) {
	if !v.accepts(values) {
		_, err := v.clients().GetMetricWithLabelValues(slices.Clone(values)...)
		return nil, err
	}
	var buffer [keyOnStack]byte
	hash, key := v.locate(buffer[:0], values)
	if v.hasInvalidCurry {
		v.family.labels.leftToClient.Store(true)
	}
	return v.family.insert(hash, key), nil
}

// accepts reports whether the client would.
func (v *vector[M]) accepts(values []string) bool {
	return len(values) == v.free && !slices.ContainsFunc(values, invalid)
}

func invalid(value string) bool { return !utf8.ValidString(value) }

// locate returns the hash and the key for values that v accepts.
//
// The client accepts invalid UTF-8 in a curried value, and refuses the same value in a lookup.
// So such a series gets another hash, under which First never finds it.
func (v *vector[M]) locate(buffer []byte, values []string) (hash uint64, key []byte) {
	hash = v.planned().HashStrings(values)
	if v.hasInvalidCurry {
		hash ^= 1
	}
	var all [valuesOnStack]string
	return hash, appendKey(buffer, v.withCurried(all[:0], values)...)
}

// byLabels is GetMetricWith.
func (v *vector[M]) byLabels(labels prometheus.Labels) (metric M, err error) {
	var buffer [valuesOnStack]string
	values, ok := v.inOrder(buffer[:0], labels)
	if ok {
		metric, err = v.byValues(values)
	}
	if !ok || err != nil {
		_, err = v.clients().GetMetricWith(copyOf(labels))
	}
	return metric, err
}

// inOrder appends the values of labels to an empty list, and returns false unless it has just the free names.
func (v *vector[M]) inOrder(values []string, labels prometheus.Labels) (_ []string, ok bool) {
	rest := v.curry
	for _, name := range v.family.labels.names { // v.labels would add a third to the lookup
		var isCurried bool
		if rest != "" {
			_, isCurried, rest = rest.next()
		}
		if isCurried {
			continue
		}
		value, ok := labels[name]
		if !ok {
			return nil, false
		}
		values = append(values, value)
	}
	return values, len(labels) == len(values)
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

// DeleteLabelValues removes the series with the given label values, and reports whether
// there was one. The next lookup starts a fresh series.
func (v *vector[M]) DeleteLabelValues(lvs ...string) bool {
	if !v.accepts(lvs) {
		return false
	}
	var buffer [keyOnStack]byte
	hash, key := v.locate(buffer[:0], lvs)
	return v.family.remove(hash, string(key))
}

// Delete is DeleteLabelValues for values by name.
func (v *vector[M]) Delete(labels prometheus.Labels) bool {
	var buffer [valuesOnStack]string
	values, ok := v.inOrder(buffer[:0], labels)
	return ok && v.DeleteLabelValues(values...)
}

// DeletePartialMatch removes every series that has the given labels, and returns how many.
// As with the client, it does not confine itself to the curried values.
func (v *vector[M]) DeletePartialMatch(labels prometheus.Labels) int {
	type wanted struct {
		at    int
		value string
	}
	var all []wanted
	for at, l := range v.labels {
		if value, isGiven := labels[l.name]; isGiven && !l.isCurried {
			all = append(all, wanted{at, value})
		}
	}
	if len(all) < len(labels) {
		return 0
	}
	return v.family.removeIf(func(key string) bool {
		return !slices.ContainsFunc(all, func(w wanted) bool { return valueAt(key, w.at) != w.value })
	})
}

// Reset removes every series, even when called on a curried vector.
func (v *vector[M]) Reset() { v.family.removeIf(func(string) bool { return true }) }

// Describe implements prometheus.Collector.
func (v *vector[M]) Describe(ch chan<- *prometheus.Desc) { ch <- v.family.desc }

// Collect implements prometheus.Collector. However slowly ch is read, no other call waits for it.
func (v *vector[M]) Collect(ch chan<- prometheus.Metric) { v.family.collect(ch) }

func (v *vector[M]) exposable() exposable { return v.family }
