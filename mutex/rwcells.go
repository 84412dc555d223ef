package mutex

// gather closes the cells, and moves their sum to the state. The caller holds writers.
// It returns the number of readers, which is negative after a faulty RUnlock.
func (rw *RWMutex) gather() int32 { return rw.add(rw.cells.Close()*oneReader - spread).readers() }

// considerSpreading is for a reader that has taken the lock in the state. It opens the
// cells if they would pay, unless a writer is about. The caller holds a read lock, so holding
// writers for a moment refuses no TryLock that could have succeeded.
func (rw *RWMutex) considerSpreading() {
	locked := rw.cells.ShouldOpen(&rw.demand) && rw.writers.TryLock()
	if !locked {
		return
	}
	defer rw.writers.Unlock()
	if rw.cells.AreEnough() {
		return
	}
	if rw.cells.Opened() != nil { // GOMAXPROCS has risen past them
		rw.gather()
	}
	rw.add(spread)
	rw.cells.Open()
}
