package mutex

import (
	"runtime"

	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// lockSlow is Lock's slow path, and takes no argument so that Lock inlines.
//
//go:noinline
func (m *Mutex) lockSlow() { m.acquire(nil, spinFirst) }

// A manner says what a goroutine does when it finds the lock held.
type manner bool

const (
	spinFirst  manner = true
	parkAtOnce manner = false
)

// acquire returns true holding the lock, or false once done is closed.
func (m *Mutex) acquire(done <-chan struct{}, how manner) bool {
	var w *waiter
	var owned state // the bits for this goroutine to clear: woken, or none
	for {
		acquired := m.spin(&owned, how)
		if acquired {
			return true
		}
		if w == nil {
			w = newWaiter(done, m.load().waiting())
		}
		joined := m.enqueue(w, owned)
		if !joined {
			continue
		}
		served := w.Sleep(done)
		if !served {
			m.giveUp(w)
			return false
		}
		if statusOf(w) == granted {
			return true
		}
		owned = woken
	}
}

// spin takes the lock, or returns false when it is time to park.
func (m *Mutex) spin(owned *state, how manner) bool {
	var backoff wait.Backoff
	for {
		old := m.load()
		if old.free() && m.change(old, old.without(*owned).with(locked)) {
			if old != 0 {
				m.checkOnWaiters()
			}
			return true
		}
		if old.has(starving) {
			return false
		}
		// Setting woken tells Unlock that it need not wake anyone.
		if old.has(waiters) && !old.has(woken) && m.change(old, old.with(woken)) {
			*owned = woken
		}
		paused := how == spinFirst && parallel() && backoff.Spin()
		if !paused {
			return false
		}
	}
}

// parallel reports whether the holder could be running while the caller spins.
// GOMAXPROCS takes the scheduler's lock, so it is asked last.
func parallel() bool {
	return runtime.NumCPU() > 1 && (rt.ProcID() > 0 || rt.CanSpin() || runtime.GOMAXPROCS(0) > 1)
}

// checkOnWaiters enters starvation mode if the oldest waiter has run out of patience. A
// spinner calls it on taking the lock. While spinners pass the lock among themselves, no
// waiter is woken, so no waiter could notice that it has waited too long.
func (m *Mutex) checkOnWaiters() {
	m.guard.Lock()
	if starves(m.queue.First()) {
		m.beginStarvation()
	}
	m.unlockGuard()
}

// beginStarvation enters starvation mode if the lock is held, so that an Unlock
// is sure to follow. The caller holds the guard, and has seen a waiter starve.
func (m *Mutex) beginStarvation() {
	for {
		old := m.load()
		if !old.has(locked) || m.change(old, old.with(starving)) {
			return
		}
	}
}

// enqueue adds w to the waiters and gives up the owned bits. It does neither, and
// returns false, if the lock is free.
func (m *Mutex) enqueue(w *waiter, owned state) bool {
	m.guard.Lock()
	defer m.unlockGuard()

	returning := statusOf(w) == roused // it was woken and lost, so it is still the oldest
	anyStarves := starves(m.queue.First()) || returning && starves(w)
	for {
		old := m.load()
		if old.free() {
			return false
		}
		next := old.withWaiter().without(owned)
		if anyStarves {
			next = next.with(starving)
		}
		if m.change(old, next) {
			break
		}
	}
	setStatus(w, queued)
	if returning {
		m.queue.PushFront(w)
	} else {
		m.queue.PushBack(w)
	}
	return true
}

// giveUp withdraws a cancelled waiter. If dispatch got to it first, it passes on
// what it was given.
func (m *Mutex) giveUp(w *waiter) {
	m.guard.Lock()
	status := statusOf(w)
	if status == queued {
		m.queue.Remove(w)
		old := m.load()
		for !m.change(old, old.withoutWaiter()) {
			old = m.load()
		}
	}
	m.unlockGuard()

	switch status {
	case granted:
		m.Unlock()
	case roused:
		m.clear(woken)
		m.dispatch()
	}
}

// unlockGuard unlocks the guard, and caches the state in it for Lock.
func (m *Mutex) unlockGuard() {
	guess := m.load().without(locked | starving)
	m.guard.UnlockWithNote(uint32(guess))
}
