//go:build unix

package bench

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

type (
	small = int64
	large = [256]byte
)

var works = []time.Duration{0, 100 * time.Nanosecond, time.Microsecond}

// treiber is the textbook's stack: a node from the heap, and no backoff.
type treiber[T any] struct {
	head atomic.Pointer[treiberNode[T]]
}

type treiberNode[T any] struct {
	value T
	next  *treiberNode[T]
}

func (s *treiber[T]) Push(v T) {
	n := &treiberNode[T]{value: v}
	for {
		n.next = s.head.Load()
		if s.head.CompareAndSwap(n.next, n) {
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

func stacks[T any](work benchkit.Work) []impl {
	return shared(benchkit.PushPop[T](work),
		impl{"treiber", func() loop { return benchkit.PushPopOn(benchkit.Alone[treiber[T]](), work).Loop }})
}

func benchmarkStacks[T any](b *testing.B, bytes int, between time.Duration, goroutines int) {
	if !rt.PureGo { // the tier does not affect a stack
		row := fmt.Sprintf("bytes=%d/work=%v/goroutines=%d", bytes, between, goroutines)
		compare(b, row, goroutines, stacks[T](benchkit.WorkOf(between))...)
	}
}

func BenchmarkStack(b *testing.B) {
	for _, between := range works {
		counts := []int{1, 16}
		if between == 0 {
			counts = append(counts, 2000)
		}
		for _, goroutines := range counts {
			benchmarkStacks[small](b, 8, between, goroutines)
		}
		for _, goroutines := range counts[:2] {
			benchmarkStacks[large](b, 256, between, goroutines)
		}
	}
}
