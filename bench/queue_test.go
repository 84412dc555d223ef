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

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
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

// pipes returns those whose consumers take up to batch values in a call.
func pipes[T any](batch int) []pipeImpl[T] {
	all := []pipeImpl[T]{
		{"ours", func(_, capacity int) pipe[T] { return ourPipe[T](capacity, batch) }},
		{"channel", func(shards, capacity int) pipe[T] { return channelPipe[T](shards, capacity, batch) }},
		{"sixteen-mutexes", func(shards, capacity int) pipe[T] { return mutexPipe[T](shards, capacity, batch) }},
	}
	if batch == 1 {
		all = append(all, pipeImpl[T]{"xsync", xsyncPipe[T]})
	}
	return all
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
func channelPipe[T any](shards, capacity, batch int) pipe[T] {
	ch := make(chan T, shards*capacity)
	return pipe[T]{
		producer: func() func(T) { return func(v T) { ch <- v } },
		consumer: func() func() int {
			dst := make([]T, batch)
			return func() int { return receive(ch, dst) }
		},
		close: func() { close(ch) },
	}
}

// receive waits for one value, and then takes as many as are ready.
func receive[T any](ch <-chan T, dst []T) (n int) {
	v, open := <-ch
	for open {
		dst[n] = v
		n++
		if n == len(dst) {
			break
		}
		select {
		case v, open = <-ch:
		default:
			return n
		}
	}
	return n
}

// polled makes a pipe of a queue that cannot block, by yielding between tries. So it
// never sleeps, and does not do quite the same job.
func polled[T any](producer func() func(T) bool, consumer func() func() int) pipe[T] {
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
				for {
					last := closed.Load()
					n := try()
					if n > 0 || last {
						return n
					}
					runtime.Gosched()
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
		func() func() int { return func() int { _, ok := q.TryDequeue(); return count(ok) } })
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

func (r *lockedRing[T]) pop(dst []T) (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var zero T
	for ; n < len(dst) && r.head < r.tail; n++ {
		slot := &r.values[r.head&(len(r.values)-1)]
		dst[n] = *slot
		*slot = zero
		r.head++
	}
	return n
}

// mutexPipe binds each producer to a ring. A consumer stays with a ring until
// it is empty, which is the fastest policy and can starve the others.
func mutexPipe[T any](shards, capacity, batch int) pipe[T] {
	rings := many(shards, func() *lockedRing[T] {
		r := benchkit.Alone[lockedRing[T]]()
		r.values = make([]T, capacity)
		return r
	})
	var producers atomic.Int64
	return polled(
		func() func(T) bool { return rings[int(producers.Add(1))%shards].push },
		func() func() int {
			at, dst := benchkit.Alone[int](), make([]T, batch)
			*at = int(seed()>>8) % shards
			return func() int {
				for range shards {
					n := rings[*at].pop(dst)
					if n > 0 {
						return n
					}
					*at = (*at + 1) % shards
				}
				return 0
			}
		})
}

type crowd struct{ producers, consumers, capacity int }

// An operation is one value's passage, with the work after its push and pop.
func benchmarkPipes[T any](b *testing.B, bytes int, between time.Duration, c crowd, batch int) {
	row := fmt.Sprintf("bytes=%d/work=%v/%d-to-%d", bytes, between, c.producers, c.consumers)
	if batch > 1 {
		row += fmt.Sprint("/batch=", batch)
	}
	if c.capacity != usualCapacity {
		row += fmt.Sprint("/capacity=", c.capacity)
	}
	for _, im := range pipes[T](batch) {
		runUntiered(b, row+"/impl="+im.name, func(b *testing.B) {
			p, work := im.create(min(16, c.producers), c.capacity), benchkit.WorkOf(between)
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
						work.Do()
					}
					return n
				}
				if i < c.producers {
					push := p.producer()
					for range (b.N + i) / c.producers {
						start := lap.start()
						push(v)
						lap.stop(start)
						work.Do()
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
	usual := crowd{8, 8, usualCapacity}
	for _, between := range works {
		for _, c := range []crowd{{16, 1, usualCapacity}, usual} {
			benchmarkPipes[small](b, 8, between, c, 1)
		}
		benchmarkPipes[large](b, 256, between, usual, 1)
	}
	benchmarkPipes[small](b, 8, 0, usual, 64)
	benchmarkPipes[large](b, 256, 0, usual, 64)
	for _, c := range []crowd{{1, 1, usualCapacity}, {1, 16, usualCapacity}, {1000, 1000, usualCapacity}, {8, 8, 1}, {8, 8, 16}, {8, 8, 1 << 17}} {
		benchmarkPipes[small](b, 8, 0, c, 1)
	}
	for _, goroutines := range []int{1, 16} {
		compare(b, fmt.Sprint("push-then-pop/goroutines=", goroutines), goroutines, shared(benchkit.SendReceive)...)
	}
}
