package mutex

import (
	"runtime"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/backoff"
	"github.com/atomiccounter/atomiccounter/internal/policy"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// lockSlow returns true holding the lock, or false once done is closed.
func (m *Mutex) lockSlow(done <-chan struct{}) bool {
	var w *waiter
	var owned uint32 // woken, while this goroutine owns that bit
	for !m.spin(&owned) {
		if w == nil {
			w = newWaiter(done, atomic.LoadUint32(&m.state)&waiters/oneWaiter)
		}
		if !m.enqueue(w, owned) {
			continue
		}
		if !w.sleep(done) {
			m.giveUp(w)
			return false
		}
		if w.status.Load() == granted {
			return true
		}
		owned = woken
	}
	return true
}

// spin takes the lock, or returns false when it is time to park.
func (m *Mutex) spin(owned *uint32) bool {
	for b := backoff.Eager(); ; {
		state := atomic.LoadUint32(&m.state)
		if state&(locked|starving) == 0 && m.change(state, state&^*owned|locked) {
			if state != 0 {
				m.checkOnWaiters()
			}
			return true
		}
		if state&starving != 0 || !policy.Spin {
			return false
		}
		if state&waiters != 0 && state&woken == 0 && m.change(state, state|woken) {
			*owned = woken
		}
		if !parallel() || !b.Spin() {
			return false
		}
	}
}

// parallel reports whether the holder could be running while the caller spins.
// GOMAXPROCS takes the scheduler's lock, so only P 0 has to ask.
func parallel() bool {
	return runtime.NumCPU() > 1 && (rt.ProcID() > 0 || runtime.GOMAXPROCS(0) > 1)
}

// checkOnWaiters is for a spinner that has won. While spinners take turns, no
// waiter is woken, so none could see for itself that it starves.
func (m *Mutex) checkOnWaiters() {
	m.lockQueue()
	if first := m.queue.first; first != nil && first.starves() {
		m.beginStarvation()
	}
	m.unlockQueue()
}

// beginStarvation enters starvation mode if the lock is held, so that an Unlock
// is sure to follow. The caller holds the guard, and has seen a waiter starve.
func (m *Mutex) beginStarvation() {
	for {
		if state := atomic.LoadUint32(&m.state); state&locked == 0 || m.change(state, state|starving) {
			return
		}
	}
}

// enqueue adds w to the waiters, or returns false if the lock is free.
func (m *Mutex) enqueue(w *waiter, owned uint32) bool {
	m.lockQueue()
	defer m.unlockQueue()
	// A waiter that was woken and lost is still the oldest.
	returning, oldest, mode := w.status.Load() == roused, m.queue.first, uint32(0)
	if returning && w.starves() || oldest != nil && oldest.starves() {
		mode = starving
	}
	for {
		state := atomic.LoadUint32(&m.state)
		if state&(locked|starving) == 0 {
			return false
		}
		if m.change(state, (state+oneWaiter)&^owned|mode) {
			w.status.Store(queued)
			m.queue.insert(w, returning)
			return true
		}
	}
}

// dispatch serves the first waiter, if the lock is free and nobody else will. It
// wakes the waiter to compete, or in starvation mode hands it the lock.
func (m *Mutex) dispatch() {
	m.lockQueue()
	w := m.queue.first
	starves := w != nil && w.starves()
	for {
		state := atomic.LoadUint32(&m.state)
		if !needsDispatch(state) {
			if starves { // or a newcomer could get in ahead of every dispatch
				m.beginStarvation()
			}
			m.unlockQueue()
			return
		}
		next, status := state-oneWaiter|woken, roused
		if starves || state&starving != 0 {
			next, status = (state-oneWaiter)&^starving|locked, granted
			if starves && next&waiters != 0 {
				next |= starving
			}
		}
		if m.change(state, next) {
			m.queue.remove(w)
			w.status.Store(status)
			m.unlockQueue()
			w.wake(status == granted)
			return
		}
	}
}

// giveUp withdraws a cancelled waiter. If dispatch got to it first, it passes on
// what it was given.
func (m *Mutex) giveUp(w *waiter) {
	m.lockQueue()
	status := w.status.Load()
	if status == queued {
		if m.queue.remove(w); m.queue.first == nil {
			atomic.AndUint32(&m.state, ^uint32(waiters|starving))
		} else {
			atomic.AddUint32(&m.state, ^uint32(oneWaiter-1))
		}
	}
	m.unlockQueue()

	switch status {
	case granted:
		m.Unlock()
	case roused:
		atomic.AndUint32(&m.state, ^uint32(woken))
		m.dispatch()
	}
}

func (m *Mutex) change(from, to uint32) bool {
	return atomic.CompareAndSwapUint32(&m.state, from, to)
}

// The guard is held for a few dozen instructions, and never across a wait.
func (m *Mutex) lockQueue() {
	for b := (backoff.Backoff{}); ; b.Wait() {
		guess := atomic.LoadUint32(&m.guard) &^ locked
		if atomic.CompareAndSwapUint32(&m.guard, guess, guess|locked) { // Go 1.24.0 miscompiles Or's result
			return
		}
	}
}

// unlockQueue also renews Lock's guess.
func (m *Mutex) unlockQueue() {
	atomic.StoreUint32(&m.guard, atomic.LoadUint32(&m.state)&(woken|waiters))
}
