package striped

import (
	"sync/atomic"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// A shard that someone waits for is never freed. Its holder hands it over, so nobody is starved.
//
// Only one waiting Do at a time is given a shard, until it has run. Otherwise every shard could be
// with a goroutine that is not running, and every Do would have to wait, for as long as calls came.
//
// A waiter sets a flag and then tries the shard. A holder frees the shard and then loads the flag.
// With no fence in the holder, both can miss: its store may still be on its way, for as long as a
// cache miss takes. So a waiter keeps trying while it spins, which is many times that long. No CPU
// promises a bound, so a timer tries once more after the waiter has parked.
const lastTryAfter = time.Millisecond

// claimAny is for a Do whose own shard is busy.
func (s *Shards[T]) claimAny(home int) *shard[T] {
	for table := s.table.Load(); ; table = s.table.Load() {
		rt.HideOrder()
		sh := claimFirstFree(*table, home)
		rt.ShowOrder()
		if sh != nil {
			return sh
		}
		hasGrown := s.grow(0) != table // if GOMAXPROCS has risen
		if !hasGrown {
			break
		}
	}
	rt.HideOrder()
	sh := s.awaitAny()
	rt.ShowOrder()
	_ = s.table.Load() // shows the race detector that sh was made, if it is newer than the last load
	return sh
}

//go:norace
func claimFirstFree[T any](table []*shard[T], from int) *shard[T] {
	for _, part := range [...][]*shard[T]{table[from:], table[:from]} {
		for _, sh := range part {
			claimed := atomic.LoadUint32(&sh.held) == 0 && sh.claim()
			if claimed {
				return sh
			}
		}
	}
	return nil
}

// The functions below run under rt.HideOrder.

//go:norace
func (s *Shards[T]) awaitAny() *shard[T] {
	w := wait.NewWaiter[*shard[T]](nil, wait.OnMutex)
	s.mu.Lock()
	s.waiters.PushBack(w)
	s.wantsAShard.Store(!s.inTransit)
	s.mu.Unlock()
	keepOffering(&s.wantsAShard, s.offerAny)
	w.Sleep(nil)

	s.mu.Lock()
	s.inTransit = false
	s.wantsAShard.Store(s.waiters.First() != nil)
	s.mu.Unlock()
	keepOffering(&s.wantsAShard, s.offerAny) // shards may have been freed during the transit
	return w.Value
}

//go:norace
func (s *Shards[T]) awaitShard(sh *shard[T]) {
	w := wait.NewWaiter[*shard[T]](nil, wait.OnMutex)
	s.mu.Lock()
	sh.waiters.PushBack(w)
	sh.isAwaited.Store(true)
	s.mu.Unlock()
	keepOffering(&sh.isAwaited, func() { s.offer(sh) })
	w.Sleep(nil)
}

// keepOffering is for whoever has set a flag. It calls offer while that stays set: for a few
// microseconds, and once more later.
//
//go:norace
func keepOffering(isAwaited *atomic.Bool, offer func()) {
	var backoff wait.Backoff
	for isAwaited.Load() {
		offer()
		spins := isAwaited.Load() && backoff.Spin()
		if !spins {
			break
		}
	}
	if !isAwaited.Load() {
		return
	}
	rt.WithOrderShown(func() { // the timer's goroutine must see the closure made
		time.AfterFunc(lastTryAfter, func() {
			rt.HideOrder()
			defer rt.ShowOrder()
			offer()
		})
	})
}

// offer hands a shard over if it is free.
//
//go:norace
func (s *Shards[T]) offer(sh *shard[T]) {
	claimed := sh.claim()
	if claimed {
		s.handOver(sh)
	}
}

//go:norace
func (s *Shards[T]) offerAny() {
	for s.wantsAShard.Load() {
		sh := claimFirstFree(*s.table.Load(), 0)
		if sh == nil {
			return
		}
		s.handOver(sh)
	}
}

// handOver gives a shard that the caller holds to its first waiter, or to a waiting Do, or frees it.
//
//go:norace
func (s *Shards[T]) handOver(sh *shard[T]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := sh.waiters.First()
	switch {
	case w != nil:
		sh.waiters.Remove(w)
		sh.isAwaited.Store(sh.waiters.First() != nil)
	case s.wantsAShard.Load():
		w = s.waiters.First()
		s.waiters.Remove(w)
		s.inTransit = true
		s.wantsAShard.Store(false)
	default:
		atomic.StoreUint32(&sh.held, 0)
		return
	}
	w.Value = sh
	w.Wake()
}
