package cell

import (
	"iter"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A Set is all the cells of one value. The zero Set has none, and takes its
// first column when a P first asks for a cell. When GOMAXPROCS rises past that
// column it takes a taller one, and keeps the old: a cell cannot be copied
// while its owner may be writing it.
//
// Methods that may take a column have an argument n, the number of contiguous
// Ts in a cell. It must be the same in every call on one Set.
type Set[T any] struct {
	// Both are written under Mutex, grown first. A reader that loads tallest
	// and then finds grown nil therefore holds the only column.
	tallest atomic.Pointer[Column[T]]
	grown   atomic.Pointer[link[T]] // every column, once there are two
}

type link[T any] struct {
	column *Column[T]
	next   *link[T]
}

// Tallest returns the column that writers should use, or nil if there is none.
func (s *Set[T]) Tallest() *Column[T] {
	return s.tallest.Load()
}

// Reach returns a column that has a cell for P p, growing the set if need be.
// The caller must not be pinned.
func (s *Set[T]) Reach(p, n int) *Column[T] {
	mu := s.Mutex()
	mu.Lock()
	defer mu.Unlock()

	old := s.tallest.Load()
	if old.Has(p) {
		return old
	}
	if old == nil {
		s.tallest.Store(newColumn[T](n, p+1))
		return s.tallest.Load()
	}
	// Doubling keeps all the columns together under twice the tallest.
	taller := newColumn[T](n, max(p+1, 2*int(old.rows)))
	rest := s.grown.Load()
	if rest == nil {
		rest = &link[T]{column: old}
	}
	s.grown.Store(&link[T]{taller, rest})
	s.tallest.Store(taller)
	return taller
}

// Pin pins the caller to its P, and returns that P's cell. No other goroutine
// gets the same cell from Pin until the caller has called rt.Unpin.
func (s *Set[T]) Pin(n int) *T {
	column := s.tallest.Load() // before pinning, in case s is nil
	for {
		p := rt.Pin()
		if column.Has(p) {
			return column.Cell(p)
		}
		rt.Unpin()
		column = s.Reach(p, n)
	}
}

// All yields every cell that existed when the loop began, each once.
func (s *Set[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		at := link[T]{column: s.tallest.Load()}
		if grown := s.grown.Load(); grown != nil {
			at = *grown
		}
		for at.column != nil {
			cell, stride := unsafe.Pointer(at.column), at.column.stride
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

// Sets share mutexes, since one each would take a counter past its size.
var mutexes [61]struct {
	sync.Mutex
	_ pad.Line
}

// Mutex returns the lock that guards the set's growth, which its owner may
// also use for rare, short work. Other sets share it, so its holder must not
// ask any set for a cell, or run user code.
func (s *Set[T]) Mutex() *sync.Mutex {
	s.tallest.Load() // a nil set must panic now, and not with the lock held
	return &mutexes[uintptr(unsafe.Pointer(s))%uintptr(len(mutexes))].Mutex
}
