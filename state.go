package atomiccounter

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// state is the part of a counter that does not fit in an Int64. The value is the Int64's count,
// plus the base, every cell and every Local's cell.
type state struct {
	base  atomic.Int64           // set by Swap; also takes the adds that can go nowhere else
	cells cell.Set[atomic.Int64] // each written only by the P that owns it

	locals atomic.Pointer[localList] // nil until the first Local; set under the cells' lock

	// These are written between lock and unlock.
	generation atomic.Uint64 // odd while a Swap or a Local's Close is under way
	carried    cell.Word     // what Swaps have taken, which exporters still count
}

// lock excludes Swaps, Closes and locked reads. It is the cells' pinned lock until the counter
// has a Local. From then on it is the list's mutex: the list can be of any length, and a holder
// that summed it while pinned would delay every world stop.
func (s *state) lock() {
	if s.locals.Load() == nil {
		s.cells.Lock()
		if s.locals.Load() == nil {
			return
		}
		s.cells.Unlock()
	}
	rt.HideOrder()
	s.locals.Load().mu.Lock()
	rt.ShowOrder()
}

func (s *state) unlock() {
	locals := s.locals.Load()
	if locals == nil {
		s.cells.UnlockAfterScan()
		return
	}
	rt.HideOrder()
	locals.mu.Unlock()
	rt.ShowOrder()
}

// beginChange takes the lock, and tells Read not to trust what it sums.
func (s *state) beginChange() {
	s.lock()
	s.generation.Add(1)
}

func (s *state) endChange() {
	rt.StoreRelease(&s.generation, s.generation.Load()+1)
	s.unlock()
}

// sum returns the sum of the cells, the Locals' included.
func (s *state) sum() (sum int64) {
	for word := range s.cells.All() {
		sum += word.Load()
	}
	if locals := s.locals.Load(); locals != nil {
		sum += locals.sum()
	}
	return sum
}
