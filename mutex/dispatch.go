package mutex

// dispatch serves the first waiter, if the lock is free and nobody else will. It
// wakes the waiter to compete, or in starvation mode hands it the lock.
func (m *Mutex) dispatch() {
	m.guard.Lock()
	w, status := m.serveFirst()
	m.unlockGuard()
	if w != nil {
		w.wake(status)
	}
}

// serveFirst takes the first waiter from the queue, and returns it with its new
// status. It returns nil if there is no need. The caller holds the guard.
func (m *Mutex) serveFirst() (*waiter, uint32) {
	starves := m.queue.starves()
	for {
		old := m.load()
		if !old.needsDispatch() {
			if starves { // otherwise newcomers could take the lock before every dispatch
				m.beginStarvation()
			}
			return nil, queued
		}
		next, status := old.serve(starves)
		if m.change(old, next) {
			w := m.queue.first
			m.queue.remove(w)
			w.status.Store(status)
			return w, status
		}
	}
}

// serve returns the state after the first waiter has left the queue, and that
// waiter's status.
func (s state) serve(waiterStarves bool) (state, uint32) {
	next := s.withoutWaiter().without(starving)
	if !waiterStarves && !s.has(starving) {
		return next.with(woken), roused
	}
	if waiterStarves && next.has(waiters) {
		next = next.with(starving)
	}
	return next.with(locked), granted
}
