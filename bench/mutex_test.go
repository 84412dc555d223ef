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

	"github.com/atomiccounter/atomiccounter/internal/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/testkit"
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
	setup func() contender
}

// A contender has a lock, and a counter beside it.
type contender struct {
	sync.Locker
	// run locks, counts, works, unlocks and works, n times.
	run func(n int, inside, outside work)
}

// timed is one turn of run, and returns how long it waited for the lock.
func (c contender) timed(inside work) int64 {
	start := rt.Nanotime()
	c.Lock()
	defer c.Unlock()
	wait := rt.Nanotime() - start
	inside.do()
	return wait
}

type guarding[L any] struct {
	lock  L
	count int
}

func (g *guarding[L]) hold(inside work) {
	g.count++
	inside.do()
}

// The first two have loops of their own, so that their fast paths inline.
func ourContender() contender {
	g := benchkit.Alone[guarding[mutex.Mutex]]()
	return contender{&g.lock, func(n int, inside, outside work) {
		benchkit.Repeat(n, func() { g.lock.Lock(); g.hold(inside); g.lock.Unlock(); outside.do() })
	}}
}

func syncContender() contender {
	g := benchkit.Alone[guarding[sync.Mutex]]()
	return contender{&g.lock, func(n int, inside, outside work) {
		benchkit.Repeat(n, func() { g.lock.Lock(); g.hold(inside); g.lock.Unlock(); outside.do() })
	}}
}

func contenderOf(lock sync.Locker) contender {
	g := benchkit.Alone[guarding[struct{}]]()
	return contender{lock, func(n int, inside, outside work) {
		benchkit.Repeat(n, func() { lock.Lock(); g.hold(inside); lock.Unlock(); outside.do() })
	}}
}

var locks = []lockImpl{
	{"ours", ourContender},
	{"sync", syncContender},
	{"spin", func() contender { return contenderOf(benchkit.Alone[spinLock]()) }},
	{"channel", func() contender { return contenderOf(make(channelLock, 1)) }},
	{"semaphore", func() contender { return contenderOf(semaphoreLock{semaphore.NewWeighted(1)}) }},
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
		c, inside, outside := im.setup(), workOf(l.inside), workOf(l.outside)
		watch := startStopwatch(b)
		share(b.N, l.goroutines, func(n int) {
			lap := newLap(b)
			for {
				untimed := min(n, lap.left)
				c.run(untimed, inside, outside)
				if n -= untimed + 1; n < 0 {
					break
				}
				lap.record(c.timed(inside))
				outside.do()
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
			load.run(b, lockImpl{name, func() contender { return contenderOf(withContext{create(), b.Context()}) }}, "p99.99-ns/op", "cpu-ns/op")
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
	c, hold := im.setup(), workOf(100*time.Microsecond)
	var waitingSince, holds atomic.Int64
	defer testkit.Repeat(func() {
		c.run(1, hold, 0)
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
		return c.timed(0)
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
	im := lockImpl{cmp.Or(*generation, "ours-handoff"), ourContender}
	lockLoad{goroutines: 8}.run(b, im)
	lockLoad{goroutines: 8, outside: 100}.run(b, im)
	lockLoad{goroutines: 8, inside: 100 * time.Microsecond}.run(b, im)

	longest := sync.OnceValue(func() int64 { return slices.Max(politeWaits(im, 20)) })
	runUntiered(b, "longest-polite-wait/impl="+im.name, func(b *testing.B) { b.ReportMetric(float64(longest()), "ns/op") })
}
