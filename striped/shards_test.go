package striped

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

func increment(n *int) { *n++ }

func sumShards(s *Shards[int]) (sum int) {
	for n := range s.All() {
		sum += *n
	}
	return sum
}

// occupy starts n calls of Do that each hold a shard until their function in the result is called.
func occupy(s *Shards[int], n int) (releases []func()) {
	for range n {
		holding, release, done := make(chan struct{}), make(chan struct{}), make(chan struct{})
		go func() {
			defer close(done)
			s.Do(func(*int) {
				close(holding)
				<-release
			})
		}()
		<-holding
		releases = append(releases, sync.OnceFunc(func() {
			close(release)
			<-done
		}))
	}
	return releases
}

// Holders yield, so calls spill into other shards, and then find them all busy.
func TestShardsLoseNoWrite(t *testing.T) {
	var s Shards[int]
	var taken int
	var waited atomic.Bool
	stop := testkit.InBackground(func() {
		for n := range s.All() {
			taken += *n
			*n = 0
		}
		runtime.Gosched()
	})
	testkit.Churn(t, 32, 2000, func(_, round int) {
		s.Do(func(n *int) {
			old := *n
			if round%3 == 0 {
				runtime.Gosched()
			}
			if s.wantsAShard.Load() {
				waited.Store(true)
			}
			*n = old + 1
		})
	})
	stop()
	testkit.Equal(t, "the total", taken+sumShards(&s), 32*2000)
	testkit.Equal(t, "a Do waited", waited.Load(), true)
}

func TestShardsFollowGOMAXPROCS(t *testing.T) {
	testkit.SetProcs(t, 2)
	var s Shards[int]
	testkit.Equal(t, "the sum of no shards", sumShards(&s), 0)
	s.Do(increment)
	runtime.GOMAXPROCS(16)
	for _, release := range occupy(&s, 16*shardsPerP) {
		release()
	}
	runtime.GOMAXPROCS(1)
	testkit.Equal(t, "the sum", sumShards(&s), 1)

	var addresses []uintptr
	for n := range s.All() {
		addresses = append(addresses, uintptr(unsafe.Pointer(n)))
	}
	testkit.Equal(t, "shards", len(addresses), 16*shardsPerP)
	slices.Sort(addresses)
	for i := range addresses[1:] {
		if gap := addresses[i+1] - addresses[i]; gap < uintptr(len(pad.Line{})) {
			t.Errorf("two shards are %d bytes apart", gap)
		}
	}
}

// Whichever shard comes free serves every waiter, while the others stay held.
func TestDoWaitsOnlyWhileAllShardsAreBusy(t *testing.T) {
	testkit.SetProcs(t, 2)
	for free := range 2 * shardsPerP {
		var s Shards[int]
		releases := occupy(&s, 2*shardsPerP)
		var served atomic.Int64
		for range 5 {
			go s.Do(func(*int) { served.Add(1) })
		}
		testkit.Eventually(t, "a Do waits", s.wantsAShard.Load)
		testkit.Equal(t, "calls that ran with no shard free", served.Load(), 0)
		releases[free]()
		testkit.Eventually(t, "every waiter has run", func() bool { return served.Load() == 5 })
		for _, release := range releases {
			release()
		}
	}
}

func TestWaitingDoGetsAShardThatGrowthAdds(t *testing.T) {
	testkit.SetProcs(t, 1)
	var s Shards[int]
	releases := occupy(&s, shardsPerP)
	var served atomic.Bool
	go s.Do(func(*int) { served.Store(true) })
	testkit.Eventually(t, "a Do waits", s.wantsAShard.Load)
	testkit.For(t, 20*lastTryAfter, runtime.Gosched) // past its timer

	runtime.GOMAXPROCS(4)
	releases = append(releases, occupy(&s, 1)...)
	testkit.Eventually(t, "the Do has run", served.Load)
	for _, release := range releases {
		release()
	}
}

// The waiters keep their shards, so each needs one of those that were freed while the first was waking.
func TestEachFreedShardServesAWaiter(t *testing.T) {
	testkit.SetProcs(t, 1)
	var s Shards[int]
	s.Do(increment)
	table := *s.table.Load()
	for _, sh := range table {
		sh.claim()
	}
	var holding atomic.Int64
	end := make(chan struct{})
	defer close(end)
	for range table {
		go s.Do(func(*int) {
			holding.Add(1)
			<-end
		})
	}
	testkit.Eventually(t, "a Do waits", s.wantsAShard.Load)
	for range 20 { // past the timers
		testkit.For(t, lastTryAfter, runtime.Gosched)
	}
	for _, sh := range table {
		s.handOver(sh)
	}
	testkit.Eventually(t, "every waiter has a shard", func() bool { return holding.Load() == int64(len(table)) })
}

// A holder's release can be so late that it misses the waiter, and the waiter's spinning misses it.
func TestWaiterFindsAShardThatWasFreedUnseen(t *testing.T) {
	testkit.SetProcs(t, 1) // so that the waiter has parked when this goroutine runs again
	testkit.Eventually(t, "the timer has served a waiter", func() bool {
		var s Shards[int]
		s.Do(increment)
		first := (*s.table.Load())[0]
		first.claim()
		var finished atomic.Bool
		go func() {
			sumShards(&s)
			finished.Store(true)
		}()
		for !first.isAwaited.Load() {
			runtime.Gosched()
		}
		rt.StoreRelease32(&first.held, 0)
		testkit.For(t, 20*lastTryAfter, runtime.Gosched)
		wasServed := finished.Load()
		s.offer(first)
		return wasServed
	})
}

func TestAllGetsAShardAheadOfALaterDo(t *testing.T) {
	testkit.SetProcs(t, 1)
	var s Shards[int]
	var seen atomic.Int64
	s.Do(func(*int) {
		go func() {
			for n := range s.All() {
				seen.Store(int64(1 + *n))
				break
			}
		}()
		testkit.Eventually(t, "All waits", (*s.table.Load())[0].isAwaited.Load)
	})
	s.Do(increment) // this would come first, in the same shard, if that had been freed
	testkit.Eventually(t, "All has had the shard", func() bool { return seen.Load() != 0 })
	testkit.Equal(t, "the calls of Do that overtook All", seen.Load()-1, 0)
}

func TestPanicFreesTheShard(t *testing.T) {
	var s Shards[int]
	for range 1000 {
		testkit.Panics(t, "in Do", func() { s.Do(func(n *int) { *n++; panic("in Do") }) })
		testkit.Panics(t, "in All", func() {
			for range s.All() {
				panic("in All")
			}
		})
	}
	testkit.Equal(t, "the sum", sumShards(&s), 1000)
}

func TestDoAllocatesNothing(t *testing.T) {
	var s Shards[int]
	step := 2
	testkit.NoAllocs(t, "Do", func() {
		local := step
		s.Do(func(n *int) { *n += local })
	})
}
