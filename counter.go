package atomiccounter

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/hook"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// An Int64 is a counter that many goroutines can add to at once without
// slowing each other down. It wraps around as an int64 does. The package
// documentation says what its methods promise about order.
//
// It starts as one shared word, and takes a cell for each P once it is added to
// often. The zero value is a counter at zero.
//
// Like an atomic.Int64, an Int64 should not be copied, and go vet reports copies.
// Reset it with Set: assigning to a counter that is in use is a data race, and
// later adds may then never show in a Read.
type Int64 struct {
	// top caches the tallest of shared's columns. Any adder may store it, and a
	// stale one is still a column of this counter. It is one word, so that even a racing copy cannot
	// pair one column's address with another's height.
	top atomic.Pointer[cell.Column[atomic.Int64]]

	// shared is nil until the first write, and then never changes.
	shared atomic.Pointer[state]
}

// state is a counter's value: the base, plus every cell, plus every Local's cell.
type state struct {
	base  atomic.Int64           // takes the adds that find no cell
	cells cell.Set[atomic.Int64] // each written only by the P that owns it

	locals atomic.Pointer[localList] // nil until the first Local; set under the cells' lock

	// These are written between lock and unlock.
	generation atomic.Uint64 // odd while a Swap or a Local's Close is under way
	carried    cell.Word     // what Swaps have taken, which exporters still count
}

// MakeInt64 returns a counter at zero. It differs from the zero value only in
// that a copy of it is the same counter.
func MakeInt64() (c Int64) {
	c.shared.Store(new(state))
	return
}

// Add adds n to the counter. It is not a synchronising operation: it orders
// none of the caller's other reads and writes. It allocates the first time,
// when the counter turns hot, and after GOMAXPROCS has risen.
func (c *Int64) Add(n int64) { add(c, n) }

// Inc is Add(1).
func (c *Int64) Inc() { add(c, 1) }

// Dec is Add(-1).
func (c *Int64) Dec() { add(c, -1) }

// Read returns the counter's value. It includes every Add that happens before
// the call, and any subset of those that are concurrent with it.
func (c *Int64) Read() int64 {
	s := c.shared.Load()
	if s == nil {
		return 0
	}
	// The sum is valid only if no Swap overlapped it: the base from before a Swap and
	// the cells from after it add up to a value that means nothing.
	if generation := s.generation.Load(); generation%2 == 0 {
		value := s.base.Load()
		for word := range s.cells.All() { // s.sum would not inline
			value += word.Load()
		}
		if locals := s.locals.Load(); locals != nil {
			value += locals.sum()
		}
		if s.generation.Load() == generation {
			return value
		}
	}
	value, _ := s.readLocked()
	return value
}

// Set sets the counter to n. It is Swap with the result dropped.
func (c *Int64) Set(n int64) { c.Swap(n) }

// Swap sets the counter to n and returns the value it had. A concurrent Add
// counts either in the result or on top of n, never in both. Swaps take effect
// one at a time, and each happens before any Read or Swap that observes it.
func (c *Int64) Swap(n int64) int64 {
	s := c.state()
	s.beginChange()
	sum := s.sum()
	old := s.base.Swap(n-sum) + sum
	s.carried.Add(uint64(hook.Carry(old, n)))
	s.endChange()
	return old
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

// readLocked is for a Read that overlapped a Swap. It takes the lock instead of
// retrying, so a stream of Swaps cannot starve it.
func (s *state) readLocked() (value, carried int64) {
	s.lock()
	defer s.unlock()
	return s.base.Load() + s.sum(), int64(s.carried.Own())
}

func init() {
	hook.Int64Total = func(counter any) int64 {
		s := counter.(*Int64).shared.Load()
		if s == nil {
			return 0
		}
		value, carried := s.readLocked()
		return carried + value
	}
}

func (s *state) sum() (sum int64) {
	for word := range s.cells.All() {
		sum += word.Load()
	}
	if locals := s.locals.Load(); locals != nil {
		sum += locals.sum()
	}
	return sum
}

func (c *Int64) state() *state {
	if c.shared.Load() == nil {
		rt.HideOrder()
		c.shared.CompareAndSwap(nil, new(state))
		rt.ShowOrder()
	}
	return c.shared.Load()
}

// addGeneric is the generic tier's Add, and the assembly's slow path, where
// its prologue also answers the scheduler's request to preempt.
func addGeneric(c *Int64, n int64) {
	top := c.top.Load()
	if !mayCacheTop() { // the assembly is built in, and failed its start-up check
		top = c.state().cells.Tallest()
	}
	if top != nil {
		own := top.Find(rt.Pin())
		if own != nil {
			cell.OwnerAdd(own, n)
			rt.Unpin()
			return
		}
		rt.Unpin()
	}

	s := c.shared.Load()
	if s == nil { // state would not inline
		s = c.state()
	}
	cell.BaseAdd(&s.base, n)
	s.cells.Warm(0)
	if tallest := s.cells.Tallest(); tallest != nil && mayCacheTop() {
		rt.HideOrder()
		c.top.Store(tallest)
		rt.ShowOrder()
	}
}
