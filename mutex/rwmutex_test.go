//lint:file-ignore SA2001 these tests lock and unlock for the effect on the lock itself.

package mutex

import (
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/usertest"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/users"
)

func TestRWMutexHasTheStandardMethods(t *testing.T) {
	standard, ours := reflect.ValueOf(new(sync.RWMutex)), reflect.ValueOf(new(RWMutex))
	testkit.Equal(t, "methods", ours.NumMethod(), standard.NumMethod())
	for i := range standard.NumMethod() {
		name := standard.Type().Method(i).Name
		testkit.Equal(t, name, ours.MethodByName(name).Type(), standard.Method(i).Type())
	}
}

// spreadOut returns a lock whose readers count in cells. They overlap, as under contention.
func spreadOut(rw *RWMutex) *RWMutex {
	rw.RLock()
	testkit.Heat(rw, func() {
		rw.RLock()
		defer rw.RUnlock()
	})
	rw.RUnlock()
	return rw
}

func inBothStates(t *testing.T, test func(t *testing.T, rw *RWMutex)) {
	test(t, new(RWMutex))
	usertest.InEachMode(t, func() { test(t, spreadOut(new(RWMutex))) })
}

func (rw *RWMutex) isFree(t *testing.T) {
	t.Helper()
	testkit.Equal(t, "TryLock", rw.TryLock(), true)
	testkit.Equal(t, "the state", rw.load()&^phase, writing)
	rw.Unlock()
}

func until(condition func() bool) {
	for !condition() {
		runtime.Gosched()
	}
}

// exercise takes the lock in one of four ways. The race detector checks the orders, through
// guarded. Readers are many, so that they spread out between the writes.
type exercise struct {
	rw               RWMutex
	readers, writers atomic.Int32
	guarded          int
	spreadReads      atomic.Int64
}

func (e *exercise) step(t *testing.T, writeEvery int) {
	way := rand.IntN(2 * writeEvery)
	if way >= 2 {
		e.read(t, way%2 == 0)
		return
	}
	if way == 0 {
		e.rw.Lock()
	} else if !e.rw.TryLock() {
		return
	}
	e.guarded++
	e.inside(t, &e.writers, func() bool { return e.writers.Load() == 1 && e.readers.Load() == 0 })
	e.rw.Unlock()
}

func (e *exercise) read(t *testing.T, waits bool) {
	if waits {
		e.rw.RLocker().Lock()
	} else if !e.rw.TryRLock() {
		return
	}
	before := e.guarded
	e.inside(t, &e.readers, func() bool { return e.writers.Load() == 0 && e.guarded == before })
	e.rw.RLocker().Unlock()
}

// inside hides its own atomics, or they would give the order that the lock must.
func (e *exercise) inside(t *testing.T, count *atomic.Int32, alone func() bool) {
	rt.HideOrder()
	count.Add(1)
	if e.rw.cells.Opened() != nil {
		e.spreadReads.Add(1)
	}
	if rand.IntN(20) == 0 {
		runtime.Gosched() // so that it may unlock on another P
	}
	ok := alone()
	count.Add(-1)
	rt.ShowOrder()
	if !ok {
		t.Error("the lock did not exclude")
	}
}

func readersAndWritersExclude(t *testing.T) {
	usertest.InEachMode(t, func() {
		for _, writeEvery := range []int{3, 300, 3000} {
			var e exercise
			spreadOut(&e.rw) // the run alone may be too short to pay for cells
			testkit.Parallel(8, func(int) {
				for range 6000 {
					e.step(t, writeEvery)
				}
			})
			e.rw.isFree(t)
		}
	})
}

func TestRWMutexExcludesWhileGOMAXPROCSChanges(t *testing.T) {
	usertest.InEachMode(t, func() {
		var e exercise
		testkit.SetProcs(t, 2)
		spreadOut(&e.rw).isFree(t) // it keeps the cells, but readers must spread out again
		testkit.Churn(t, 16, 10_000, func(int, int) { e.step(t, 10_000) })
		e.rw.isFree(t)
		testkit.Equal(t, "readers spread out", e.spreadReads.Load() > 0, true)
	})
}

func TestLoneReaderSpreadsOutOnlyToPlainCells(t *testing.T) {
	usertest.InEachMode(t, func() {
		var rw RWMutex
		read := func() {
			rw.RLock()
			defer rw.RUnlock()
		}
		if users.CurrentMode() == users.Plain {
			testkit.Heat(&rw, read)
			return
		}
		for range 200_000 {
			read()
		}
		testkit.Equal(t, "it is hot", testkit.IsHot(&rw), false)
	})
}

func readersAndWritersTakeTurns(t *testing.T) {
	inBothStates(t, func(t *testing.T, rw *RWMutex) {
		order := make(chan string, 3)
		write := func() {
			rw.Lock()
			order <- "writer"
			rw.Unlock()
		}
		rw.RLock()
		go write()
		until(func() bool { return rw.load().has(writerParked) })
		testkit.Equal(t, "TryRLock behind a waiting writer", rw.TryRLock(), false)
		go write()
		until(func() bool { return rw.writers.load().waiting() == 1 })
		go func() {
			rw.RLock()
			order <- "reader"
			rw.RUnlock()
		}()
		until(func() bool { return rw.load().has(readersParked) })
		go rw.RUnlock() // any goroutine may
		testkit.Equal(t, "the order", [...]string{<-order, <-order, <-order}, [...]string{"writer", "reader", "writer"})
	})
}

// While the scheduler is slow, Unlock hands the lock only to readers that have run out of patience.
func TestSlowSchedulerDelaysTheHandOff(t *testing.T) {
	for waited, wantGranted := range map[time.Duration]bool{fresh: false, starved: true} {
		var rw RWMutex
		rw.slowUntil.Store(math.MaxInt64)
		rw.Lock()
		group := rw.joinGroup(rw.add(oneReader)&phase, rt.Nanotime()+int64(patience-waited))
		rw.Unlock()
		testkit.Equal(t, "the reader holds the lock", rw.sleepIn(group), wantGranted)
		testkit.Equal(t, "the next writer gets in", rw.TryLock(), !wantGranted)
	}
}

func TestReaderThatMissesTheUnlockDoesNotPark(t *testing.T) {
	var rw RWMutex
	rw.Lock()
	s := rw.add(oneReader)
	rw.Unlock()
	go rw.Lock()
	until(func() bool { return rw.load().has(writerParked) })
	testkit.Equal(t, "its group", rw.joinGroup(s&phase, 0), nil)
	rw.RUnlock()
}

func TestRWMutexMisuseLeavesItIntact(t *testing.T) {
	const read, write = "mutex: RUnlock of an unlocked RWMutex", "mutex: Unlock of an unlocked RWMutex"
	inBothStates(t, func(t *testing.T, rw *RWMutex) {
		testkit.Panics(t, write, rw.Unlock)
		rw.RLock()
		testkit.Panics(t, write, rw.Unlock)
		rw.RUnlock()
		rw.Lock()
		testkit.Panics(t, read, rw.RUnlock)
		rw.Unlock()
		testkit.Panics(t, read, rw.RUnlock)
		rw.isFree(t)
	})
	for _, lock := range []func(*RWMutex){(*RWMutex).Lock, func(rw *RWMutex) { rw.TryLock() }} {
		rw := spreadOut(new(RWMutex))
		rw.RUnlock()
		testkit.Panics(t, read, func() { lock(rw) })
		rw.isFree(t)
	}
}

func TestRUnlockTooManyBesideAReaderPanicsOnce(t *testing.T) {
	testkit.SetProcs(t, 2)
	testkit.For(t, 200*time.Millisecond, func() {
		var rw RWMutex
		panics := testkit.OneExitTooMany(rw.RLock, rw.RUnlock)
		if !testkit.IsHot(&rw) { // or Lock would find the mistake
			testkit.Equal(t, "panics", panics, 1)
			rw.isFree(t)
		}
	})
}

func TestOnlyFrequentReadersTakeCells(t *testing.T) {
	var rw RWMutex
	testkit.NoAllocs(t, "reads with a write between them", func() {
		for range 1000 {
			rw.RLock()
			rw.RUnlock()
		}
		rw.Lock()
		rw.Unlock()
	})
	testkit.Equal(t, "it is hot", testkit.IsHot(&rw), false)

	// Once they have spread out, readers write their P's cell and nothing else.
	spreadOut(&rw)
	state := rw.load()
	testkit.Parallel(8, func(int) { rw.RLock() })
	testkit.Equal(t, "the state", rw.load(), state)
	testkit.Equal(t, "TryLock", rw.TryLock(), false)
	testkit.Equal(t, "readers that it gathered", rw.load().readers(), 8)
}

func TestRWMutexTakes96Bytes(t *testing.T) {
	if size := reflect.TypeFor[RWMutex]().Size(); size > 96 {
		t.Errorf("it takes %d", size)
	}
}
