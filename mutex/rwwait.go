package mutex

import (
	"math"
	"sync"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// Calls park on a sync.RWMutex of their own, so that profiles show their waits as they would
// the standard lock's. Unlike a sync.Mutex it does not spin first, which here would slow the
// goroutine that is running.

// If a woken reader takes longer than slowWake to run, the scheduler counts as slow for
// slowFactor times that delay. So writers spend at most a tenth of their time on such delays.
const (
	slowWake    = int64(500 * time.Microsecond)
	slowFactor  = 9
	longestSlow = int64(time.Second) // a delay may have been a debugger's
)

// A readerGroup is the readers that are parked until the writer's Unlock.
type readerGroup struct {
	gate sync.RWMutex // locked for writing until the group is woken

	// These are written under the RWMutex's guard.
	size      int32
	starvesAt int64 // the earliest of its readers', by rt.Nanotime
	wokenAt   int64 // by rt.Nanotime
	granted   bool  // its readers hold the lock when they wake; otherwise they try again
}

// awaitUnlock is for a reader that has counted itself in the state, which left s, and found a
// writer. It returns holding the lock.
func (rw *RWMutex) awaitUnlock(s rwState) {
	starvesAt := rt.Nanotime() + int64(patience)
	for s.has(writing) {
		group := rw.joinGroup(s&phase, starvesAt)
		if group == nil || rw.sleepIn(group) {
			return
		}
		s = rw.add(oneReader)
	}
}

// joinGroup moves a reader from the state to the parked group. If the phase has flipped it
// returns nil, and the reader holds the lock. The phase cannot have flipped twice, since the
// next writer waits for every reader in the state.
//
//go:norace
func (rw *RWMutex) joinGroup(phaseSeen rwState, starvesAt int64) *readerGroup {
	rw.guard.Lock()
	if rw.group == nil {
		rw.guard.Unlock() // to allocate
		fresh := &readerGroup{starvesAt: math.MaxInt64}
		fresh.gate.Lock()
		rw.guard.Lock()
		if rw.group == nil {
			rw.group = fresh
		}
	}
	defer rw.guard.Unlock()
	for s := rw.load(); s&phase == phaseSeen; s = rw.load() {
		if rw.change(s, (s-oneReader)|readersParked) {
			rw.group.size++
			rw.group.starvesAt = min(rw.group.starvesAt, starvesAt)
			return rw.group
		}
	}
	return nil
}

// sleepIn reports whether the reader was woken holding the lock. It notes a slow wake-up.
//
//go:norace
func (rw *RWMutex) sleepIn(g *readerGroup) bool {
	g.gate.RLock()
	now := rt.Nanotime()
	if delay := now - g.wokenAt; delay > slowWake {
		rw.slowUntil.Store(max(rw.slowUntil.Load(), now+min(slowFactor*delay, longestSlow)))
	}
	return g.granted
}

// unlockAndWakeReaders is Unlock's change of state, if readers are parked.
//
//go:norace
func (rw *RWMutex) unlockAndWakeReaders() (valid bool) {
	rw.guard.Lock()
	group := rw.group
	s := rw.load()
	if !s.writerHolds() || !s.has(readersParked) { // another Unlock got here first
		rw.guard.Unlock()
		return false
	}
	var admitted rwState
	group.wokenAt = rt.Nanotime()
	starved := group.wokenAt >= group.starvesAt
	slow := group.wokenAt < rw.slowUntil.Load()
	group.granted = starved || !slow
	if group.granted {
		admitted = rwState(group.size) * oneReader
	}
	for !rw.change(s, s.unlocked()+admitted) {
		s = rw.load()
	}
	rw.group = nil
	rw.guard.Unlock()
	group.gate.Unlock()
	return true
}

// awaitReaders holds off new readers, and waits for those that hold the lock. It adds to the
// state, because a stream of readers could defeat a compare-and-swap for ever.
func (rw *RWMutex) awaitReaders() {
	// The bias stands in for the holders until their number is known. That number is negative
	// only while a faulty RUnlock is undoing itself.
	holders := rw.add(writing + departingBias*oneDeparting).readers()
	s := rw.add((int64(max(0, holders)) - departingBias) * oneDeparting)
	if s.writerHolds() {
		return
	}
	gate := new(sync.RWMutex)
	gate.RLock() // on behalf of the last reader to depart
	rw.writerGate.Store(gate)
	for ; !s.writerHolds(); s = rw.load() {
		if rw.change(s, s|writerParked) {
			gate.Lock()
			return
		}
	}
}

// depart tells the waiting writer that a reader has unlocked, and wakes it after the last.
// It returns false if the writer waits for no reader.
func (rw *RWMutex) depart() bool {
	for s := rw.load(); s.departing() > 0; s = rw.load() {
		if !rw.change(s, s.withoutDeparting()) {
			continue
		}
		if s.has(writerParked) && s.departing() == 1 {
			rw.writerGate.Swap(nil).RUnlock()
		}
		return true
	}
	return false
}
