package striped

import (
	"iter"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// Shards holds several values of your own type T, each with a lock, so that goroutines on
// different processors (Ps) seldom share one. Each starts as a zero T. There are four for each P,
// more are added when GOMAXPROCS rises, and none is ever dropped or shares a cache line.
//
// One goroutine's calls of Do may land in different shards, so their order is lost. Each use of a
// shard happens before its next, as under a sync.Mutex. So All sees every Do that happens before it.
//
// Do not call Do or All from inside either: nested calls can deadlock. The zero value is ready, and
// must not be copied.
type Shards[T any] struct {
	table atomic.Pointer[[]*shard[T]] // replaced only by a longer one with the same start

	// wantsAShard says that the next shard to come free should go to the first of waiters. It is
	// written under mu.
	wantsAShard atomic.Bool

	mu        sync.Mutex
	waiters   wait.List[*shard[T]] // calls of Do that found every shard busy
	inTransit bool                 // one of them has been given a shard, and has not yet run
}

// The spare shards are for holders that block or are preempted.
const shardsPerP = 4

type shard[T any] struct {
	_         [len(pad.Line{}) / 2]byte
	held      uint32               // accessed atomically
	isAwaited atomic.Bool          // waiters is not empty
	waiters   wait.List[*shard[T]] // calls of All; guarded by the Shards's mu
	value     T
	_         [len(pad.Line{}) / 2]byte
}

func (sh *shard[T]) claim() bool { return atomic.CompareAndSwapUint32(&sh.held, 0, 1) }

// Do calls f with a shard that no other call is using, usually this P's. f may block, allocate or
// panic, and must not keep the pointer.
//
// Do waits only if every shard is busy. It allocates only then, at its first call, and after
// GOMAXPROCS has risen.
func (s *Shards[T]) Do(f func(*T)) {
	home := atomiccounter.ProcID() * shardsPerP
	table := s.table.Load()
	if table == nil || home >= len(*table) {
		table = s.grow(home + shardsPerP)
	}
	sh := (*table)[home]
	rt.HideOrder()
	claimed := sh.claim()
	rt.ShowOrder()
	if !claimed {
		sh = s.claimAny(home)
	}
	rt.Acquire(sh)

	// Unless someone waits, this frees the shard with no locked instruction.
	defer func() {
		rt.Release(sh)
		rt.HideOrder()
		if s.isWanted(sh) {
			s.handOver(sh)
		} else {
			rt.StoreRelease32(&sh.held, 0)
			if s.isWanted(sh) { // a waiter has just come, and may have found the shard held
				s.offer(sh)
			}
		}
		rt.ShowOrder()
	}()
	f(&sh.value)
}

// All yields each shard in turn. The loop's body has that shard to itself, and must not keep the
// pointer. All waits for a shard that is in use, and gets it ahead of any later Do.
func (s *Shards[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		table := s.table.Load()
		if table == nil {
			return
		}
		for _, sh := range *table {
			goesOn := s.visit(sh, yield)
			if !goesOn {
				return
			}
		}
	}
}

func (s *Shards[T]) visit(sh *shard[T], yield func(*T) bool) (goesOn bool) {
	rt.HideOrder()
	claimed := sh.claim()
	if !claimed {
		s.awaitShard(sh)
	}
	rt.ShowOrder()
	rt.Acquire(sh)
	defer func() {
		rt.Release(sh)
		rt.HideOrder()
		s.handOver(sh)
		rt.ShowOrder()
	}()
	return yield(&sh.value)
}

func (s *Shards[T]) isWanted(sh *shard[T]) bool { return sh.isAwaited.Load() || s.wantsAShard.Load() }

// grow returns a table that has enough shards for GOMAXPROCS, and at least the given number.
func (s *Shards[T]) grow(least int) *[]*shard[T] {
	wanted := max(least, shardsPerP*runtime.GOMAXPROCS(0))
	for {
		old := s.table.Load()
		var table []*shard[T]
		if old != nil {
			table = *old
		}
		if len(table) >= wanted {
			return old
		}
		fresh := make([]shard[T], wanted-len(table))
		longer := append(make([]*shard[T], 0, wanted), table...)
		for i := range fresh {
			longer = append(longer, &fresh[i])
		}
		s.table.CompareAndSwap(old, &longer)
		rt.HideOrder()
		s.offerAny() // to the calls that found all the old shards busy
		rt.ShowOrder()
	}
}
