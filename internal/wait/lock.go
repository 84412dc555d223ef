package wait

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A Lock guards a short piece of work. Its holder is pinned to its P, so nobody
// ever waits for a goroutine that the scheduler has set aside. The holder must
// not block, allocate, fault, run user code or wait for another Lock.
//
// Unlocking has release order and is no barrier: the holder's later loads may be
// performed first. Locking is a barrier.
//
// The zero value is unlocked. Other packages may load the word atomically, for
// its NoteBits: a method would cost their callers too much of the inliner's budget.
type Lock uint32

const (
	held = 1 << 31

	// NoteBits are the spare bits of a Lock. They hold the argument of the last
	// UnlockWithNote.
	NoteBits = held - 1
)

// Lock locks l and pins the caller, who stays unpinned while it waits.
func (l *Lock) Lock() {
	var backoff Backoff
	for !l.TryLock() {
		backoff.Wait()
	}
}

// TryLock locks l and pins the caller, unless l is held.
func (l *Lock) TryLock() bool {
	word := atomic.LoadUint32((*uint32)(l)) // before pinning, in case l is nil
	if word&held != 0 {
		return false
	}
	rt.Pin()
	if atomic.CompareAndSwapUint32((*uint32)(l), word, word|held) {
		return true
	}
	rt.Unpin()
	return false
}

// Unlock unlocks l and unpins the caller.
func (l *Lock) Unlock() {
	rt.StoreRelease32((*uint32)(l), 0) // as UnlockPinned does, but this way Unlock inlines
	rt.Unpin()
}

// TryLockPinned is TryLock for a caller that is pinned already, and a lock that has no note.
// Unlike TryLock, it inlines.
func (l *Lock) TryLockPinned() bool { return atomic.CompareAndSwapUint32((*uint32)(l), 0, held) }

// UnlockPinned undoes TryLockPinned, and leaves the caller pinned.
func (l *Lock) UnlockPinned() {
	rt.StoreRelease32((*uint32)(l), 0) // pairs with the next holder's compare-and-swap
}

// Held reports whether l is locked.
func (l *Lock) Held() bool { return atomic.LoadUint32((*uint32)(l))&held != 0 }

// UnlockWithNote is Unlock, and leaves a note in NoteBits. It serves a struct
// that has no room for another word.
func (l *Lock) UnlockWithNote(note uint32) {
	rt.StoreRelease32((*uint32)(l), note)
	rt.Unpin()
}
