//go:build go1.25

package queue_test

import (
	"bytes"
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/queue"
)

func TestRacesInABubble(t *testing.T) {
	for name, race := range races {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, race)
			race(t) // nothing of the bubble's may be left for other queues
		})
	}
}

// synctest.Wait returns only when every goroutine is parked, and so uses no CPU.
func TestBlockedCallsSleepUntilNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		empty, full := queue.New[int](1), queue.New[int](1)
		pusher := full.Producer()
		pusher.TryPush(0)
		var served, closed atomic.Int64
		count := func(err error) {
			map[error]*atomic.Int64{nil: &served, queue.ErrClosed: &closed}[err].Add(1)
		}
		for range 10 {
			go func() { _, err := empty.Pop(background); count(err) }()
			go func() { count(pusher.Push(background, 1)) }()
		}
		synctest.Wait()
		testkit.Equal(t, "calls served at first", served.Load(), 0)

		empty.Producer().TryPush(1)
		full.TryPop()
		synctest.Wait()
		testkit.Equal(t, "calls served after one push and one pop", served.Load(), 2)

		empty.Close()
		full.Close()
		synctest.Wait()
		testkit.Equal(t, "calls woken by Close", closed.Load(), 18)
	})
}

// With one P, no sleeper has run when the stacks are taken. So each
// must have had a wake-up of its own, and not one that the last would pass on.
func TestBurstWakesASleeperForEachValue(t *testing.T) {
	const sleepers = 20
	testkit.SetProcs(t, 1)
	for name, c := range map[string]struct {
		block, release func(empty, full *queue.Queue[int], toFull *queue.Producer[int])
	}{
		"pushes": {
			func(empty, _ *queue.Queue[int], _ *queue.Producer[int]) { empty.Pop(background) },
			func(empty, _ *queue.Queue[int], _ *queue.Producer[int]) {
				for range sleepers {
					empty.Producer().TryPush(1)
				}
			},
		},
		"a batch": {
			func(_, _ *queue.Queue[int], toFull *queue.Producer[int]) { toFull.Push(background, 1) },
			func(_, full *queue.Queue[int], _ *queue.Producer[int]) {
				full.PopBatch(background, make([]int, sleepers))
			},
		},
		"Close": {
			func(empty, _ *queue.Queue[int], _ *queue.Producer[int]) { empty.Pop(background) },
			func(empty, _ *queue.Queue[int], _ *queue.Producer[int]) { empty.Close() },
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			empty, full := queue.New[int](sleepers), queue.New[int](sleepers)
			toFull := full.Producer()
			for range sleepers {
				toFull.TryPush(0)
			}
			for range sleepers {
				go c.block(empty, full, toFull)
			}
			synctest.Wait()
			c.release(empty, full, toFull)
			stacks := make([]byte, 1<<20)
			stacks = stacks[:runtime.Stack(stacks, true)]
			testkit.Equal(t, "goroutines that sleep after "+name, bytes.Count(stacks, []byte("[chan receive (durable)")) <= 1, true)
		})
	}
}

func TestDeadlineEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(background, time.Hour)
		defer cancel()
		_, err := queue.New[int](1).Pop(ctx)
		testkit.Equal(t, "Pop", err, context.DeadlineExceeded)
	})
}

// withWokenPusher runs test when the only slot has just come free for a blocked Push of "patient".
func withWokenPusher(t *testing.T, test func(*testing.T, *queue.Queue[string], *queue.Producer[string])) {
	testkit.SetProcs(t, 1) // the woken pusher runs only when this goroutine waits
	synctest.Test(t, func(t *testing.T) {
		q := queue.New[string](1)
		defer q.Close()
		p := q.Producer()
		p.TryPush("first")
		go p.Push(background, "patient")
		synctest.Wait()
		q.TryPop()
		test(t, q, p)
	})
}

func TestBlockedPushIsNotOvertaken(t *testing.T) {
	withWokenPusher(t, func(t *testing.T, q *queue.Queue[string], p *queue.Producer[string]) {
		testkit.Equal(t, "a newcomer's TryPush", p.TryPush("hasty"), queue.ErrFull)
		v, _ := q.Pop(background)
		testkit.Equal(t, "Pop", v, "patient")
	})
}

func TestNewPushLeavesASlotForTheOldest(t *testing.T) {
	withWokenPusher(t, func(t *testing.T, _ *queue.Queue[string], p *queue.Producer[string]) {
		ctx, cancel := context.WithTimeout(background, time.Second)
		defer cancel()
		testkit.Equal(t, "a newcomer's Push", p.Push(ctx, "hasty"), context.DeadlineExceeded)
	})
}

func TestBlockedPushesGoOnInOrder(t *testing.T) {
	testkit.SetProcs(t, 1)
	synctest.Test(t, func(t *testing.T) {
		q := queue.New[int](1)
		p := q.Producer()
		for i := range 7 {
			go p.Push(background, i)
			synctest.Wait()
		}
		for i := range 7 {
			v, _ := q.Pop(background)
			testkit.Equal(t, "Pop", v, i)
		}
	})
}

// The poller is running while the blocked pusher wakes.
func TestPollerNeverTakesABlockedPushesSlot(t *testing.T) {
	testkit.SetProcs(t, 2)
	for range 100 {
		synctest.Test(t, func(t *testing.T) {
			q := queue.New[string](1)
			defer q.Close()
			p := q.Producer()
			p.TryPush("first")
			go p.Push(background, "patient")
			synctest.Wait()
			q.TryPop()
			for polls := 0; q.Len() == 0; polls++ {
				p.TryPush("hasty")
				if polls > 100_000 {
					runtime.Gosched()
				}
			}
			v, _ := q.TryPop()
			testkit.Equal(t, "TryPop", v, "patient")
		})
	}
}
