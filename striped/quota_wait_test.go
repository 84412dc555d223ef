//go:build go1.25

package striped_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

// A line is a quota in a bubble, and the requests that it has served.
type line struct {
	*testing.T
	*striped.Quota
	served chan int64
}

// inLine runs test on a cold quota, and on one whose caches are open.
func inLine(t *testing.T, limit int64, test func(line)) {
	for _, create := range []func(int64) *striped.Quota{striped.NewQuota, busyQuota} {
		synctest.Test(t, func(t *testing.T) { test(line{t, create(limit), make(chan int64, 1000)}) })
	}
}

// ask starts an Acquire, and returns when that has been served or has parked.
func (l line) ask(n int64) (cancel func()) {
	ctx, cancel := context.WithCancel(l.Context())
	go func() {
		if l.Acquire(ctx, n) == nil {
			l.served <- n
		}
	}()
	synctest.Wait()
	return cancel
}

// gives checks the sum of what has been served since the last check.
func (l line) gives(when string, want int64) {
	l.Helper()
	synctest.Wait()
	var got int64
	for len(l.served) > 0 {
		got += <-l.served
	}
	testkit.Equal(l, "units served "+when, got, want)
}

func TestWaitersAreServedOldestFirst(t *testing.T) {
	inLine(t, 1000, func(l line) {
		l.TryAcquire(600)
		l.ask(900)
		l.ask(1)
		l.ask(200)
		testkit.Equal(t, "TryAcquire behind a waiter", l.TryAcquire(1), false)
		l.Release(400)
		l.gives("while the oldest does not fit", 0)
		l.Release(101)
		l.gives("once it does", 901)
		l.Release(1000)
		l.gives("at last", 200)
		testkit.Equal(t, "TryAcquire with no waiter", l.TryAcquire(800), true)
	})
}

func TestWaiterThatGivesUpServesTheNext(t *testing.T) {
	inLine(t, 1000, func(l line) {
		l.TryAcquire(1)
		cancel := l.ask(1000)
		l.ask(5)
		cancel()
		l.gives("after the cancellation", 5)
		testkit.Equal(t, "Used", l.Used(), 6)
	})
}

func TestRequestAboveTheLimitKeepsItsPlace(t *testing.T) {
	inLine(t, 1000, func(l line) {
		l.ask(1500)
		for range 600 { // more than one hold of the lock passes over
			l.ask(5000)
		}
		l.ask(100)
		l.gives("past requests above the limit", 100)
		testkit.Equal(t, "TryAcquire", l.TryAcquire(100), true)
		l.ask(900)
		l.SetLimit(1600)
		l.gives("while the oldest is within the limit, and does not fit", 0)
		testkit.Equal(t, "TryAcquire", l.TryAcquire(1), false)
		l.SetLimit(1400)
		l.gives("once it is above the limit again", 900)
		l.SetLimit(2600)
		l.gives("once it fits", 1500)
	})
}

func TestPollerNeverTakesWhatSetLimitGivesAWaiter(t *testing.T) {
	testkit.SetProcs(t, 2)
	for range 300 {
		synctest.Test(t, func(t *testing.T) {
			l := line{t, striped.NewQuota(0), make(chan int64, 1)}
			l.ask(1)
			var polling atomic.Bool
			stop := testkit.InBackground(func() {
				polling.Store(true)
				testkit.Equal(t, "TryAcquire", l.TryAcquire(1), false)
			})
			for spins := 0; !polling.Load() && spins < 1_000_000; spins++ {
			}
			l.SetLimit(1)
			stop()
		})
	}
}

func TestAcquireBlocksDurably(t *testing.T) {
	inLine(t, 1, func(l line) {
		l.TryAcquire(1)
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		defer cancel()
		testkit.Equal(t, "Acquire", l.Acquire(ctx, 1), context.DeadlineExceeded)
		time.AfterFunc(time.Hour, func() { l.Release(1) })
		testkit.Equal(t, "Acquire with no deadline", l.Acquire(context.Background(), 1), nil)
		l.Release(1)
		testkit.Equal(t, "Acquire of a free unit", fmt.Sprint(l.Acquire(ctx, 1), l.Used()), "context deadline exceeded 0")
	})
}

// A lost wake-up is a deadlock, which the bubble reports. The small requests open the caches,
// and each large one must find every unit that is released into them.
func TestNoWakeUpIsLostAsTheCachesClose(t *testing.T) {
	const limit = 1000
	inLine(t, limit, func(l line) {
		for range 300 {
			for range 1100 { // past the rest that follows a closing
				l.TryAcquire(1)
				l.Release(1)
			}
			testkit.Parallel(3, func(i int) {
				n, rounds := int64(1), 200
				if i == 0 {
					n, rounds = limit, 2
				}
				for range rounds {
					l.Acquire(context.Background(), n)
					l.Release(n)
				}
			})
		}
		testkit.Equal(t, "Used", l.Used(), 0)
	})
}
