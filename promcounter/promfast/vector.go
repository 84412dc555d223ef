package promfast

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/index"
)

// A vector is a view of a family, in which some labels may be curried. M is the type of a series.
type vector[M any] struct {
	family *family[M]
	plan   *index.Plan // hashes the values that are not curried, as if the others stood with them
	free   []string    // the names that are not curried
	curry  []curried   // for each label; nil if none is curried

	hasInvalidCurry bool // see locate

	client *prometheus.MetricVec // the family's, curried in the same way
}

type curried struct {
	value string
	isSet bool
}

// A lookup gathers this many values, or bytes of a key, on its stack.
const (
	valuesOnStack = 12
	keyOnStack    = 256
)

func newVector[M any](like prometheus.Collector, names []string, newSeries func(*family[M], []byte) *entry[M]) vector[M] {
	f := newFamily(like, names, newSeries)
	root := &vector[M]{family: f, plan: index.PlanForStrings(len(names)), free: f.names}
	f.client = prometheus.NewMetricVec(f.desc, func(values ...string) prometheus.Metric { return newStandIn(root, values) })
	root.client = f.client
	return *root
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
	if v.curry == nil {
		e := v.family.series.First(v.plan, values)
		if e != nil && hasValues(e.Key, values) {
			return e.Value.metric
		}
	}
	return must(v.entryFor(values)).Value.metric
}

func (v *vector[M]) entryFor(values []string) (*entry[M], error) {
	e := v.family.series.First(v.plan, values)
	var buffer [valuesOnStack]string
	if e != nil && hasValues(e.Key, v.withCurried(buffer[:0], values)) {
		return e, nil
	}
	return v.create(values)
}

// withCurried returns the values of all labels. It may append them to buffer.
func (v *vector[M]) withCurried(buffer, values []string) []string {
	if v.curry == nil {
		return values
	}
	for _, c := range v.curry {
		if !c.isSet {
			c.value, values = values[0], values[1:]
		}
		buffer = append(buffer, c.value)
	}
	return buffer
}

// create is for values that entryFor has not found. They may be wrong, or have the hash of
// another series.
func (v *vector[M]) create(values []string) (*entry[M], error) {
	if !v.accepts(values) {
		_, err := v.client.GetMetricWithLabelValues(slices.Clone(values)...)
		return nil, err
	}
	var buffer [keyOnStack]byte
	hash, key := v.locate(buffer[:0], values)
	if v.hasInvalidCurry {
		v.family.needsClient.Store(true)
	}
	return v.family.insert(hash, key), nil
}

// accepts reports whether the client would.
func (v *vector[M]) accepts(values []string) bool {
	return len(values) == len(v.free) && !slices.ContainsFunc(values, invalid)
}

func invalid(value string) bool { return !utf8.ValidString(value) }

// locate returns the hash and the key for values that v accepts.
//
// The client accepts invalid UTF-8 in a curried value, and refuses the same value in a lookup.
// So such a series gets another hash, under which First never finds it.
func (v *vector[M]) locate(buffer []byte, values []string) (hash uint64, key []byte) {
	hash = v.plan.HashStrings(values)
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
		_, err = v.client.GetMetricWith(copyOf(labels))
	}
	return metric, err
}

// inOrder appends the values of labels, and returns false unless it has just the free names.
func (v *vector[M]) inOrder(values []string, labels prometheus.Labels) (_ []string, ok bool) {
	for _, name := range v.free {
		value, ok := labels[name]
		if !ok {
			return nil, false
		}
		values = append(values, value)
	}
	return values, len(labels) == len(v.free)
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

func (v *vector[M]) curryWith(labels prometheus.Labels) (vector[M], error) {
	own := make(prometheus.Labels, len(labels)) // the values may be parts of a reused buffer
	for name, value := range labels {
		own[name] = strings.Clone(value)
	}
	client, err := v.client.CurryWith(own)
	if err != nil {
		return vector[M]{}, err
	}
	next := vector[M]{family: v.family, plan: v.plan, client: client, curry: make([]curried, len(v.family.names))}
	copy(next.curry, v.curry)
	for i, name := range v.family.names {
		value, isGiven := own[name]
		if isGiven {
			next.curry[i] = curried{value, true}
			next.plan = next.plan.Fix(len(next.free), value)
		} else if !next.curry[i].isSet {
			next.free = append(next.free, name)
		}
	}
	next.hasInvalidCurry = slices.ContainsFunc(next.curry, func(c curried) bool { return invalid(c.value) })
	return next, nil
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
	for name, value := range labels {
		if !slices.Contains(v.free, name) {
			return 0
		}
		all = append(all, wanted{slices.Index(v.family.names, name), value})
	}
	return v.family.removeIf(func(key string) bool {
		return !slices.ContainsFunc(all, func(w wanted) bool { return valueAt(key, w.at) != w.value })
	})
}

// Reset removes every series, even when called on a curried vector.
func (v *vector[M]) Reset() { v.family.removeIf(func(string) bool { return true }) }

// Describe is for the registry.
func (v *vector[M]) Describe(ch chan<- *prometheus.Desc) { ch <- v.family.desc }

// Collect is for the registry. However slowly ch is read, no other call waits for it.
func (v *vector[M]) Collect(ch chan<- prometheus.Metric) {
	for _, e := range v.family.sorted() {
		ch <- any(e.Value.metric).(prometheus.Metric)
	}
}

// only returns the one series of a new vector that has no labels.
func only[M any](v vector[M]) M {
	v.family.lone = v.family
	return must(v.byValues(nil))
}
