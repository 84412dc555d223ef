package promfast

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// A series is what every counter and histogram has beside its value.
type series struct {
	desc    *prometheus.Desc
	labels  []*dto.LabelPair
	created *timestamppb.Timestamp
}

func newSeries(desc *prometheus.Desc, labels []*dto.LabelPair) series {
	return series{desc, labels, timestamppb.Now()}
}

func (s *series) Desc() *prometheus.Desc { return s.desc }

func (s *series) Describe(ch chan<- *prometheus.Desc) { ch <- s.desc }

// A lazy is a part that most series never need.
type lazy[T any] struct{ atomic.Pointer[T] }

func (l *lazy[T]) get(create func() *T) *T {
	if l.Load() == nil {
		l.CompareAndSwap(nil, create())
	}
	return l.Load()
}

func zero[T any]() *T { return new(T) }
