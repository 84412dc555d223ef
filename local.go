package atomiccounter

import (
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A Local adds to an [Int64] at the cost of n++. It suits a long-lived goroutine
// that counts in a tight loop. Get one from [Int64.Local].
//
// It is for one goroutine at a time, and the race detector reports two that share
// it without synchronising. The counter's methods treat its adds as any others:
// there is nothing to flush. A Local must not be copied, and go vet reports copies.
type Local struct {
	_       [0]sync.Mutex // for go vet
	cell    *localCell    // nil once closed
	cleanup runtime.Cleanup
	adds    int // written in race builds only, for the detector to watch
}

// A localList is the cells of a counter's open Locals.
type localList struct {
	mu    sync.Mutex // see state.lock
	first atomic.Pointer[localCell]
}

// sum needs no lock, but without one its result is valid only if no cell was retired meanwhile.
func (l *localList) sum() (sum int64) {
	for local := l.first.Load(); local != nil; local = local.next.Load() {
		sum += local.count.Load()
	}
	return sum
}

// A localCell is a Local's part of a counter. It must not point to the Local, or
// a dropped one would never be collected.
//
// Its size is a power of two, so the allocator gives it cache lines of its own.
type localCell struct {
	count      atomic.Int64 // written only through the Local
	counter    *state
	prev, next atomic.Pointer[localCell] // written under the counter's lock
	_          [len(pad.Line{}) - 8 - 3*bits.UintSize/8]byte
}

// Local returns a new handle for adding to c. Each open handle takes about 250
// bytes, and adds a load to every Read. Close it when its goroutine is done; one
// that is dropped is closed after a garbage collection, and loses no count.
func (c *Int64) Local() *Local {
	l := &Local{cell: newLocalCell(c.state())}
	l.cleanup = runtime.AddCleanup(l, (*localCell).retire, l.cell)
	return l
}

// Add adds n to the counter. Like [Int64.Add], it orders none of the caller's
// other reads and writes. It panics if l is closed.
func (l *Local) Add(n int64) {
	own := l.cell
	if own == nil {
		panic("atomiccounter: Add on a Local that is closed, or not from Int64.Local")
	}
	if rt.Race {
		l.adds++
	}
	cell.OwnerAdd(&own.count, n)
	runtime.KeepAlive(l) // or the cleanup could retire the cell before the add
}

// Inc is Add(1).
func (l *Local) Inc() { l.Add(1) }

// Close frees the handle. Its adds stay in the counter. Close may be called more
// than once.
func (l *Local) Close() {
	if l.cell == nil {
		return
	}
	l.cleanup.Stop()
	l.cell.retire()
	l.cell = nil
}

// newLocalCell returns a cell that is in the counter's list.
//
//go:norace
func newLocalCell(s *state) *localCell {
	own := &localCell{counter: s}
	rt.HideOrder()
	defer rt.ShowOrder()
	if s.locals.Load() == nil {
		fresh := new(localList)
		s.cells.Lock()
		s.locals.CompareAndSwap(nil, fresh)
		s.cells.Unlock()
	}
	s.lock()
	defer s.unlock()
	locals := s.locals.Load()
	if next := locals.first.Load(); next != nil {
		own.next.Store(next)
		next.prev.Store(own)
	}
	locals.first.Store(own)
	return own
}

// retire moves the cell's count to the base, and unlinks the cell.
func (own *localCell) retire() {
	s := own.counter
	rt.HideOrder()
	defer rt.ShowOrder()
	s.beginChange()
	defer s.endChange()
	s.base.Add(own.count.Load())

	prev := own.prev.Load()
	next := own.next.Load()
	if prev == nil {
		s.locals.Load().first.Store(next)
	} else {
		prev.next.Store(next)
	}
	if next != nil {
		next.prev.Store(prev)
	}
}
