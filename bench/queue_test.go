//go:build unix

package bench

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/puzpuzpuz/xsync/v4"

	"github.com/atomiccounter/atomiccounter/internal/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/testkit"
	"github.com/atomiccounter/atomiccounter/queue"
)

// A pipe is a blocking queue. A pop returns how many values it took, which is 0
// once the pipe is closed and empty.
type pipe[T any] struct {
	producer func() (push func(T))
	consumer func() (pop func() int)
	close    func()
}

// Every pipe gets the same room in all: capacity for each of shards.
type pipeImpl[T any] struct {
	name   string
	create func(shards, capacity int) pipe[T]
}

func pipes[T any]() []pipeImpl[T] {
	return []pipeImpl[T]{
		{"ours", func(_, capacity int) pipe[T] { return ourPipe[T](capacity, 1) }},
		{"ours-batch", func(_, capacity int) pipe[T] { return ourPipe[T](capacity, 64) }},
		{"channel", channelPipe[T]},
		{"sixteen-mutexes", mutexPipe[T]},
		{"xsync", xsyncPipe[T]},
	}
}

func ourPipe[T any](capacity, batch int) pipe[T] {
	q := queue.New[T](capacity)
	return pipe[T]{
		producer: func() func(T) { p := q.Producer(); return func(v T) { p.Push(ctx, v) } },
		consumer: func() func() int {
			if batch == 1 {
				return func() int { _, err := q.Pop(ctx); return count(err == nil) }
			}
			dst := make([]T, batch)
			return func() int { n, _ := q.PopBatch(ctx, dst); return n }
		},
		close: q.Close,
	}
}

func count(took bool) int {
	if took {
		return 1
	}
	return 0
}

// channelPipe does not select on a context, which favours it.
func channelPipe[T any](shards, capacity int) pipe[T] {
	ch := make(chan T, shards*capacity)
	return pipe[T]{
		producer: func() func(T) { return func(v T) { ch <- v } },
		consumer: func() func() int { return func() int { _, ok := <-ch; return count(ok) } },
		close:    func() { close(ch) },
	}
}

// polled makes a pipe of a queue that cannot block, by yielding between tries.
func polled[T any](producer func() func(T) bool, consumer func() func() bool) pipe[T] {
	closed := benchkit.Alone[atomic.Bool]()
	return pipe[T]{
		producer: func() func(T) {
			try := producer()
			return func(v T) {
				for !try(v) {
					runtime.Gosched()
				}
			}
		},
		consumer: func() func() int {
			try := consumer()
			return func() int {
				for ; ; runtime.Gosched() {
					if last := closed.Load(); try() {
						return 1
					} else if last {
						return 0
					}
				}
			}
		},
		close: func() { closed.Store(true) },
	}
}

func xsyncPipe[T any](shards, capacity int) pipe[T] {
	q := xsync.NewMPMCQueue[T](shards * capacity)
	return polled(
		func() func(T) bool { return q.TryEnqueue },
		func() func() bool { return func() bool { _, ok := q.TryDequeue(); return ok } })
}

type lockedRing[T any] struct {
	mu         sync.Mutex
	head, tail int
	values     []T // a power of two
}

func (r *lockedRing[T]) push(v T) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tail-r.head == len(r.values) {
		return false
	}
	r.values[r.tail&(len(r.values)-1)] = v
	r.tail++
	return true
}

func (r *lockedRing[T]) pop() (v T, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ok = r.head < r.tail; ok {
		slot := &r.values[r.head&(len(r.values)-1)]
		v, *slot = *slot, v
		r.head++
	}
	return v, ok
}

// mutexPipe binds each producer to a ring. A consumer stays with a ring until
// it is empty, which is the fastest policy and can starve the others.
func mutexPipe[T any](shards, capacity int) pipe[T] {
	rings := many(shards, func() *lockedRing[T] {
		r := benchkit.Alone[lockedRing[T]]()
		r.values = make([]T, capacity)
		return r
	})
	var producers atomic.Int64
	return polled(
		func() func(T) bool { return rings[int(producers.Add(1))%shards].push },
		func() func() bool {
			at := benchkit.Alone[int]()
			*at = int(seed()>>8) % shards
			return func() bool {
				for range shards {
					if _, ok := rings[*at].pop(); ok {
						return true
					}
					*at = (*at + 1) % shards
				}
				return false
			}
		})
}

type crowd struct{ producers, consumers, capacity int }

// An operation is one value's passage, with the work after its push and pop.
// With no consumers, the producer pops each value itself.
func benchmarkPipes[T any](b *testing.B, bytes int, between time.Duration, c crowd) {
	row := fmt.Sprintf("bytes=%d/work=%v/%d-to-%d", bytes, between, c.producers, c.consumers)
	if c.consumers == 0 {
		row = fmt.Sprintf("bytes=%d/work=%v/alone", bytes, between)
	}
	if c.capacity != usualCapacity {
		row += fmt.Sprint("/capacity=", c.capacity)
	}
	for _, im := range pipes[T]() {
		runUntiered(b, row+"/impl="+im.name, func(b *testing.B) {
			p, work := im.create(min(16, c.producers), c.capacity), workOf(between)
			var popped, producing atomic.Int64
			producing.Store(int64(c.producers))
			watch := startStopwatch(b)
			testkit.Parallel(c.producers+c.consumers, func(i int) {
				var v T
				lap, pop, taken := newLap(b), p.consumer(), 0
				popOnce := func() int {
					start := lap.start()
					n := pop()
					lap.stop(start)
					taken += n
					for range n {
						work.do()
					}
					return n
				}
				if i < c.producers {
					push := p.producer()
					for range (b.N + i) / c.producers {
						start := lap.start()
						push(v)
						lap.stop(start)
						if work.do(); c.consumers == 0 {
							popOnce()
						}
					}
					if producing.Add(-1) == 0 {
						p.close()
					}
				} else {
					for popOnce() > 0 {
					}
				}
				popped.Add(int64(taken))
				watch.merge(&lap)
			})
			watch.report(b, "p99-ns/op")
			testkit.Equal(b, "values popped", popped.Load(), int64(b.N))
		})
	}
}

const usualCapacity = 1024

func BenchmarkQueue(b *testing.B) {
	crowds := []crowd{{1, 0, usualCapacity}, {16, 1, usualCapacity}, {8, 8, usualCapacity}, {32, 32, usualCapacity}}
	for _, between := range works {
		for _, c := range crowds {
			benchmarkPipes[small](b, 8, between, c)
		}
		for _, c := range crowds {
			benchmarkPipes[large](b, 256, between, c)
		}
	}
	for _, c := range []crowd{{1, 1, usualCapacity}, {1, 16, usualCapacity}, {1000, 1000, usualCapacity}, {8, 8, 1}, {8, 8, 16}, {8, 8, 1 << 17}} {
		benchmarkPipes[small](b, 8, 0, c)
	}
}
