//go:build unix

package bench

// These benchmarks run beside hogs, which are goroutines that only compute, or
// with more Ps than cores. One round of the scheduler then takes a tenth of a
// second, so each runs for a fixed time whatever -benchtime says.

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/mutex"
	"github.com/atomiccounter/atomiccounter/queue"
	"github.com/atomiccounter/atomiccounter/stack"
	"github.com/atomiccounter/atomiccounter/striped"
)

const busyTime = time.Second

// A machine is what a benchmark has to share.
type machine struct{ procs, hogs int }

func (m machine) String() string { return fmt.Sprintf("procs=%d/hogs=%d", m.procs, m.hogs) }

// measure runs f once on m, and reports its result as ns/op.
func (m machine) measure(b *testing.B, row, name string, f func(b *testing.B) float64) {
	var result float64
	var once sync.Once
	runUntiered(b, fmt.Sprintf("%s/%v/impl=%s", row, m, name), func(b *testing.B) {
		once.Do(func() {
			testkit.SetProcs(b, m.procs)
			testkit.Hogs(b, m.hogs)
			result = f(b)
		})
		b.ReportMetric(result, "ns/op")
	})
}

// throughput has each goroutine call its step, which returns how many operations
// it did, until busyTime has passed. It returns the time for one operation.
func throughput(goroutines int, newStep func() (step func() int)) float64 {
	stopped := benchkit.Alone[atomic.Bool]()
	var operations atomic.Int64
	start := time.Now()
	time.AfterFunc(busyTime, func() { stopped.Store(true) })
	testkit.Parallel(goroutines, func(int) {
		step := newStep()
		done := 0
		for !stopped.Load() {
			done += step()
		}
		operations.Add(int64(done))
	})
	return float64(time.Since(start)) / float64(operations.Load())
}

func BenchmarkBusyQueue(b *testing.B) {
	for _, c := range []struct {
		crowd
		machine
		shared bool // the producers use one handle
	}{
		{crowd{8, 8, 1024}, machine{2, 2}, false}, {crowd{8, 8, 1024}, machine{2, 16}, false},
		{crowd{8, 8, 16}, machine{2, 2}, false}, {crowd{8, 8, 16}, machine{2, 16}, false},
		{crowd{8, 8, 64}, machine{2, 16}, false},
		{crowd{64, 8, 1024}, machine{2, 16}, false},
		{crowd{1000, 4, 16}, machine{2, 0}, false}, {crowd{8, 8, 1024}, machine{64, 0}, false},
		{crowd{1, 64, 1024}, machine{64, 0}, false}, {crowd{64, 4, 1024}, machine{64, 0}, true},
	} {
		row := fmt.Sprintf("%d-to-%d/capacity=%d", c.producers, c.consumers, c.capacity)
		shards := min(16, c.producers)
		if c.shared {
			row += "/one-producer"
			shards = 1
		}
		// Beside hogs, one pusher and one consumer take turns on a P, and so use
		// one shard's room. The floor is a channel with no more than that.
		oneShard := func(_, capacity int) pipe[small] { return channelPipe[small](1, capacity, 1) }
		for _, im := range append(pipes[small](1)[:2], pipeImpl[small]{"floor-small-channel", oneShard}) {
			c.measure(b, row, im.name, func(*testing.B) float64 {
				p := im.create(shards, c.capacity)
				if c.shared {
					p.producer = sync.OnceValue(p.producer)
				}
				defer p.close()
				for range c.consumers {
					go func() {
						for pop := p.consumer(); pop() > 0; {
						}
					}()
				}
				return throughput(c.producers, func() func() int {
					push := p.producer()
					return func() int { push(0); return 1 }
				})
			})
		}
	}
}

func BenchmarkBusyStack(b *testing.B) {
	for _, m := range []machine{{2, 2}, {2, 16}, {64, 0}} {
		for _, im := range stacks[small](0) {
			m.measure(b, "goroutines=8", im.name, func(*testing.B) float64 { return throughputOf(8, 16, im.setup()) })
		}
	}
}

// throughputOf is throughput for a loop, which it runs for a few operations at a time.
func throughputOf(goroutines, few int, run loop) float64 {
	return throughput(goroutines, func() func() int {
		return func() int {
			run(few)
			return few
		}
	})
}

func BenchmarkBusyMutex(b *testing.B) {
	for _, m := range []machine{{2, 2}, {2, 16}} {
		for _, im := range locks[:2] {
			m.measure(b, "goroutines=8/outside=100ns", im.name, func(*testing.B) float64 {
				return throughputOf(8, 16, im.setup(0, benchkit.WorkOf(100)).Loop)
			})
		}
	}
	// One long hold starts starvation mode, and the lock must find its way out.
	withOurContext := lockOf("ours", func() sync.Locker { return withContext{benchkit.Alone[mutex.Mutex](), b.Context()} })
	for _, m := range []machine{{2, 0}, {16, 0}} {
		for _, im := range []lockImpl{withOurContext, locks[1]} {
			m.measure(b, "LockContext-after-a-long-hold", im.name, func(*testing.B) float64 {
				c := im.setup(benchkit.WorkOf(time.Microsecond), benchkit.WorkOf(45*time.Microsecond))
				c.Lock()
				time.AfterFunc(3*time.Millisecond, c.Unlock)
				return throughputOf(64, 1, c.Loop)
			})
		}
	}
}

// BenchmarkBusyMetrics writes from 16 goroutines, beside as many hogs.
func BenchmarkBusyMetrics(b *testing.B) {
	for _, c := range []struct {
		row   string
		impls []impl
	}{
		{"Int64", named(addOne, "ours", "atomic", "xsync")},
		{"Float64", shared(benchkit.FloatAdd)},
		{"Histogram", named(histograms(benchkit.UsualBounds), "ours", "victoria")},
		{"Sketch", named(sketches(fourDecades), "ours", "hdr")},
		{"Vec", named(countingByKey(replies(300)), "ours", "xsync")},
		{"promfast", incrementing(300)},
	} {
		for _, im := range c.impls {
			machine{2, 16}.measure(b, c.row, im.name, func(*testing.B) float64 { return throughputOf(16, 256, im.setup()) })
		}
	}
}

// An operation is the cancellation of one of 200,000 waiters.
func BenchmarkCancel(b *testing.B) {
	const waiters = 200_000
	for name, lock := range map[string]contextLock{"ours": new(mutex.Mutex), "channel": make(channelLock, 1)} {
		machine{64, 0}.measure(b, "waiters=200000", name, func(b *testing.B) float64 {
			ctx, cancel := context.WithCancel(b.Context())
			lock.LockContext(ctx)
			var begun, ended sync.WaitGroup
			begun.Add(waiters)
			for range waiters {
				ended.Go(func() {
					begun.Done()
					lock.LockContext(ctx)
				})
			}
			begun.Wait()
			time.Sleep(200 * time.Millisecond) // for the last to park
			start := time.Now()
			cancel()
			ended.Wait()
			return float64(time.Since(start)) / waiters
		})
	}
}

// p99 returns the 99th percentile of what sample returns over twice busyTime.
func p99(sample func() int64) float64 {
	var samples []int64
	for start := time.Now(); time.Since(start) < 2*busyTime || len(samples) < 100; {
		samples = append(samples, sample())
	}
	slices.Sort(samples)
	return float64(samples[len(samples)*99/100])
}

// BenchmarkBusyCall gives the 99th percentile of a call that must not wait, while
// two other goroutines loop on the same call.
func BenchmarkBusyCall(b *testing.B) {
	q, ch := queue.New[int](1024), make(chan int, 1024)
	p := q.Producer()
	quota, word := striped.NewQuota(10_000), benchkit.NewSharedQuota(10_000)
	quota.TryAcquire(5000)
	word.TryAcquire(5000)
	lifo, locked := new(stack.Stack[int]), new(benchkit.LockedSlice[int])
	keys, sum := new(striped.Map[int]), new(striped.Float64)
	refusing := func(q limiter) func() {
		return func() {
			q.TryAcquire(1)
			q.TryAcquire(5000)
			q.Release(1)
		}
	}
	for _, c := range []struct {
		row, impl string
		call      func()
	}{
		{"TryPush+TryPop", "ours", func() { p.TryPush(0); q.TryPop() }},
		{"TryPush+TryPop", "channel", func() { ch <- 0; <-ch }}, // neither can block
		{"TryAcquire", "ours", refusing(quota)},
		{"TryAcquire", "atomic", refusing(word)},
		{"Push+Pop", "ours", func() { lifo.Push(0); lifo.Pop() }},
		{"Push+Pop", "mutex", func() { locked.Push(0); locked.Pop() }},
		{"Read+Add", "ours", func() { sum.Read(); sum.Add(1); keys.Add(0, 1) }},
	} {
		machine{2, 16}.measure(b, c.row+"/p99", c.impl, func(*testing.B) float64 {
			defer testkit.InBackground(c.call)()
			defer testkit.InBackground(c.call)()
			samples := 0
			return p99(func() int64 {
				samples++
				if samples%100 == 0 { // so that the samples meet the others in many states
					time.Sleep(time.Microsecond)
				}
				start := rt.Nanotime()
				c.call()
				return rt.Nanotime() - start
			})
		})
	}
}

type limiter interface {
	TryAcquire(int64) bool
	Release(int64)
}

// BenchmarkDeadline gives the 99th percentile of how late a wait of 1 ms ends,
// while another goroutine pushes 60 KB values to queues that must allocate.
func BenchmarkDeadline(b *testing.B) {
	type value [60 << 10]byte
	for _, im := range []struct {
		name string
		wait func(context.Context, *queue.Queue[value])
	}{
		{"ours", func(ctx context.Context, q *queue.Queue[value]) {
			for ctx.Err() == nil {
				q.Pop(ctx)
			}
		}},
		{"context", func(ctx context.Context, _ *queue.Queue[value]) { <-ctx.Done() }},
	} {
		machine{2, 0}.measure(b, "late/p99", im.name, func(b *testing.B) float64 {
			var current atomic.Pointer[queue.Queue[value]]
			current.Store(queue.New[value](256))
			defer testkit.InBackground(func() {
				q := queue.New[value](256)
				current.Store(q)
				p := q.Producer()
				benchkit.Repeat(256, func() { p.TryPush(value{}) })
			})()
			return p99(func() int64 {
				deadline := time.Now().Add(time.Millisecond)
				ctx, cancel := context.WithDeadline(b.Context(), deadline)
				defer cancel()
				im.wait(ctx, current.Load())
				return int64(time.Since(deadline))
			})
		})
	}
}
