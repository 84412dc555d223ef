package cell

import (
	"cmp"
	"iter"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// A Set is all the cells of one value, and the value's lock. The zero Set is cold,
// and has no cells. When GOMAXPROCS rises past a hot Set's column it takes a taller
// one, and keeps the old: a cell cannot be copied while its owner may be writing it.
//
// Methods that may take a column have an argument extra, the number of words that
// follow the T in each cell. It must be the same in every call on one Set.
type Set[T any] struct {
	// Both are written under the lock, grown first. A reader that loads tallest
	// and then finds grown nil therefore holds the only column. A value that can
	// cool takes the lock to read what its cells hold.
	tallest atomic.Pointer[Column[T]]
	grown   atomic.Pointer[link[T]] // every column, tallest first, if there are two or the set has cooled

	Control
}

type link[T any] struct {
	column *Column[T]
	next   *link[T]
}

// Control is the part of a Set that is not generic, so that its methods inline in
// generic code too.
type Control struct {
	heat   heat
	lock   wait.Lock
	growth atomic.Uint32
}

// The states of growth. Only a goroutine that has moved it from idle to growing takes a column.
const (
	idle uint32 = iota
	growing
	cooling // see Cool
	closed
)

// Lock takes the value's [wait.Lock], which guards its base, the taking from its
// cells, and its list of columns. The race detector sees no order in it, so what
// it guards must be atomic or a [Word].
func (c *Control) Lock() {
	rt.HideOrder()
	c.lock.Lock()
	rt.ShowOrder()
}

// Unlock undoes Lock.
func (c *Control) Unlock() {
	rt.HideOrder()
	c.lock.Unlock()
	rt.ShowOrder()
}

// TryLockPinned takes the lock if it is free, for a caller that is pinned already. With
// UnlockPinned, it lets a cold write make no call but to pin and to unpin.
func (c *Control) TryLockPinned() bool {
	rt.HideOrder()
	locked := c.lock.TryLockPinned()
	rt.ShowOrder()
	return locked
}

// UnlockPinned undoes TryLockPinned, and leaves the caller pinned.
func (c *Control) UnlockPinned() {
	rt.HideOrder()
	c.lock.UnlockPinned()
	rt.ShowOrder()
}

// UnlockAfterScan is Unlock for a holder that has visited every cell, which can take long.
func (c *Control) UnlockAfterScan() {
	c.Unlock()
	rt.RenewPreemption()
}

// Close stops the set from taking any more columns. The caller holds the lock.
func (c *Control) Close() { c.growth.Store(closed) }

// Closed reports whether Close has been called.
func (c *Control) Closed() bool { return c.growth.Load() == closed }

// Tallest returns the column that writers should use, or nil if there is none.
func (s *Set[T]) Tallest() *Column[T] { return s.tallest.Load() }

// Own returns the caller's cell, or nil. The caller holds the lock, and so is pinned.
// It is for slow paths: see [Column.Find].
func (s *Set[T]) Own() *T {
	column := s.Tallest()
	if column == nil {
		return nil
	}
	return column.Find(rt.ProcID())
}

// Warm counts a write that went to the base, and takes a column if such writes are
// frequent. It waits for nobody. The caller must not be pinned.
func (s *Set[T]) Warm(extra int) {
	endsBatch := s.CountWrite()
	if endsBatch {
		s.GrowIfHot(extra)
	}
}

// CountWrite is the first half of Warm, and unlike Warm it inlines. It reports whether the caller
// should go on to GrowIfHot.
func (c *Control) CountWrite() bool { return c.heat.count() }

// GrowIfHot takes a column if the rate of writes pays for one. A hot value skips the check of
// its rate: it comes here because GOMAXPROCS has risen past its column.
func (s *Set[T]) GrowIfHot(extra int) {
	rt.HideOrder()
	defer rt.ShowOrder()
	if s.Tallest() != nil || s.heat.paysFor(wordsIn[T](extra)) {
		s.Grow(extra)
	}
}

// Grow takes a column with a cell for every P, unless the set has one for the
// caller's, is closed, or is already growing. The caller must not be pinned.
//
//go:norace
func (s *Set[T]) Grow(extra int) {
	rt.HideOrder()
	defer rt.ShowOrder()
	if s.growth.Load() == cooling {
		s.revive()
	}
	p := rt.ProcID()
	if p < s.Tallest().Rows() {
		return
	}
	claimed := s.growth.CompareAndSwap(idle, growing)
	if !claimed {
		return
	}
	old := s.Tallest()
	if p < old.Rows() { // another P has just grown it
		s.growth.CompareAndSwap(growing, idle)
		return
	}

	// Doubling keeps all the columns together under twice the tallest.
	rows := max(p+1, runtime.GOMAXPROCS(0), 2*old.Rows())
	taller := (*Column[T])(newColumn(wordsIn[T](extra), rows))
	var all *link[T]
	if old != nil {
		all = &link[T]{taller, cmp.Or(s.grown.Load(), &link[T]{column: old})}
	}

	s.Lock()
	defer s.Unlock()
	if !s.Closed() {
		s.grown.Store(all)
		s.tallest.Store(taller)
		s.growth.Store(idle)
	}
}

func wordsIn[T any](extra int) int {
	var cell *T
	return (int(unsafe.Sizeof(*cell))+wordSize-1)/wordSize + extra
}

// All yields every cell that existed when the loop began, each once.
func (s *Set[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		at := link[T]{column: s.tallest.Load()}
		if grown := s.grown.Load(); grown != nil {
			at = *grown
		}
		for at.column != nil {
			cell := unsafe.Pointer(at.column)
			stride := at.column.stride
			for rows := at.column.rows; rows > 0; rows-- {
				cell = unsafe.Add(cell, stride)
				if !yield((*T)(cell)) {
					return
				}
			}
			if at.next == nil {
				return
			}
			at = *at.next
		}
	}
}
