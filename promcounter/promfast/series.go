package promfast

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/atomiccounter/atomiccounter/internal/index"
)

// A series is what every counter, gauge and histogram has beside its value. M is the interface
// that its vector returns.
type series[M any] struct {
	entry index.Entry[string, member[M]]
}

type entry[M any] = index.Entry[string, member[M]]

// A member is the part of a series that its family sees.
type member[M any] struct {
	metric  M
	naming  *naming
	created int64 // in Unix nanoseconds
	written lazy[written]
	listed  bool // in the family's order; guarded by that
}

// written is what the client's data model needs of a series. It is larger than all the rest, so
// it is made by Write, and kept only in a large family. With our own registry it is never made.
type written struct {
	labels  []*dto.LabelPair
	created timestamppb.Timestamp
}

// init returns the series's entry.
func (s *series[M]) init(n *naming, key string, metric M) *entry[M] {
	s.entry.Key = key
	s.entry.Value.metric = metric
	s.entry.Value.naming = n
	s.entry.Value.created = time.Now().UnixNano()
	return &s.entry
}

func (s *series[M]) Desc() *prometheus.Desc { return s.entry.Value.naming.desc }

func (s *series[M]) Describe(ch chan<- *prometheus.Desc) { ch <- s.Desc() }

func (s *series[M]) Collect(ch chan<- prometheus.Metric) {
	ch <- any(s.entry.Value.metric).(prometheus.Metric)
}

func (s *series[M]) written() *written {
	m := &s.entry.Value
	if w := m.written.Load(); w != nil {
		return w
	}
	w := &written{labels: m.naming.pairs(s.entry.Key)}
	w.created.Seconds = m.created / 1e9
	w.created.Nanos = int32(m.created % 1e9)
	if m.naming.labels == nil || !m.naming.labels.isLarge.Load() {
		return w
	}
	return m.written.offer(w)
}

// pairs returns the labels of the series with the given key.
func (n *naming) pairs(key string) []*dto.LabelPair {
	if n.labels == nil {
		return prometheus.MakeLabelPairs(n.desc, nil)
	}
	return n.labels.layout.Pairs(appendValues(make([]string, 0, len(n.labels.names)), key))
}

// A lazy is a part that most series never need.
type lazy[T any] struct{ atomic.Pointer[T] }

// offer sets the part unless it is set, and returns it.
func (l *lazy[T]) offer(part *T) *T {
	l.CompareAndSwap(nil, part)
	return l.Load()
}

// get returns the part, which starts as a zero T.
func (l *lazy[T]) get() *T {
	if part := l.Load(); part != nil {
		return part
	}
	return l.offer(new(T))
}
