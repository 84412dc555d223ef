package mutex

import (
	"sync"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/users"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// Readers and writers take turns. A writer waits for the readers that came before it. Readers
// that come later park, and its Unlock hands the lock to them all, ahead of the next writer.
//
// That next writer must then wait until the scheduler has run each of them, which beside busy
// goroutines takes milliseconds. So while the scheduler is slow, Unlock only wakes the readers
// to try again, until one of them has run out of patience. See rwwait.go.
//
// Readers are counted in one word, until many have come with no write between them. They then
// spread out, and each counts in the cell of its P. A writer first gathers the cells back into the
// word, so waiting never involves the cells. See rwcells.go and package users.

// An RWMutex is a reader/writer lock whose readers do not slow each other down. It has the
// methods and the promises of sync.RWMutex: any goroutine may unlock it, and a waiting writer
// holds off new readers, so read locks must not be nested.
//
// Each Unlock happens before every later Lock and RLock. Each RUnlock happens before the
// next Lock. A failed TryLock or TryRLock orders nothing.
//
// The zero value is unlocked. An RWMutex must not be copied. It takes 96 bytes, and once
// it is read often, about 18 more for each P.
//
// On linux/amd64, where that is faster, the readers of a busy lock use no locked instruction. The
// next writer then makes the system call membarrier. The build tag purego avoids that call.
type RWMutex struct {
	cells users.Cells // opened and closed only by the holder of writers

	writers Mutex // held from the start of a Lock to the end of its Unlock

	// writerGate is locked for reading, and stored before writerParked is set. The last
	// reader to depart unlocks it.
	writerGate atomic.Pointer[sync.RWMutex]

	slowUntil atomic.Int64 // until when the scheduler counts as slow, by rt.Nanotime

	group  *readerGroup // the readers that are parked; guarded by guard
	guard  wait.Lock
	_      [12]byte
	demand users.Demand

	// Readers look at the cells and then add to state. In one cache line, that would fetch the line twice.
	state atomic.Uint64 // an rwState
}

// The race detector sees no order in an RWMutex but through these two addresses. What is
// stored at them does not matter.
func (rw *RWMutex) lastUnlock() *atomic.Uint64 { return &rw.state }
func (rw *RWMutex) readUnlocks() *atomic.Int64 { return &rw.slowUntil }

// RLock locks rw for reading, and waits until it can.
func (rw *RWMutex) RLock() {
	if rt.Race {
		rt.HideOrder()
		defer rt.Acquire(rw.lastUnlock())
		defer rt.ShowOrder()
	}
	if column := rw.cells.Opened(); column != nil {
		counted := rw.cells.Add(column, users.ProcID(), 1)
		if counted {
			return
		}
	}
	s := rw.add(oneReader)
	if s&^phase != oneReader {
		rw.rlockSlow(s)
		return
	}
	if users.MayOpenForOne() {
		timeToLook := rw.demand.Count(false)
		if timeToLook {
			rw.considerSpreading()
		}
	}
}

// rlockSlow is for a reader that has counted itself in state, and was not alone there.
func (rw *RWMutex) rlockSlow(s rwState) {
	if s.has(writing) {
		rw.awaitUnlock(s)
		return
	}
	timeToLook := rw.demand.Count(true)
	if timeToLook {
		rw.considerSpreading()
	}
}

// TryRLock locks rw for reading unless a writer holds it or waits for it, and reports
// whether it did.
func (rw *RWMutex) TryRLock() bool {
	rt.HideOrder()
	column := rw.cells.Opened()
	locked := column != nil && rw.cells.Add(column, users.ProcID(), 1) || rw.tryRLockState()
	rt.ShowOrder()
	if locked {
		rt.Acquire(rw.lastUnlock())
	}
	return locked
}

func (rw *RWMutex) tryRLockState() bool {
	for {
		s := rw.load()
		if s.has(writing) {
			return false
		}
		if rw.change(s, s+oneReader) {
			timeToLook := rw.demand.Count(s&^phase != 0)
			if timeToLook {
				rw.considerSpreading()
			}
			return true
		}
	}
}

// RUnlock undoes one RLock. If rw is not locked for reading it panics, and leaves rw as it
// was. Once readers count in cells, that cannot be seen at once. The next Lock or TryLock
// panics instead, unless another reader holds the lock then and so hides the mistake.
func (rw *RWMutex) RUnlock() {
	if rt.Race {
		rt.Release(rw.readUnlocks())
		rt.HideOrder()
		defer rt.ShowOrder()
	}
	if column := rw.cells.Opened(); column != nil {
		counted := rw.cells.Add(column, users.ProcID(), -1)
		if counted {
			return
		}
	}
	s := rw.add(-oneReader)
	if s.has(writing) || s.readers() < 0 {
		rw.runlockSlow(s)
	}
}

const runlockOfUnlocked = "mutex: RUnlock of an unlocked RWMutex"

// runlockSlow is for a reader that has uncounted itself in state, which left s. If it held
// no lock, runlockSlow undoes that and panics.
func (rw *RWMutex) runlockSlow(s rwState) {
	valid := s.has(spread) || s.has(writing) && rw.depart()
	if valid {
		return
	}
	// A correct reader that comes and goes meanwhile finds the count negative too, so only the call
	// that mends the count may panic.
	for ; !s.has(writing); s = rw.load() {
		if s.has(spread) || s.readers() >= 0 {
			return
		}
		if rw.change(s, s+oneReader) {
			panic(runlockOfUnlocked)
		}
	}
	rw.add(oneReader)
	panic(runlockOfUnlocked)
}

// Lock locks rw for writing, and waits until it can.
func (rw *RWMutex) Lock() {
	rt.HideOrder()
	if !rw.writers.tryLock() {
		// A writer that spun here would keep taking the state's cache line from the readers.
		rw.writers.acquire(nil, parkAtOnce)
	}
	locked := rw.lockIfNoReaders()
	if !locked {
		rw.awaitReaders()
	}
	rt.ShowOrder()
	rw.acquireForWriting()
}

// TryLock locks rw for writing if nobody holds it, and reports whether it did.
func (rw *RWMutex) TryLock() bool {
	rt.HideOrder()
	locked := rw.writers.TryLock()
	if locked {
		locked = rw.lockIfNoReaders()
		if !locked {
			rw.writers.Unlock()
		}
	}
	rt.ShowOrder()
	if locked {
		rw.acquireForWriting()
	}
	return locked
}

func (rw *RWMutex) acquireForWriting() {
	rt.Acquire(rw.lastUnlock())
	rt.Acquire(rw.readUnlocks())
}

// lockIfNoReaders gathers the readers into state, and sets writing if there are none. The
// caller holds writers, and has called rt.HideOrder.
//
// If the cells hid a faulty RUnlock, it panics. It first leaves the lock free, and calls
// rt.ShowOrder for the caller.
func (rw *RWMutex) lockIfNoReaders() bool {
	if rw.cells.Opened() != nil {
		readers := rw.gather()
		if readers < 0 {
			rw.add(-int64(readers) * oneReader)
			rw.writers.Unlock()
			rt.ShowOrder()
			panic(runlockOfUnlocked)
		}
	}
	rw.demand.Forget()
	s := rw.load()
	return s.readers() == 0 && rw.change(s, s|writing)
}

// Unlock undoes Lock. If rw is not locked for writing it panics, and leaves rw as it was.
func (rw *RWMutex) Unlock() {
	rt.Release(rw.lastUnlock())
	rt.HideOrder()
	valid := rw.clearWriting()
	if valid {
		rw.writers.Unlock()
	}
	rt.ShowOrder()
	if !valid {
		panic("mutex: Unlock of an unlocked RWMutex")
	}
}

// clearWriting returns false if no writer holds the lock.
func (rw *RWMutex) clearWriting() bool {
	for s := rw.load(); s.writerHolds(); s = rw.load() {
		if s.has(readersParked) {
			return rw.unlockAndWakeReaders()
		}
		if rw.change(s, s.unlocked()) {
			return true
		}
	}
	return false
}

// RLocker returns a sync.Locker whose Lock and Unlock are rw's RLock and RUnlock.
func (rw *RWMutex) RLocker() sync.Locker { return readLocker{rw} }

type readLocker struct{ rw *RWMutex }

func (r readLocker) Lock()   { r.rw.RLock() }
func (r readLocker) Unlock() { r.rw.RUnlock() }
