package mutex

// These scenarios play the waiters' parts by hand, one step at a time, so that
// neither the scheduler nor the clock decides what they cover.

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// How long a waiter seems to have waited.
const (
	fresh   = -time.Hour
	starved = 2 * patience
)

// park queues a waiter that has no goroutine.
func park(t *testing.T, m *Mutex, waited time.Duration) *waiter {
	t.Helper()
	w := newWaiter(make(chan struct{}), 0)
	w.Value.starvesAt -= int64(waited)
	if !m.enqueue(w, 0) {
		t.Fatal("the lock is free")
	}
	return w
}

func lockedMutex() *Mutex {
	m := new(Mutex)
	m.Lock()
	return m
}

func served(t *testing.T, w *waiter, want status) {
	t.Helper()
	if statusOf(w) != want {
		t.Fatalf("the waiter has status %d, want %d", statusOf(w), want)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	testkit.Equal(t, "the waiter was woken", w.Sleep(ctx.Done()), true)
}

func loserReturnsToTheFront(t *testing.T) {
	m := lockedMutex()
	first, _ := park(t, m, fresh), park(t, m, fresh)
	m.Unlock()
	served(t, first, roused)
	testkit.Equal(t, "a newcomer's TryLock", m.TryLock(), true)
	m.enqueue(first, woken)
	m.is(t, "after the loss", locked|2*oneWaiter)
	m.Unlock()
	served(t, first, roused)

	m.Lock()
	first.Value.starvesAt = rt.Nanotime()
	m.enqueue(first, woken)
	m.is(t, "after a late loss", locked|starving|2*oneWaiter)
}

func TestParksOnlyAtAHeldLock(t *testing.T) {
	var m Mutex
	testkit.Equal(t, "enqueue", m.enqueue(newWaiter(nil, 0), 0), false)
	m.is(t, "afterwards", 0)
}

func TestPatienceGrowsOnlyInALongQueue(t *testing.T) {
	for ahead, want := range map[uint32]time.Duration{0: time.Millisecond, 125: time.Millisecond, 2000: 16 * time.Millisecond} {
		before := rt.Nanotime()
		parked := newWaiter(nil, ahead).Value.starvesAt - int64(want)
		testkit.Equal(t, "it starves after "+want.String(), before <= parked && parked <= rt.Nanotime(), true)
	}
}

func spinnerSparesAWakeUp(t *testing.T) {
	m := lockedMutex()
	w := park(t, m, fresh)
	var owned state
	testkit.Equal(t, "spin", m.spin(&owned, spinFirst), false)
	m.Unlock()
	testkit.Equal(t, "the waiter", statusOf(w), queued)
	testkit.Equal(t, "spin", m.spin(&owned, spinFirst), true)
	m.is(t, "after the spinner won", locked|oneWaiter)
}

func starvationStartsAtAnUnlock(t *testing.T) {
	m := lockedMutex()
	first, last := park(t, m, fresh), park(t, m, starved)
	first.Value.starvesAt = last.Value.starvesAt
	m.Unlock()
	served(t, first, granted)
	m.is(t, "after the first hand-off", locked|starving|oneWaiter)
	m.Unlock()
	served(t, last, granted)
	m.is(t, "after the last", locked)
}

func starvationStartsAtANewcomer(t *testing.T) {
	m := lockedMutex()
	oldest, _ := park(t, m, starved), park(t, m, fresh)
	m.is(t, "with a starved waiter", locked|starving|2*oneWaiter)

	atomic.AddUint32(&m.state, locked) // the first half of an Unlock
	var owned state
	testkit.Equal(t, "barging into a hand-off", m.TryLock() || m.spin(&owned, spinFirst), false)
	testkit.Equal(t, "Lock's guess admits barging", uint32(m.guard) == m.state, false)
	m.dispatch()
	served(t, oldest, granted)
}

func starvationStartsAtASpinner(t *testing.T) {
	m := lockedMutex()
	park(t, m, starved)
	var owned state
	m.spin(&owned, spinFirst)
	m.Unlock()
	m.spin(&owned, spinFirst)
	m.is(t, "after the spinner won", locked|starving|oneWaiter)
}

func starvationStartsBehindABarger(t *testing.T) {
	m := lockedMutex()
	park(t, m, starved)
	atomic.AddUint32(&m.state, locked) // the first half of an Unlock
	m.checkOnWaiters()
	m.is(t, "with nobody left to hand off", oneWaiter)
	m.TryLock()
	m.dispatch()
	m.is(t, "after a TryLock got in first", locked|starving|oneWaiter)
}

func starvationEndsAtAShortWait(t *testing.T) {
	m := lockedMutex()
	oldest, newer, newest := park(t, m, starved), park(t, m, fresh), park(t, m, fresh)
	m.Unlock()
	served(t, oldest, granted)
	m.Unlock()
	served(t, newer, granted)
	m.is(t, "after a short wait", locked|oneWaiter)
	m.Unlock()
	served(t, newest, roused)
}

func cancelledWhileQueued(t *testing.T) {
	m := lockedMutex()
	first := park(t, m, fresh)
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error)
	go func() { result <- m.LockContext(ctx) }()
	for atomic.LoadUint32(&m.state)&waiters != 2*oneWaiter {
		runtime.Gosched()
	}
	last := park(t, m, fresh)
	cancel()
	testkit.Equal(t, "LockContext", <-result, context.Canceled)
	m.is(t, "afterwards", locked|2*oneWaiter)
	testkit.Equal(t, "the queue has closed up", m.queue.After(first) == last, true)
}

func cancelledAsTheLastToStarve(t *testing.T) {
	m := lockedMutex()
	first, second := park(t, m, starved), park(t, m, fresh)
	atomic.AddUint32(&m.state, locked) // the first half of an Unlock
	m.giveUp(first)
	m.giveUp(second)
	m.dispatch()
	m.is(t, "afterwards", 0)
}

func cancelledAsItIsServed(t *testing.T, waited time.Duration, with status) {
	m := lockedMutex()
	first, second := park(t, m, waited), park(t, m, waited)
	m.Unlock()
	served(t, first, with)
	m.giveUp(first)
	served(t, second, with)
	m.giveUp(second)
	m.is(t, "afterwards", 0)
}
