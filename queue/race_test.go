package queue_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/wait"
	"github.com/atomiccounter/atomiccounter/queue"
)

// Values point to plain memory, so the race detector also checks that a push
// happens before its pop. There are more producers than shards.
func TestOrderHoldsWhileProducersMove(t *testing.T) {
	const producers, rounds = 20, 5000
	testkit.SetProcs(t, 2) // so that the column must grow under Churn
	q := newHot[*item](100)
	handles := make([]*queue.Producer[*item], producers)
	for i := range handles {
		handles[i] = q.Producer()
	}
	var next [producers]int
	consumed := make(chan struct{})
	go func() {
		defer close(consumed)
		for v, err := q.Pop(background); err == nil; v, err = q.Pop(background) {
			testkit.Equal(t, "serial", v.serial, next[v.producer])
			next[v.producer] = v.serial + 1
		}
	}()
	testkit.Churn(t, producers, rounds, func(i, round int) { handles[i].Push(background, &item{i, round}) })
	q.Close()
	<-consumed
	for _, n := range next {
		testkit.Equal(t, "values from a producer", n, rounds)
	}
}

// This checks only under the race detector.
func TestPushOfNoSizeHappensBeforeItsPop(t *testing.T) {
	q := queue.New[struct{}](2)
	p := q.Producer()
	var written [2]int
	for i := range written {
		go func() {
			written[i] = 1
			p.TryPush(struct{}{})
		}()
	}
	testkit.Eventually(t, "both have pushed", func() bool { return q.Len() == 2 })
	q.PopBatch(background, make([]struct{}, 2))
	testkit.Equal(t, "what the pushers wrote", written, [2]int{1, 1})
}

// races run both here and in a synctest bubble, where a lost wake-up is a
// deadlock that is reported at once.
var races = map[string]func(*testing.T){
	"Close and cancellation": raceCloseAndCancellation,
	"Close and a push":       raceCloseAndAPush,
	"Close after a push":     raceCloseAfterAPush,
	"a value for each":       raceAValueForEach,
	"room for each":          raceRoomForEach,
	"a cancelled sleeper":    raceACancelledSleeper,
}

func TestRaces(t *testing.T) {
	for name, race := range races {
		t.Run(name, race)
	}
}

// fickle returns a context that never ends, or is about to.
func fickle() context.Context {
	if rand.IntN(4) != 0 {
		return background
	}
	ctx, cancel := context.WithCancel(background)
	go cancel()
	return ctx
}

// A value comes out exactly if its push returned nil.
func raceCloseAndCancellation(t *testing.T) {
	for round := range 150 {
		q := queue.New[*int](1 + round%3*round)
		var pushes, balance atomic.Int64
		shared := q.Producer()
		testkit.Parallel(8, func(i int) {
			p := []*queue.Producer[*int]{shared, q.Producer()}[i%2]
			dst := make([]*int, 1+i%2*4)
			for err := error(nil); err != queue.ErrClosed; {
				if i < 4 {
					v := 1 + rand.IntN(1000)
					if err = p.Push(fickle(), &v); err == nil {
						balance.Add(int64(v))
					}
					if pushes.Add(1) >= int64(round) {
						q.Close()
					}
					continue
				}
				var n int
				if n, err = q.PopBatch(fickle(), dst); (n == 0) == (err == nil) {
					t.Errorf("PopBatch = %d, %v", n, err)
				}
				for _, v := range dst[:n] {
					balance.Add(-int64(*v))
				}
			}
		})
		testkit.Equal(t, "pushed less popped", balance.Load(), 0)
	}
}

// A large value keeps a push at work after it has found the queue open.
type large [4096]int

// closeDuringPushes checks that consume pops every value that was pushed. It must
// call took for each, which soon closes the queue.
func closeDuringPushes(t *testing.T, consume func(q *queue.Queue[large], took func())) {
	for round := range 300 {
		q := queue.New[large](64)
		var pushed, popped int
		testkit.Parallel(2, func(i int) {
			if i == 0 {
				for p := q.Producer(); p.Push(background, large{}) == nil; {
					pushed++
				}
				return
			}
			consume(q, func() {
				popped++
				if popped > round%4 {
					q.Close()
				}
			})
		})
		testkit.Equal(t, "values popped", popped, pushed)
	}
}

func raceCloseAndAPush(t *testing.T) {
	closeDuringPushes(t, func(q *queue.Queue[large], took func()) {
		for _, err := q.Pop(background); err == nil; _, err = q.Pop(background) {
			took()
		}
	})
}

// The push and the Close both fall between two of the consumer's steps.
func raceCloseAfterAPush(t *testing.T) {
	testkit.SetProcs(t, 2)
	for round := range 1000 {
		q := queue.New[int](1)
		p := q.Producer()
		var popping atomic.Bool
		testkit.Parallel(2, func(i int) {
			if i == 0 {
				popping.Store(true)
				_, err := q.Pop(background)
				testkit.Equal(t, "Pop", err, nil)
				return
			}
			for spins := 0; !popping.Load() && spins < 100_000; spins++ {
			}
			for range round * 8 {
				popping.Load()
			}
			p.TryPush(1)
			q.Close()
		})
	}
}

// Each consumer takes one value and leaves, so each needs its own wake-up.
func raceAValueForEach(t *testing.T) {
	q := queue.New[int](8)
	for round := range 1000 {
		testkit.Parallel(9, func(i int) {
			if i > 0 {
				q.Pop(background)
				return
			}
			for range round % 3 {
				runtime.Gosched()
			}
			for range 8 {
				q.Producer().Push(background, 1)
			}
		})
		testkit.Equal(t, "Len", q.Len(), 0)
	}
}

// One batch makes room for every blocked pusher, and signals once.
func raceRoomForEach(t *testing.T) {
	for range 300 {
		q := queue.New[int](4)
		p := q.Producer()
		for p.TryPush(0) == nil {
		}
		testkit.Parallel(5, func(i int) {
			if i > 0 {
				p.Push(background, i)
				return
			}
			runtime.Gosched()
			q.PopBatch(background, make([]int, 4))
		})
		testkit.Equal(t, "Len", q.Len(), 4)
	}
}

// The wake-up may go to a consumer that is cancelled before it runs.
func raceACancelledSleeper(t *testing.T) {
	q := queue.New[int](2)
	p := q.Producer()
	for range 100 {
		ctx, cancel := context.WithCancel(background)
		var wg sync.WaitGroup
		wg.Add(2)
		go func() {
			defer wg.Done()
			if v, err := q.Pop(ctx); err == nil {
				p.TryPush(v)
			}
		}()
		time.Sleep(20 * time.Microsecond) // it sleeps first, so it is woken first
		go func() {
			defer wg.Done()
			q.Pop(background)
		}()
		time.Sleep(20 * time.Microsecond)
		p.TryPush(1)
		cancel()
		wg.Wait()
		testkit.Equal(t, "Len", q.Len(), 0)
	}
}

// With tiny shards, nearly every call sleeps or wakes a sleeper.
func TestPingPongLosesNoWakeUp(t *testing.T) {
	there, back := queue.New[int](1), queue.New[int](1)
	testkit.Parallel(2, func(i int) {
		from, to := []*queue.Queue[int]{back, there}[i], []*queue.Queue[int]{there, back}[i].Producer()
		for n := range 10_000 {
			to.Push(background, n)
			if n%4 == i {
				wait.Pause(int64(2 * n)) // from no pause to longer than a spin
			}
			got, _ := from.Pop(background)
			testkit.Equal(t, "Pop", got, n)
		}
	})
}

// The cancellation comes while the call spins, or after it has gone to sleep.
func TestCancellationBeatsWhatFollowsIt(t *testing.T) {
	for round := range 2000 {
		empty, full := queue.New[int](1), queue.New[int](1)
		toEmpty, toFull := empty.Producer(), full.Producer()
		toFull.TryPush(0)
		call := func(ctx context.Context) error { return toFull.Push(ctx, 1) }
		supply := func() { full.TryPop() }
		if round%2 == 0 {
			call = func(ctx context.Context) error { _, err := empty.Pop(ctx); return err }
			supply = func() { toEmpty.TryPush(1) }
		}
		if round%4 >= 2 {
			supply = func() {
				empty.Close()
				full.Close()
			}
		}
		testkit.Equal(t, "the result", testkit.CancelThenSupply(call, supply), context.Canceled)
	}
}
