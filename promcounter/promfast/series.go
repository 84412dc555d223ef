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
	extras  lazy[extras[M]]
	life    life
	listed  bool // in the family's order; guarded by that
	wasSet  bool // a gauge's, kept here because it fits in the padding
}

// extras are larger than all the rest of a series, and with our own registry they are seldom made.
type extras[M any] struct {
	// The client's data model needs these. Write makes them, and keeps them only in a large family.
	labels  []*dto.LabelPair
	created timestamppb.Timestamp

	successor lazy[link[M]] // once the series has expired, and has found one
	linkToIt  lazy[link[M]] // once it is another's successor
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

// extras returns the series's extras, which it may not keep.
func (s *series[M]) extras() *extras[M] {
	m := &s.entry.Value
	if m.extras.Load() != nil || m.naming.labels != nil && m.naming.labels.isLarge.Load() {
		return keptExtrasOf(&s.entry)
	}
	return newExtras(&s.entry)
}

func keptExtrasOf[M any](e *entry[M]) *extras[M] {
	slot := &e.Value.extras
	if kept := slot.Load(); kept != nil {
		return kept
	}
	return slot.offer(newExtras(e))
}

func newExtras[M any](e *entry[M]) *extras[M] {
	m := &e.Value
	fresh := &extras[M]{labels: m.naming.pairs(e.Key)}
	fresh.created.Seconds = m.created / 1e9
	fresh.created.Nanos = int32(m.created % 1e9)
	return fresh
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
