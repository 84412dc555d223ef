package cell

import "github.com/atomiccounter/atomiccounter/internal/wait"

// A Latch lets the holder of a value's lock take from a cell while its owner
// writes it with plain stores.
//
// The reader cannot empty such a cell, since the owner's next store would undo
// that. Instead it copies the cell, records the copy as taken, and sets the mark.
// The owner tests the mark before each write. If it is set, the owner takes the
// lock, settles the cell by removing what was taken, and clears the mark.
//
// A write that missed the mark is in the cell and not in what was taken, so every
// later read counts it. That is why neither side needs a fence.
type Latch struct {
	mark Word // written under the value's lock

	// The owner counts its writes in both, before and after. A copy is whole if it
	// loads ended, then the cell, and then finds begun the same.
	begun, ended Word
}

func (l *Latch) latch() *Latch { return l }

// Marked reports whether the owner must settle the cell before it writes.
func (l *Latch) Marked() bool { return l.mark.Load() != 0 }

// Mark sends the owner's next write to the lock, which the caller holds.
func (l *Latch) Mark() { l.mark.Store(1) }

// Unmark is for the owner, holding the lock, once it has settled the cell.
func (l *Latch) Unmark() { l.mark.Store(0) }

// Begin starts the owner's write, and returns the argument for End.
func (l *Latch) Begin() uint64 {
	write := l.begun.Own() + 1
	l.begun.Store(write)
	return write
}

// End finishes the owner's write.
func (l *Latch) End(write uint64) { l.ended.Store(write) }

// Unused reports whether no write to the cell has ended.
func (l *Latch) Unused() bool { return l.ended.Load() == 0 }

// Copy calls load until no write has overlapped it. The caller holds the lock.
//
// After a torn copy it marks the cell, even for a read that takes nothing. That sends the
// owner's next write to the lock, so Copy waits for one write at most. That write is
// pinned, so Copy never waits for the scheduler.
func (l *Latch) Copy(load func()) {
	var backoff wait.Backoff
	for {
		ended := l.ended.Load()
		load()
		if l.begun.Load() == ended {
			return
		}
		if l.Marked() {
			backoff.WaitPinned()
		} else {
			l.Mark()
		}
	}
}
