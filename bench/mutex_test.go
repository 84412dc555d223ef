//go:build unix

package bench

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/mutex"
)

type spinLock struct{ held atomic.Bool }

func (l *spinLock) Lock() {
	for l.held.Load() || !l.held.CompareAndSwap(false, true) {
		runtime.Gosched()
	}
}

func (l *spinLock) Unlock() { l.held.Store(false) }

type channelLock chan struct{}

func (l channelLock) Lock()   { l <- struct{}{} }
func (l channelLock) Unlock() { <-l }

func (l channelLock) LockContext(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

type semaphoreLock struct{ *semaphore.Weighted }

func (l semaphoreLock) Lock()                                 { l.Acquire(ctx, 1) }
func (l semaphoreLock) LockContext(ctx context.Context) error { return l.Acquire(ctx, 1) }
func (l semaphoreLock) Unlock()                               { l.Release(1) }

// withContext makes Lock a LockContext, with a context that could be cancelled.
type withContext struct {
	contextLock
	ctx context.Context
}

type contextLock interface {
	LockContext(context.Context) error
	Unlock()
}

func (l withContext) Lock() { l.LockContext(l.ctx) }

type lockImpl struct {
	name  string
	setup func(inside, outside benchkit.Work) benchkit.Guarded
}

func lockOf(name string, create func() sync.Locker) lockImpl {
	return lockImpl{name, func(inside, outside benchkit.Work) benchkit.Guarded {
		return benchkit.GuardedBy(create(), inside, outside)
	}}
}

// timedLock holds the lock for some work, and returns how long it waited for it.
func timedLock(lock sync.Locker, inside benchkit.Work) int64 {
	start := rt.Nanotime()
	lock.Lock()
	defer lock.Unlock()
	wait := rt.Nanotime() - start
	inside.Do()
	return wait
}

var locks = []lockImpl{
	{"ours", benchkit.GuardedByOurs},
	{"sync", benchkit.GuardedBySync},
	lockOf("spin", func() sync.Locker { return benchkit.Alone[spinLock]() }),
	lockOf("channel", func() sync.Locker { return make(channelLock, 1) }),
	lockOf("semaphore", func() sync.Locker { return semaphoreLock{semaphore.NewWeighted(1)} }),
}

type lockLoad struct {
	goroutines, procs int
	inside, outside   time.Duration
}

func (l lockLoad) String() string {
	name := fmt.Sprint("goroutines=", l.goroutines)
	if l.procs > 0 {
		name += fmt.Sprint("/procs=", l.procs)
	}
	if l.inside+l.outside > 0 {
		name += fmt.Sprintf("/inside=%v/outside=%v", l.inside, l.outside)
	}
	return name
}

func (l lockLoad) run(b *testing.B, im lockImpl, units ...string) {
	runUntiered(b, fmt.Sprintf("%v/impl=%s", l, im.name), func(b *testing.B) {
		testkit.SetProcs(b, l.procs)
		inside, outside := benchkit.WorkOf(l.inside), benchkit.WorkOf(l.outside)
		c := im.setup(inside, outside)
		watch := startStopwatch(b)
		share(b.N, l.goroutines, func(n int) {
			lap := newLap(b)
			for {
				untimed := min(n, lap.left)
				c.Loop(untimed)
				n -= untimed + 1
				if n < 0 {
					break
				}
				lap.record(timedLock(c, inside))
				outside.Do()
			}
			watch.merge(&lap)
		})
		watch.report(b, units...)
	})
}

func BenchmarkMutex(b *testing.B) {
	const ns, us = time.Nanosecond, time.Microsecond
	for _, load := range []lockLoad{
		{goroutines: 1}, {goroutines: 2}, {goroutines: 8}, {goroutines: 32}, {goroutines: 2000}, {goroutines: 20_000},
		{goroutines: 8, outside: 100 * ns}, {goroutines: 32, outside: 100 * ns}, {goroutines: 8, outside: us},
		{goroutines: 8, inside: 100 * ns, outside: 300 * ns},
		{goroutines: 8, inside: us}, {goroutines: 8, inside: us, outside: us}, {goroutines: 8, inside: 100 * us},
		{goroutines: 32, procs: 1}, {goroutines: 32, procs: 8 * runtime.NumCPU()},
		{goroutines: 32, procs: 8 * runtime.NumCPU(), inside: us, outside: us},
	} {
		for _, im := range locks {
			load.run(b, im, "p99.99-ns/op", "cpu-ns/op")
		}
	}
}

func BenchmarkLockContext(b *testing.B) {
	for _, load := range []lockLoad{{goroutines: 1}, {goroutines: 8}, {goroutines: 2000}, {goroutines: 8, outside: 100}, {goroutines: 8, inside: 1000}} {
		of := func(name string, create func() contextLock) {
			load.run(b, lockOf(name, func() sync.Locker { return withContext{create(), b.Context()} }), "p99.99-ns/op", "cpu-ns/op")
		}
		of("ours", func() contextLock { return benchkit.Alone[mutex.Mutex]() })
		of("channel", func() contextLock { return make(channelLock, 1) })
		of("semaphore", func() contextLock { return semaphoreLock{semaphore.NewWeighted(1)} })
	}
}

// politeWaits returns how long a goroutine that locks now and then has to wait,
// sorted, while another holds the lock for 100 µs and relocks at once. The hog
// relents after 200 ms, or some waits would never end.
func politeWaits(im lockImpl, count int) []int64 {
	c := im.setup(benchkit.WorkOf(100*time.Microsecond), 0)
	var waitingSince, holds atomic.Int64
	defer testkit.InBackground(func() {
		c.Loop(1)
		holds.Add(1)
		if since := waitingSince.Load(); since != 0 && rt.Nanotime()-since > int64(200*time.Millisecond) {
			time.Sleep(time.Millisecond)
		}
	})()
	waits := many(count, func() int64 {
		for seen := holds.Load(); holds.Load() == seen; {
			time.Sleep(100 * time.Microsecond)
		}
		waitingSince.Store(rt.Nanotime())
		defer waitingSince.Store(0)
		return timedLock(c, 0)
	})
	slices.Sort(waits)
	return waits
}

func BenchmarkPoliteWait(b *testing.B) {
	for _, im := range locks[:2] {
		measure := sync.OnceValue(func() []int64 { return politeWaits(im, 300) })
		for _, statistic := range []string{"mean", "p99"} {
			runUntiered(b, statistic+"/impl="+im.name, func(b *testing.B) {
				waits, sum := measure(), int64(0)
				for _, wait := range waits {
					sum += wait
				}
				b.ReportMetric(float64(map[string]int64{"mean": sum / 300, "p99": waits[296]}[statistic]), "ns/op")
			})
		}
	}
}

var generation = flag.String("generation", "", "the `name` of the mutex in BenchmarkGenerations")

// BenchmarkGenerations times whichever mutex it is built with. The report builds
// the earlier two through an overlay.
func BenchmarkGenerations(b *testing.B) {
	im := lockImpl{cmp.Or(*generation, "ours-handoff"), benchkit.GuardedByOurs}
	lockLoad{goroutines: 8}.run(b, im)
	lockLoad{goroutines: 8, outside: 100}.run(b, im)
	lockLoad{goroutines: 8, inside: 100 * time.Microsecond}.run(b, im)

	longest := sync.OnceValue(func() int64 { return slices.Max(politeWaits(im, 20)) })
	runUntiered(b, "longest-polite-wait/impl="+im.name, func(b *testing.B) { b.ReportMetric(float64(longest()), "ns/op") })
}
