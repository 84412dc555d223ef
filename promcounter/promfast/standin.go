package promfast

import "github.com/prometheus/client_golang/prometheus"

// promhttp's counting wrappers take only the client's vector. So they get the family's, whose
// children are stand-ins. A stand-in looks our series up at each write, so no count goes to a
// series that has been deleted.
type standIn[M any] struct {
	prometheus.Counter // nil; promhttp calls only the methods below
	root               *vector[M]
	values             []string
}

// newStandIn makes a child of the client's vector, which happens only for counters.
func newStandIn[M any](root *vector[M], values []string) prometheus.Metric {
	root.family.hasStandIns.Store(true)
	copied := appendValues(nil, string(appendKey(nil, values...)))
	return &standIn[M]{root: root, values: copied}
}

func (s *standIn[M]) find() *counter {
	metric, err := s.root.byValues(s.values)
	if err != nil { // a curried value is invalid, which the client lets through
		all := prometheus.Labels{}
		for i, name := range s.root.family.labels.names {
			all[name] = s.values[i]
		}
		var curried vector[M]
		_ = s.root.curryInto(&curried, all) // they are the right names
		metric = must(curried.byValues(nil))
	}
	return any(metric).(*counter)
}

func (s *standIn[M]) Add(v float64) { s.find().Add(v) }

func (s *standIn[M]) AddWithExemplar(v float64, labels prometheus.Labels) {
	s.find().AddWithExemplar(v, labels)
}

// asClients must not reach users, since it cannot collect or delete.
func (v *CounterVec) asClients() *prometheus.CounterVec {
	return &prometheus.CounterVec{MetricVec: v.clients()}
}
