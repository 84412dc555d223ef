package promfast

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/index"
)

// A curry has a part for each label of a vector, or is empty if none is curried. The part is a
// zero byte for a free label. For a curried one it is a one, and then the value as in a key.
type curry string

// next returns the first label's value, and the rest. Past the end, every label is free.
func (c curry) next() (value string, isCurried bool, rest curry) {
	switch {
	case c == "":
		return "", false, ""
	case c[0] == 0:
		return "", false, c[1:]
	}
	value, after := cutValue(string(c[1:]))
	return value, true, curry(after)
}

// A label is one of a vector's, with its value if it is curried.
type label struct {
	name, value string
	isCurried   bool
}

// labels yields each label in order.
func (v *vector[M]) labels(yield func(int, label) bool) {
	rest := v.curry
	for i, name := range v.family.labels.names {
		l := label{name: name}
		l.value, l.isCurried, rest = rest.next()
		if !yield(i, l) {
			return
		}
	}
}

// freeNames returns the labels that are not curried.
func (v *vector[M]) freeNames() (free []string) {
	for _, l := range v.labels {
		if !l.isCurried {
			free = append(free, l.name)
		}
	}
	return free
}

// curryInto makes next, which is new, a view of v in which the given labels are filled in.
func (v *vector[M]) curryInto(next *vector[M], labels prometheus.Labels) error {
	var buffer [keyOnStack]byte
	parts := buffer[:0]
	left := len(labels)
	for _, l := range v.labels {
		if !l.isCurried && left > 0 {
			l.value, l.isCurried = labels[l.name]
			if l.isCurried {
				left--
			}
		}
		if l.isCurried {
			parts = appendKey(append(parts, 1), l.value)
			next.hasInvalidCurry = next.hasInvalidCurry || invalid(l.value)
		} else {
			parts = append(parts, 0)
			next.free++
		}
	}
	if left > 0 {
		_, err := v.clients().CurryWith(copyOf(labels))
		return err
	}
	next.family = v.family
	next.curry = curry(parts)
	if next.curry == "" { // the family has no labels
		next.plan.Store(v.plan.Load())
	}
	return nil
}

// withCurried returns the values of all labels. It may append them to buffer.
func (v *vector[M]) withCurried(buffer, values []string) []string {
	if v.curry == "" {
		return values
	}
	for rest := v.curry; rest != ""; {
		value, isCurried, after := rest.next()
		if !isCurried {
			value, values = values[0], values[1:]
		}
		buffer = append(buffer, value)
		rest = after
	}
	return buffer
}

func (v *vector[M]) planned() *index.Plan {
	if plan := v.plan.Load(); plan != nil {
		return plan
	}
	return v.makePlan()
}

func (v *vector[M]) makePlan() *index.Plan {
	plan := v.family.root.plan.Load()
	free := 0
	for _, l := range v.labels {
		if l.isCurried {
			plan = plan.Fix(free, l.value)
		} else {
			free++
		}
	}
	return v.plan.offer(plan)
}

// clients returns the family's vector of the client's, curried as v is.
func (v *vector[M]) clients() *prometheus.MetricVec {
	f := v.family
	root := f.client.Load()
	if root == nil {
		root = f.client.offer(prometheus.NewMetricVec(f.desc, func(values ...string) prometheus.Metric { return newStandIn(f.root, values) }))
	}
	labels := prometheus.Labels{}
	for _, l := range v.labels {
		if l.isCurried {
			labels[l.name] = l.value
		}
	}
	return must(root.CurryWith(labels))
}
