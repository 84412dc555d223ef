package mutex

import (
	"context"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// scenarios run both here and in a synctest bubble.
var scenarios = map[string]func(*testing.T){
	"exclusion":                         exclusion,
	"readers and writers exclude":       readersAndWritersExclude,
	"readers and writers take turns":    readersAndWritersTakeTurns,
	"Cond":                              withCond,
	"a done context":                    doneContext,
	"a loser returns to the front":      loserReturnsToTheFront,
	"a spinner spares a wake-up":        spinnerSparesAWakeUp,
	"starvation starts at an unlock":    starvationStartsAtAnUnlock,
	"starvation starts at a newcomer":   starvationStartsAtANewcomer,
	"starvation starts at a spinner":    starvationStartsAtASpinner,
	"starvation starts behind a barger": starvationStartsBehindABarger,
	"starvation ends at a short wait":   starvationEndsAtAShortWait,
	"cancelled while queued":            cancelledWhileQueued,
	"cancelled as the last to starve":   cancelledAsTheLastToStarve,
	"cancelled as it is woken":          func(t *testing.T) { cancelledAsItIsServed(t, fresh, roused) },
	"cancelled as it is handed a lock":  func(t *testing.T) { cancelledAsItIsServed(t, starved, granted) },
}

func TestScenarios(t *testing.T) {
	for name, scenario := range scenarios {
		t.Run(name, scenario)
	}
}

func (m *Mutex) is(t *testing.T, when string, want uint32) {
	t.Helper()
	if got := atomic.LoadUint32(&m.state); got != want {
		t.Fatalf("%s: state = %#x, want %#x", when, got, want)
	}
	if want == 0 && uint32(m.guard) != 0 {
		t.Fatalf("%s: Lock's guess is left at %#x", when, uint32(m.guard))
	}
	if want&waiters == 0 && m.queue.First() != nil {
		t.Fatalf("%s: a waiter was left in the queue", when)
	}
}

// busy takes real time, even in a bubble.
func busy(d time.Duration) { wait.Pause(int64(d)) }

// Every way of locking, with holds long enough to park and to starve. The race
// detector checks that each Unlock happens before the next acquisition.
func exclusion(t *testing.T) {
	var m Mutex
	var guarded int64
	var entries atomic.Int64
	testkit.Parallel(16, func(int) {
		for range 2000 {
			switch rand.IntN(4) {
			case 0:
				if !m.TryLock() {
					continue
				}
			case 1:
				ctx, cancel := context.WithCancel(context.Background())
				go cancel()
				if m.LockContext(ctx) != nil {
					continue
				}
			default:
				m.Lock()
			}
			before := guarded
			if n := rand.IntN(1000); n == 0 {
				busy(patience)
			} else if n < 100 {
				runtime.Gosched()
			}
			guarded = before + 1
			entries.Add(1)
			m.Unlock()
		}
	})
	testkit.Equal(t, "guarded increments", guarded, entries.Load())
	m.is(t, "at the end", 0)
}

func withCond(t *testing.T) {
	var m Mutex
	cond, turn := sync.NewCond(&m), 0
	testkit.Parallel(4, func(me int) {
		for range 200 {
			m.Lock()
			for turn%4 != me {
				cond.Wait()
			}
			turn++
			cond.Broadcast()
			m.Unlock()
		}
	})
	testkit.Equal(t, "turns", turn, 800)
}

func doneContext(t *testing.T) {
	var m Mutex
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	testkit.Equal(t, "LockContext", m.LockContext(ctx), context.Canceled)
	m.is(t, "afterwards", 0)
}

func TestSize(t *testing.T) {
	testkit.Equal(t, "at most 16 bytes", unsafe.Sizeof(Mutex{}) <= 16, true)
	testkit.Equal(t, "an RWMutex is at most 96 bytes", unsafe.Sizeof(RWMutex{}) <= 96, true)
}

func TestUnlockOfUnlockedLeavesItIntact(t *testing.T) {
	var m Mutex
	testkit.Panics(t, "mutex: unlock of an unlocked Mutex", m.Unlock)
	m.is(t, "afterwards", 0)

	m.Lock()
	first, second := park(t, &m, fresh), park(t, &m, fresh)
	m.Unlock()
	testkit.Panics(t, "mutex: unlock of an unlocked Mutex", m.Unlock)
	m.is(t, "with waiters", woken|oneWaiter)
	testkit.Equal(t, "the first waiter", statusOf(first), roused)
	testkit.Equal(t, "the second waiter", statusOf(second), queued)
}

// Each of the hog's holds is long, so the polite goroutine wins only by hand-off.
func TestPoliteGoroutineIsNotStarved(t *testing.T) {
	var m Mutex
	var holds atomic.Int64
	m.Lock()
	stop := testkit.InBackground(func() {
		m.Unlock()
		m.Lock()
		holds.Add(1)
		time.Sleep(patience)
	})
	for range 20 {
		ctx, cancel := context.WithCancel(context.Background())
		go func(start int64) { // far more holds than scheduling could explain
			for ctx.Err() == nil && holds.Load() < start+200 {
				time.Sleep(patience)
			}
			cancel()
		}(holds.Load())
		if m.LockContext(ctx) != nil {
			t.Error("the polite goroutine starved")
			break
		}
		m.Unlock()
		cancel()
		time.Sleep(patience)
	}
	stop()
}

func TestThousandsOfWaiters(t *testing.T) {
	var m Mutex
	var guarded int
	testkit.Churn(t, 2000, 20, func(int, int) {
		m.Lock()
		guarded++
		if guarded%5000 == 1 {
			time.Sleep(2 * patience)
		}
		m.Unlock()
	})
	testkit.Equal(t, "guarded increments", guarded, 40_000)
	m.is(t, "at the end", 0)
}

// Each returns once a call has waited in the function that its name gives.
var waits = map[string]func(){
	"(*Mutex).Lock": func() {
		m := lockedMutex()
		onceParked(func() bool { return m.load().waiting() > 0 }, m.Unlock)
		m.Lock()
	},
	"(*RWMutex).Lock": func() {
		rw := new(RWMutex)
		rw.RLock()
		onceParked(func() bool { return rw.load().has(writerParked) }, rw.RUnlock)
		rw.Lock()
	},
	"(*RWMutex).RLock": func() {
		rw := new(RWMutex)
		rw.Lock()
		onceParked(func() bool { return rw.load().has(readersParked) }, rw.Unlock)
		rw.RLock()
	},
}

func onceParked(counted func() bool, unlock func()) {
	go func() {
		for !counted() {
			runtime.Gosched()
		}
		time.Sleep(time.Millisecond) // a waiter is counted just before it sleeps
		unlock()
	}()
}

func profileNames(profile, function string) bool {
	var text strings.Builder
	pprof.Lookup(profile).WriteTo(&text, 1)
	return strings.Contains(text.String(), "mutex."+function)
}

func TestWaitsAppearInTheProfiles(t *testing.T) {
	runtime.SetBlockProfileRate(1)
	defer runtime.SetBlockProfileRate(0)
	defer runtime.SetMutexProfileFraction(runtime.SetMutexProfileFraction(1))
	timeWaited := func() float64 {
		sample := []metrics.Sample{{Name: "/sync/mutex/wait/total:seconds"}}
		metrics.Read(sample)
		return sample[0].Value.Float64()
	}
	// The mutex profile charges a wait to the call that ends it.
	endedBy := map[string]string{"(*Mutex).Lock": "(*Mutex).Unlock", "(*RWMutex).Lock": "(*RWMutex).RUnlock", "(*RWMutex).RLock": "(*RWMutex).Unlock"}
	for function, wait := range waits {
		before := timeWaited()
		testkit.Eventually(t, function+" shows in both profiles and the metric", func() bool {
			wait()
			return profileNames("block", function) && profileNames("mutex", endedBy[function]) && timeWaited() > before+0.0005
		})
	}
}

func TestStuckCallsAppearInTheLeakProfile(t *testing.T) {
	if pprof.Lookup("goroutineleak") == nil {
		t.Skip("this release has no such profile")
	}
	go func() { lockedMutex().Lock() }()
	go func() {
		rw := new(RWMutex)
		rw.RLock()
		rw.Lock()
	}()
	go func() {
		rw := new(RWMutex)
		rw.Lock()
		rw.RLock()
	}()
	for function := range waits {
		testkit.Eventually(t, function+" shows as a leak", func() bool { return profileNames("goroutineleak", function) })
	}
}

func TestWaitersParkWhileTheHolderIsAway(t *testing.T) {
	for _, procs := range []int{1, 8} {
		testkit.SetProcs(t, procs)
		testkit.Equal(t, "spinning can help", parallel(), procs > 1 && runtime.NumCPU() > 1)
		m := lockedMutex()
		testkit.Parallel(51, func(i int) {
			if i == 0 {
				testkit.Eventually(t, "all have parked", func() bool { return atomic.LoadUint32(&m.state)&waiters == 50*oneWaiter })
			} else {
				m.Lock()
			}
			m.Unlock()
		})
		m.is(t, "at the end", 0)
	}
}

func TestCancellationBeatsTheUnlockAfterIt(t *testing.T) {
	for range 2000 {
		m := lockedMutex()
		testkit.Equal(t, "LockContext", testkit.CancelThenSupply(m.LockContext, m.Unlock), context.Canceled)
		m.is(t, "afterwards", 0)
	}
}

// With one P, the waiter can have run before Unlock returns only if Unlock yields.
// The race detector shuffles the scheduler's queue, so it need not always.
func TestHandOffRunsTheNewHolder(t *testing.T) {
	testkit.SetProcs(t, 1)
	const rounds = 40
	ranAtOnce := 0
	for range rounds {
		m := lockedMutex()
		result := make(chan error, 1)
		go func() { result <- m.LockContext(t.Context()) }()
		for m.load().waiting() == 0 {
			runtime.Gosched()
		}
		m.change(m.load(), m.load().with(starving))
		m.Unlock()
		ranAtOnce += len(result)
		testkit.Equal(t, "LockContext", <-result, nil)
	}
	if ranAtOnce < rounds/2 {
		t.Errorf("the new holder ran at once in %d of %d hand-offs", ranAtOnce, rounds)
	}
}
