package cell

import (
	"runtime"
	"time"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A value whose cells each have a [Latch], and are written pinned, can give them back:
//
//  1. Under the lock, Cool stops offering the column to writers, and marks every cell. A writer
//     that still holds the column sees the mark once it is pinned, and goes to the base. It
//     cannot clear the mark, since Own no longer finds its cell. Reads still visit the cells.
//  2. Writes that tested the mark before it was set may still be under way. They are pinned,
//     so the next world stop outlasts them all. Cool waits for one by attaching a cleanup to a
//     fresh object, which runs only after a garbage collection has ended.
//  3. The cleanup calls the value's Fold. Under the lock, that moves the cells to the base and
//     drops the columns.
//
// If the value turns hot again before step 3, Grow offers the same column again, and step 3
// does nothing. So no write waits for a collection, and none needs one to be fast.
//
// Go does not promise the world stop in step 2. So no value cools on a release that has not been
// admitted: keeping cells costs only memory, while folding them too early would lose writes.

// A value cools once its cells have had less than an eighth of the writes that would turn it
// hot, for at least quietTime.
const (
	quietTime  = 30 * time.Second
	hysteresis = 8
)

// Latched is the constraint for a pointer to a cell that has a Latch.
type Latched[T any] interface {
	*T
	latch() *Latch
}

// A Folder is a value that can take step 3.
type Folder[T any] interface {
	// Fold takes the lock. If [Set.Cools] then holds, it moves the cells to the base and calls
	// [Set.Drop] before it unlocks.
	Fold(Cooling[T])
}

// A Cooling identifies one call of Cool.
type Cooling[T any] struct{ columns *link[T] }

// A checkpoint is the start of what may be a quiet time. It lies in the tallest column's row of
// headers, where the words after the header are unused. Racing readers may mix two checkpoints,
// which only shifts the moment at which the value cools.
type checkpoint struct {
	Column[struct{}]
	time   Word // by Clock; 0 before the first review
	writes Word // to all the cells, until then
}

var epoch = time.Now()

// Clock returns a time that can be compared with others from the same goroutine or
// testing/synctest bubble. Unlike rt.Nanotime, it follows a bubble's clock.
func Clock() time.Duration { return time.Since(epoch) }

// Review cools a hot value that has been quiet. Every read calls it, without the lock.
func Review[T any, P Latched[T]](s *Set[T], extra int, value Folder[T]) {
	column := s.Tallest()
	if column == nil || !rt.Admitted {
		return
	}
	var writes uint64
	for c := range s.All() {
		writes += P(c).latch().ended.Load()
	}
	last := (*checkpoint)(unsafe.Pointer(column))
	now := Clock()
	elapsed := now - time.Duration(last.time.Load())
	procs := min(column.Rows(), RecentProcs()) // GOMAXPROCS may have fallen
	quietRate := float64(hotRate(wordsIn[T](extra), max(1, procs))) / hysteresis
	allowed := quietRate * max(elapsed, quietTime).Seconds()
	otherClock := elapsed < 0 // the checkpoint is from outside this bubble
	switch {
	case last.time.Load() == 0 || otherClock || float64(writes-last.writes.Load()) > allowed:
		last.time.Store(uint64(now))
		last.writes.Store(writes)
	case elapsed >= quietTime:
		last.time.Store(0) // in case the column is offered again
		Cool[T, P](s, value)
	}
}

// Cool starts to give back a value's cells, unless it has none on offer or the Go release has
// not been admitted. The caller must not be pinned.
func Cool[T any, P Latched[T]](s *Set[T], value Folder[T]) {
	if s.Tallest() == nil || !rt.Admitted {
		return
	}
	rt.HideOrder()
	columns := withdraw[T, P](s)
	rt.ShowOrder()
	if columns != nil {
		// The object has a pointer in it. Tiny ones without are batched, and may never be freed.
		runtime.AddCleanup(new(*byte), value.Fold, Cooling[T]{columns})
	}
}

// withdraw is step 1. It returns the list of columns, or nil if the set is not idle. The list's
// first link is new, and its address is what tells this cooling from any later one.
//
//go:norace
func withdraw[T any, P Latched[T]](s *Set[T]) *link[T] {
	columns := new(link[T])
	s.Lock()
	defer s.UnlockAfterScan()
	claimed := s.Tallest() != nil && s.growth.CompareAndSwap(idle, cooling)
	if !claimed {
		return nil
	}
	*columns = link[T]{column: s.Tallest()}
	if grown := s.grown.Load(); grown != nil {
		*columns = *grown
	}
	s.grown.Store(columns)
	s.tallest.Store(nil)
	for c := range s.All() {
		P(c).latch().Mark()
	}
	return columns
}

// revive undoes step 1, if that is the last step taken. Each owner clears its own mark.
func (s *Set[T]) revive() {
	s.Lock()
	defer s.Unlock()
	if s.growth.Load() == cooling {
		s.tallest.Store(s.grown.Load().column)
		s.growth.Store(idle)
	}
}

// Cools reports whether the set is still in the given cooling. The caller holds the lock.
func (s *Set[T]) Cools(c Cooling[T]) bool {
	return s.growth.Load() == cooling && s.grown.Load() == c.columns
}

// Drop ends a cooling, and leaves the set with no cells. The caller holds the lock.
func (s *Set[T]) Drop() {
	rt.HideOrder()
	s.grown.Store(nil)
	s.growth.Store(idle)
	rt.ShowOrder()
}
