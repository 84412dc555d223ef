package atomiccounter

import (
	"sync/atomic"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/hook"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// An Int64 is a counter that many goroutines can add to at once without
// slowing each other down. It wraps around as an int64 does. The package
// documentation says what its methods promise about order.
//
// It starts as one shared word inside its 32 bytes, and takes a cell for each P
// once it is added to often. The zero value is a counter at zero.
//
// Like an atomic.Int64, an Int64 should not be copied, and go vet reports copies.
// Reset it with Set: assigning to a counter that is in use is a data race, and
// later adds may then never show in a Read.
type Int64 struct {
	_ [0]atomic.Int64 // aligns count on 32-bit targets

	// count takes the adds until meter is stopped. Like a cell, it changes only by adds, and stays
	// part of the value for good. So an add that comes here late is not lost.
	//
	// It is always accessed atomically. As a plain int64 at offset 0, it takes the least of the
	// inliner's budget.
	count int64
	meter cell.Meter

	// top caches the tallest of shared's columns. Any adder may store it, and a stale one is still
	// a column of this counter. It is one word, so that even a racing copy cannot pair one column's
	// address with another's height.
	top atomic.Pointer[cell.Column[atomic.Int64]]

	// shared is the rest of the value. It is nil until the counter turns hot, is swapped or gets
	// a Local, and then never changes.
	shared atomic.Pointer[state]
}

// MakeInt64 returns a counter at zero, any copy of which is the same counter. For that it
// allocates, and is slower than the zero value until it turns hot.
func MakeInt64() (c Int64) {
	c.meter.Stop() // a copy would not see this one's count
	c.shared.Store(new(state))
	return
}

// Add adds n to the counter. It is not a synchronising operation: it orders
// none of the caller's other reads and writes. It allocates only when the
// counter turns hot, and after GOMAXPROCS has risen.
func (c *Int64) Add(n int64) {
	// A cold add inlines whole. Behind a call, fewer cache misses could overlap in a loop over
	// many counters. The race detector must not see it, so race builds leave it to addGeneric.
	if !rt.Race && c.meter.InBatch < cell.Batch-1 {
		c.meter.InBatch++
		atomic.AddInt64(&c.count, n)
	} else {
		add(c, n)
	}
}

// Inc is Add(1).
func (c *Int64) Inc() {
	// Inc and Dec would be too large to inline if they called Add.
	if !rt.Race && c.meter.InBatch < cell.Batch-1 {
		c.meter.InBatch++
		atomic.AddInt64(&c.count, 1)
	} else {
		add(c, 1)
	}
}

// Dec is Add(-1).
func (c *Int64) Dec() {
	if !rt.Race && c.meter.InBatch < cell.Batch-1 {
		c.meter.InBatch++
		atomic.AddInt64(&c.count, -1)
	} else {
		add(c, -1)
	}
}

// Read returns the counter's value. It includes every Add that happens before
// the call, and any subset of those that are concurrent with it.
func (c *Int64) Read() (value int64) {
	// The count comes first. If there is no state even afterwards, no Swap had begun by then.
	// With shared's own Load method, Read would be too large to inline.
	value = atomic.LoadInt64(&c.count)
	if atomic.LoadPointer((*unsafe.Pointer)(unsafe.Pointer(&c.shared))) != nil {
		return c.readAll()
	}
	return
}

// readAll is Read for a counter that has its state.
func (c *Int64) readAll() int64 {
	s := c.shared.Load()
	// The sum is valid only if no Swap overlapped it: the base from before a Swap and
	// the cells from after it add up to a value that means nothing.
	if generation := s.generation.Load(); generation%2 == 0 {
		value := s.base.Load() + atomic.LoadInt64(&c.count)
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
	value, _ := c.readLocked()
	return value
}

// readLocked is for a Read that overlapped a Swap. It takes the lock instead of
// retrying, so a stream of Swaps cannot starve it.
func (c *Int64) readLocked() (value, carried int64) {
	s := c.shared.Load()
	s.lock()
	defer s.unlock()
	return s.base.Load() + atomic.LoadInt64(&c.count) + s.sum(), int64(s.carried.Own())
}

func init() {
	hook.Int64Total = func(counter any) int64 {
		c := counter.(*Int64)
		count := atomic.LoadInt64(&c.count) // first, as in Read
		if c.shared.Load() == nil {
			return count
		}
		value, carried := c.readLocked()
		return carried + value
	}
}

// Set sets the counter to n. It is Swap with the result dropped.
func (c *Int64) Set(n int64) { c.Swap(n) }

// Swap sets the counter to n and returns the value it had. A concurrent Add
// counts either in the result or on top of n, never in both. Swaps take effect
// one at a time, and each happens before any Read or Swap that observes it.
// The first Swap of a quiet counter may allocate.
func (c *Int64) Swap(n int64) int64 {
	s := c.state()
	s.beginChange()
	sum := atomic.LoadInt64(&c.count) + s.sum()
	old := s.base.Swap(n-sum) + sum
	s.carried.Add(uint64(hook.Carry(old, n)))
	s.endChange()
	return old
}

// state returns the counter's state, which it makes if need be.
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
	if top == nil && !c.meter.Stopped() { // the counter is cold
		cell.BaseAdd((*atomic.Int64)(unsafe.Pointer(&c.count)), n)
		isHot := c.meter.Count()
		if isHot {
			c.turnHot()
		}
		return
	}

	// The meter has stopped, so the state exists. There is no top if the counter is from MakeInt64,
	// or if the assembly has failed its start-up check.
	if top == nil {
		s := c.state()
		top = s.cells.Tallest()
		if top != nil {
			c.cacheTop(s)
		}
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

	// This P has no cell: MakeInt64's counter is still cold, or GOMAXPROCS has risen.
	s := c.state()
	cell.BaseAdd(&s.base, n)
	s.cells.Warm(0)
	c.cacheTop(s)
}

func (c *Int64) turnHot() {
	s := c.state()
	s.cells.Grow(0)
	c.meter.Stop()
	c.cacheTop(s)
}

func (c *Int64) cacheTop(s *state) {
	tallest := s.cells.Tallest()
	if tallest != nil && mayCacheTop() {
		rt.HideOrder()
		c.top.Store(tallest)
		rt.ShowOrder()
	}
}
