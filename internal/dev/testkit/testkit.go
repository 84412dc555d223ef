// Package testkit holds what the tests of several packages share.
package testkit

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// Parallel runs work(0) to work(n-1), each on a goroutine of its own. They
// start together, and Parallel waits for them all.
func Parallel(n int, work func(i int)) {
	var wg sync.WaitGroup
	start := make(chan struct{})
	wg.Add(n)
	for i := range n {
		go func() {
			defer wg.Done()
			<-start
			work(i)
		}()
	}
	close(start)
	wg.Wait()
}

// InBackground calls step on another goroutine, at least once, until stop is called.
// Stop waits for the last step, and may be called again.
func InBackground(step func()) (stop func()) {
	var stopped atomic.Bool
	done := make(chan struct{})
	go func() {
		defer close(done)
		step()
		for !stopped.Load() {
			step()
		}
	}()
	return func() {
		stopped.Store(true)
		<-done
	}
}

// Hogs starts n goroutines that only compute, until the test ends.
func Hogs(t testing.TB, n int) {
	var stopped atomic.Bool
	var wg sync.WaitGroup
	wg.Add(n)
	for range n {
		go func() {
			defer wg.Done()
			for !stopped.Load() {
			}
		}()
	}
	t.Cleanup(func() {
		stopped.Store(true)
		wg.Wait()
	})
}

// CancelThenSupply starts call, which must wait. About 2 µs later it cancels the
// call's context and supplies what the call waits for. It returns call's result.
func CancelThenSupply(call func(context.Context) error, supply func()) error {
	ctx, cancel := context.WithCancel(context.Background())
	var called atomic.Bool
	result := make(chan error)
	go func() {
		called.Store(true)
		result <- call(ctx)
	}()
	for spins := 0; !called.Load(); spins++ {
		if spins > 100_000 {
			runtime.Gosched()
		}
	}
	for range 3000 {
		called.Load()
	}
	cancel()
	supply()
	return <-result
}

// For calls step until d has passed or the test has failed.
func For(t testing.TB, d time.Duration, step func()) {
	for start := time.Now(); time.Since(start) < d && !t.Failed(); {
		step()
	}
}

// SkipUnderRace is for a long test with one goroutine, in which the race detector could find nothing.
func SkipUnderRace(t *testing.T) {
	t.Helper()
	if rt.Race {
		t.Skip("it has one goroutine, and runs without -race")
	}
}

// SetProcs sets GOMAXPROCS until the test ends.
func SetProcs(t testing.TB, n int) {
	old := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
}

// Churn has each of n goroutines call step rounds times, while GOMAXPROCS goes
// from 2 to 64 to 1 and back to 2 and the collector runs. Goroutine 0 makes
// the changes as it goes, so they fall inside the run on any machine.
func Churn(t testing.TB, n, rounds int, step func(goroutine, round int)) {
	SetProcs(t, 2)
	changes := []int{64, 1, 2}
	quarter := max(1, rounds/4)
	Parallel(n, func(goroutine int) {
		for round := range rounds {
			if goroutine == 0 && round > 0 && round%quarter == 0 && len(changes) > 0 {
				runtime.GOMAXPROCS(changes[0])
				runtime.GC()
				changes = changes[1:]
			}
			step(goroutine, round)
			if round%(quarter/8+1) == 0 {
				runtime.Gosched() // keep the goroutines abreast, and move them between Ps
			}
		}
	})
}

// LiveHeap returns the bytes that survive a collection.
func LiveHeap() int64 {
	runtime.GC()
	runtime.GC() // the first only ages what pools hold
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// Freed checks that the memory of what build returns goes when that is dropped.
func Freed(t testing.TB, build func() any) {
	t.Helper()
	before := LiveHeap()
	built := build()
	held := LiveHeap() - before
	runtime.KeepAlive(built)
	if left := LiveHeap() - before; left > held/20 {
		t.Errorf("%d of %d bytes are still held", left, held)
	}
}

// Eventually waits for done to return true, and fails the test if it never does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for !done() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(50 * time.Microsecond)
	}
}

// Panics checks that f panics with a message that contains want.
func Panics(t testing.TB, want string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if got := recover(); got == nil || !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("panicked with %v, want %q", got, want)
		}
	}()
	f()
}

// OneExitTooMany calls exit once with no enter, while another goroutine calls both in turn. It
// returns the number of calls that panicked.
func OneExitTooMany(enter, exit func()) (panics int64) {
	var count atomic.Int64
	tryExit := func() {
		defer func() {
			if recover() != nil {
				count.Add(1)
			}
		}()
		exit()
	}
	var started atomic.Bool
	Parallel(2, func(me int) {
		if me == 0 {
			for !started.Load() {
				runtime.Gosched()
			}
			tryExit()
			return
		}
		started.Store(true)
		for range 200 {
			enter()
			tryExit()
		}
	})
	return count.Load()
}

// Equal checks that got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

// NoAllocs checks that f, once it has run, allocates nothing.
func NoAllocs(t *testing.T, what string, f func()) {
	t.Helper()
	Equal(t, "allocations in "+what, testing.AllocsPerRun(100, f), 0)
}

// OverRelease gives a quota back one unit more than was taken, where a cache hides
// it. Whether one does depends on the scheduler, so it tries until it does.
func OverRelease(q interface {
	TryAcquire(int64) bool
	Release(int64)
}) {
	hidden := func() bool {
		defer func() { _ = recover() }()
		for range 5000 {
			q.TryAcquire(1)
			q.Release(1)
		}
		q.Release(1)
		return true
	}
	for !hidden() {
	}
}
