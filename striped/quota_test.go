package striped_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
	"github.com/atomiccounter/atomiccounter/striped"
)

func TestQuotaMatchesModel(t *testing.T) {
	q := busyQuota(1000)
	var used, limit int64 = 0, 1000
	compareWithModel(t, func(random *rand.Rand) {
		switch step := random.IntN(100); {
		case step == 0:
			limit = pick[int64](random, 0, 1, 10, 1000, 100_000, math.MaxInt64)
			q.SetLimit(limit)
		case step == 1:
			testkit.Equal(t, "Used", q.Used(), used)
			testkit.Equal(t, "Limit", q.Limit(), limit)
		case step < 10 && used < limit: // enough traffic for this P's cache to open
			for range 600 {
				q.TryAcquire(1)
				q.Release(1)
			}
		case step < 50:
			n := pick(random, 0, min(1, used), used/2, used)
			q.Release(n)
			used -= n
		default:
			free := max(0, limit-used)
			n := pick(random, 0, 1, 1, 1, 2, 3, free, max(free, free+1), math.MaxInt64)
			want := n <= limit-used
			testkit.Equal(t, fmt.Sprintf("TryAcquire(%d) with %d of %d used", n, used, limit), q.TryAcquire(n), want)
			if want {
				used += n
			}
		}
	})
}

func TestExactlyTheLimitSucceed(t *testing.T) {
	for _, procs := range []int{2, 64} {
		testkit.SetProcs(t, procs)
		for range 100 {
			q := striped.NewQuota(10)
			var granted atomic.Int64
			testkit.Parallel(64, func(int) {
				if q.TryAcquire(1) {
					granted.Add(1)
				}
			})
			testkit.Equal(t, "grants", granted.Load(), 10)
		}
	}
}

// Each goroutine stays within its half of the limit. The small amounts fill the
// caches, and the large ones need every unit back.
func TestQuotaNeverRefusesFreeUnits(t *testing.T) {
	const half = 10_000
	testkit.Equal(t, "a request for every unit", busyQuota(half).TryAcquire(half), true)
	q := busyQuota(2 * half)
	testkit.Churn(t, 2, 1500, func(_, round int) {
		for range 300 { // long enough for the caches to open again
			if !q.TryAcquire(1) {
				t.Error("refused one unit")
				runtime.Goexit()
			}
			q.Release(1)
		}
		first := int64(1 + round%3)
		if !q.TryAcquire(first) || !q.TryAcquire(half-first) {
			t.Error("refused units that were free")
			runtime.Goexit()
		}
		q.Release(half - 1)
		q.Release(1)
	})
	testkit.Equal(t, "Used", q.Used(), 0)
}

func TestQuotaNeverGrantsPastTheLimit(t *testing.T) {
	const limit = 1000
	q := striped.NewQuota(limit)
	var held, resets atomic.Int64
	whileDraining(t, q, func(round int) {
		if n := int64(1 + round%2*round%limit); q.TryAcquire(n) {
			if now := held.Add(n); now > limit {
				t.Errorf("%d units are held", now)
			}
			held.Add(-n)
			q.Release(n)
		}
	}, func() {
		if used := q.Used(); used < 0 || used > limit {
			t.Errorf("Used = %d", used)
		}
		q.SetLimit(limit - resets.Add(1)%2*limit/2)
	})
	testkit.Equal(t, "Used", q.Used(), 0)
}

// The race detector checks that a Release happens before the grant it allows.
func TestQuotaOfOneExcludes(t *testing.T) {
	q := striped.NewQuota(1)
	var guarded int64
	var grants atomic.Int64
	testkit.Churn(t, 4, 20_000, func(int, int) {
		if q.TryAcquire(1) {
			guarded++
			q.Release(1)
			grants.Add(1)
		}
	})
	testkit.Equal(t, "guarded increments", guarded, grants.Load())
}

// countPanics runs each step, and returns how many panicked for an over-release.
func countPanics(t *testing.T, steps ...func()) (panics int64) {
	for _, step := range steps {
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					testkit.Equal[any](t, "the panic", cause, "striped: Quota: released more than was acquired")
					panics++
				}
			}()
			step()
		}()
	}
	return panics
}

// busyQuota returns a quota whose caches are open, if it has the room.
func busyQuota(limit int64) *striped.Quota {
	q := striped.NewQuota(limit)
	use := func() {
		q.TryAcquire(1)
		q.Release(1)
	}
	if limit > 1 { // a quota of one has no unit to spare for a cache, and never turns hot
		testkit.Heat(q, use)
	}
	use() // this opens the cache
	return q
}

func TestOverReleasePanicsOnceAndIsDiscarded(t *testing.T) {
	for _, create := range []func(int64) *striped.Quota{striped.NewQuota, busyQuota} {
		for _, limit := range []int64{1, 1000, math.MaxInt64 - 1} {
			for _, surplus := range []int64{1, limit, math.MaxInt64} {
				for next := range 3 {
					q := create(limit)
					panics := countPanics(t, func() { q.Release(surplus) })
					testkit.Equal(t, "Used", q.Used(), 0)
					writes := []func(){func() { q.TryAcquire(0) }, func() { q.Release(0) }, func() { q.SetLimit(limit) }}
					panics += countPanics(t, writes[next])
					testkit.Equal(t, "panics", panics, 1)
					testkit.Equal(t, "later panics", countPanics(t, writes...), 0)
					testkit.Equal(t, "a grant past the limit", q.TryAcquire(limit+1), false)
					testkit.Equal(t, "a grant of the limit", q.TryAcquire(limit), true)
				}
			}
		}
	}
}

func TestOverReleaseRacingSetLimitPanics(t *testing.T) {
	testkit.SetProcs(t, 2)
	q := striped.NewQuota(1000)
	var panics atomic.Int64
	counting := func(f func()) { panics.Add(countPanics(t, f)) }
	stop := testkit.InBackground(func() {
		counting(func() { q.SetLimit(10) })
		counting(func() { q.SetLimit(1000) })
	})
	var surpluses int64
	testkit.For(t, raceTime, func() {
		surpluses++
		counting(func() { q.Release(500) })
		q.Used()
		counting(func() { q.Release(0) })
	})
	stop()
	testkit.Equal(t, "panics", panics.Load(), surpluses)
}

func TestLimitCoversEveryGrant(t *testing.T) {
	testkit.SetProcs(t, 2)
	q := striped.NewQuota(0)
	var limit, held int64
	defer testkit.InBackground(func() {
		if q.Used() == limit {
			limit++
			q.SetLimit(limit)
		}
	})()
	testkit.For(t, raceTime, func() {
		if q.TryAcquire(1) {
			held++
			testkit.Equal(t, "Limit covers the grant", q.Limit() >= held, true)
		}
	})
}

// The use is never above the limit that stands with it.
func TestQuotaStringIsOneState(t *testing.T) {
	q := striped.NewQuota(0)
	defer testkit.InBackground(func() {
		q.SetLimit(5)
		q.TryAcquire(5)
		q.Release(5)
		q.SetLimit(0)
	})()
	testkit.For(t, raceTime, func() {
		if got := q.String(); got == `{"limit":0,"used":5}` {
			t.Errorf("String = %s", got)
		}
	})
}

// The other goroutine holds at most one unit, and its cache keeps opening and closing.
func TestQuotaGrantsWhileCachesClose(t *testing.T) {
	testkit.SetProcs(t, 2)
	const limit = 10_000
	q := busyQuota(limit)
	defer testkit.InBackground(func() {
		for range 1500 {
			q.TryAcquire(1)
			q.Release(1)
		}
		q.Used()
	})()
	testkit.For(t, raceTime, func() {
		wait.Pause(rand.Int64N(50_000))
		if q.TryAcquire(limit - 1) {
			q.Release(limit - 1)
		} else {
			t.Error("refused units that were free")
		}
	})
}

// Calls give up and the limit moves. The race detector checks the order of a whole-limit grant.
func TestAcquireLosesNoUnit(t *testing.T) {
	const limit = 100
	q := busyQuota(limit)
	var held atomic.Int64
	var guarded int
	stop := testkit.InBackground(func() {
		q.SetLimit(limit / 2)
		runtime.Gosched()
		q.SetLimit(limit)
		time.Sleep(50 * time.Microsecond)
	})
	testkit.Churn(t, 8, 3000, func(_, round int) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		if round%4 == 0 {
			go cancel()
		}
		n := []int64{1, 1, 1, 7, limit}[rand.IntN(5)]
		if q.Acquire(ctx, n) != nil {
			return
		}
		if n == limit {
			guarded++
		}
		rt.HideOrder()
		now := held.Add(n)
		held.Add(-n)
		rt.ShowOrder()
		testkit.Equal(t, "within the limit", now <= limit, true)
		q.Release(n)
	})
	stop()
	testkit.Equal(t, "a grant of the limit", q.TryAcquire(limit), true)
}

func TestCancellationBeatsTheReleaseAfterIt(t *testing.T) {
	for range 2000 {
		q := striped.NewQuota(1)
		q.TryAcquire(1)
		acquire := func(ctx context.Context) error { return q.Acquire(ctx, 1) }
		testkit.Equal(t, "Acquire", testkit.CancelThenSupply(acquire, func() { q.Release(1) }), context.Canceled)
		testkit.Equal(t, "Used", q.Used(), 0)
	}
}
