package mutex

// dispatch serves the first waiter, if the lock is free and nobody else will. It
// wakes the waiter to compete, or in starvation mode hands it the lock.
func (m *Mutex) dispatch() {
	m.guard.Lock()
	w, status := m.serveFirst()
	m.unlockGuard()
	if w != nil {
		wake(w, status)
	}
}

// serveFirst takes the first waiter from the queue, and returns it with its new
// status. It returns nil if there is no need. The caller holds the guard.
func (m *Mutex) serveFirst() (*waiter, status) {
	firstStarves := starves(m.queue.First())
	for {
		old := m.load()
		if !old.needsDispatch() {
			if firstStarves { // otherwise newcomers could take the lock before every dispatch
				m.beginStarvation()
			}
			return nil, queued
		}
		next, status := old.serve(firstStarves)
		if m.change(old, next) {
			w := m.queue.First()
			m.queue.Remove(w)
			setStatus(w, status)
			return w, status
		}
	}
}

// serve returns the state after the first waiter has left the queue, and that
// waiter's status.
func (s state) serve(waiterStarves bool) (state, status) {
	next := s.withoutWaiter().without(starving)
	if !waiterStarves && !s.has(starving) {
		return next.with(woken), roused
	}
	if waiterStarves && next.has(waiters) {
		next = next.with(starving)
	}
	return next.with(locked), granted
}
