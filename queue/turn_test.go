package queue_test

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/queue"
)

// The consumer yields often, so that it changes Ps.
func TestQuietValueWaitsForOneTurn(t *testing.T) {
	t.Run("new", func(t *testing.T) { testQuietValue(t, queue.New[string]) })
	t.Run("hot", func(t *testing.T) { testQuietValue(t, newHot[string]) })
}

func testQuietValue(t *testing.T, create func(capacity int) *queue.Queue[string]) {
	for backlog, longestWait := range map[int]int{1: 1, 4: 4, 100: 100, 2000: 512} {
		q := create(4096)
		busy, quiet := q.Producer(), q.Producer()
		for range backlog {
			busy.TryPush("busy")
		}
		tookQuiet := func() bool {
			v, _ := q.TryPop()
			if v == "busy" {
				busy.TryPush(v)
			}
			return v == "quiet"
		}
		for round := range 200 {
			for range round % 7 {
				tookQuiet()
				runtime.Gosched()
			}
			quiet.TryPush("quiet")
			waited := 0
			for !tookQuiet() && waited <= longestWait {
				waited++
			}
			if waited > longestWait {
				t.Fatalf("with a backlog of %d, the quiet value waited behind more than %d", backlog, longestWait)
			}
		}
	}
}

// Each goroutine pushes before it pops, so the queue is never empty in a TryPop.
// The idle shards between the two in use make a scan slow.
func TestTryPopFailsOnlyOnAnEmptyQueue(t *testing.T) {
	testkit.SetProcs(t, 4)
	q := newHot[int](8)
	var producers [16]*queue.Producer[int]
	for i := range producers {
		producers[i] = q.Producer()
	}
	var misses atomic.Int64
	testkit.Parallel(2, func(int) {
		for round := range 100_000 {
			producers[round%2*15].TryPush(round)
			if _, ok := q.TryPop(); !ok {
				misses.Add(1)
				return
			}
		}
	})
	testkit.Equal(t, "TryPops that failed", misses.Load(), 0)
}

func TestDrained(t *testing.T) {
	q := queue.New[int](1)
	testkit.Equal(t, "open and empty", q.Drained(), false)
	q.Producer().TryPush(1)
	q.Close()
	testkit.Equal(t, "closed with a value", q.Drained(), false)
	q.TryPop()
	testkit.Equal(t, "closed and empty", q.Drained(), true)
}

func TestPollerMissesNoValue(t *testing.T) {
	closeDuringPushes(t, func(q *queue.Queue[large], took func()) {
		for !q.Drained() {
			if _, ok := q.TryPop(); ok {
				took()
			} else {
				runtime.Gosched()
			}
		}
	})
}
