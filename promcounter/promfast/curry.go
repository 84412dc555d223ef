package promfast

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/index"
)

// A curried is one label of a curried vector.
type curried struct {
	value string
	isSet bool
}

func (v *vector[M]) isCurried(label int) bool { return v.curry != nil && v.curry[label].isSet }

// countFree returns how many labels are not curried.
func (v *vector[M]) countFree() int {
	free := len(v.family.labels.names)
	for _, c := range v.curry {
		if c.isSet {
			free--
		}
	}
	return free
}

// freeNames returns the labels that are not curried.
func (v *vector[M]) freeNames() (free []string) {
	for i, name := range v.family.labels.names {
		if !v.isCurried(i) {
			free = append(free, name)
		}
	}
	return free
}

// curryInto makes next, which is new, a view of v in which the given labels are filled in.
func (v *vector[M]) curryInto(next *vector[M], labels prometheus.Labels) error {
	names := v.family.labels.names
	next.family = v.family
	next.hasInvalidCurry = v.hasInvalidCurry
	next.curry = make([]curried, len(names))
	copy(next.curry, v.curry)
	left := len(labels)
	for i := 0; i < len(names) && left > 0; i++ {
		value, isGiven := labels[names[i]]
		if isGiven && !next.curry[i].isSet {
			next.curry[i] = curried{strings.Clone(value), true} // it may be part of a reused buffer
			next.hasInvalidCurry = next.hasInvalidCurry || invalid(value)
			left--
		}
	}
	if left == 0 {
		return nil
	}
	_, err := v.clients().CurryWith(copyOf(labels))
	return err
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

func (v *vector[M]) planned() *index.Plan {
	if plan := v.plan.Load(); plan != nil {
		return plan
	}
	return v.makePlan()
}

func (v *vector[M]) makePlan() *index.Plan {
	plan := v.family.root.plan.Load()
	free := 0
	for _, c := range v.curry {
		if c.isSet {
			plan = plan.Fix(free, c.value)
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
	for i, c := range v.curry {
		if c.isSet {
			labels[f.labels.names[i]] = c.value
		}
	}
	return must(root.CurryWith(labels))
}
