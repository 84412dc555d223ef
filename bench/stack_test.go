//go:build unix

package bench

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/benchkit"
	"github.com/atomiccounter/atomiccounter/stack"
)

type (
	small = int64
	large = [256]byte
)

var works = []time.Duration{0, 100 * time.Nanosecond, time.Microsecond}

type lifo[T any] interface {
	Push(T)
	Pop() (T, bool)
}

type lockedSlice[T any] struct {
	mu     sync.Mutex
	values []T
}

func (s *lockedSlice[T]) Push(v T) {
	s.mu.Lock()
	s.values = append(s.values, v)
	s.mu.Unlock()
}

func (s *lockedSlice[T]) Pop() (v T, ok bool) {
	s.mu.Lock()
	if last := len(s.values) - 1; last >= 0 {
		v, s.values[last], s.values, ok = s.values[last], v, s.values[:last], true
	}
	s.mu.Unlock()
	return v, ok
}

// treiber is the textbook's stack: a node from the heap, and no backoff.
type treiber[T any] struct {
	head atomic.Pointer[treiberNode[T]]
}

type treiberNode[T any] struct {
	value T
	next  *treiberNode[T]
}

func (s *treiber[T]) Push(v T) {
	for n := (&treiberNode[T]{value: v}); ; {
		if n.next = s.head.Load(); s.head.CompareAndSwap(n.next, n) {
			return
		}
	}
}

func (s *treiber[T]) Pop() (v T, ok bool) {
	for {
		if n := s.head.Load(); n == nil {
			return v, false
		} else if s.head.CompareAndSwap(n, n.next) {
			return n.value, true
		}
	}
}

type stackImpl[T any] struct {
	name  string
	stack lifo[T]
}

func stacks[T any]() []stackImpl[T] {
	return []stackImpl[T]{
		{"ours", benchkit.Alone[stack.Stack[T]]()},
		{"mutex", benchkit.Alone[lockedSlice[T]]()},
		{"treiber", benchkit.Alone[treiber[T]]()},
	}
}

// An operation is a push and a pop, with the work after each.
func benchmarkStacks[T any](b *testing.B, bytes int, between time.Duration, goroutines int) {
	for _, im := range stacks[T]() {
		runUntiered(b, fmt.Sprintf("bytes=%d/work=%v/goroutines=%d/impl=%s", bytes, between, goroutines, im.name), func(b *testing.B) {
			s, work, watch := im.stack, workOf(between), startStopwatch(b)
			share(b.N, goroutines, func(n int) {
				var v T
				lap := newLap(b)
				for range n {
					start := lap.start()
					s.Push(v)
					lap.stop(start)
					work.do()
					start = lap.start()
					s.Pop()
					lap.stop(start)
					work.do()
				}
				watch.merge(&lap)
			})
			watch.report(b, "p99-ns/op")
		})
	}
}

func BenchmarkStack(b *testing.B) {
	for _, between := range works {
		counts := []int{1, 8, 32}
		if between == 0 {
			counts = append(counts, 256, 2000)
		}
		for _, goroutines := range counts {
			benchmarkStacks[small](b, 8, between, goroutines)
		}
		for _, goroutines := range counts[:3] {
			benchmarkStacks[large](b, 256, between, goroutines)
		}
	}
}
