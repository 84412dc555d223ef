// Package wait holds the module's ways to wait: the pauses between retries, the lock
// that is held while pinned, the look at a context, and the list of parked calls.
package wait

import "github.com/atomiccounter/atomiccounter/internal/rt"

// Pauses are in nanoseconds. Each is twice the last: 7.75 µs in all.
const (
	firstPause = 250
	lastPause  = 4000
)

// A Backoff paces the retries of one operation. It touches no shared memory, so
// a rival keeps the cache line for a run of operations. The zero value is ready.
type Backoff struct {
	doublings uint8 // of firstPause, to give the next pause
}

// Spin pauses and returns true. Once the pauses are used up it returns false at
// once, and the caller should park.
func (b *Backoff) Spin() bool {
	length := int64(firstPause) << b.doublings
	if length > lastPause {
		return false
	}
	Pause(length)
	b.doublings++
	return true
}

// Retry is for a caller that has lost a race, and needs nobody else to run. It
// spins while Spin will, and then starts again from the shortest pause.
func (b *Backoff) Retry() {
	if !b.Spin() {
		*b = Backoff{}
	}
}

// Wait is for a caller that cannot park, and whose rival is running on another
// thread. It spins while Spin will. After that the operating system has probably
// stopped the rival, so Wait offers it the CPU.
func (b *Backoff) Wait() {
	if !b.Spin() {
		yield()
	}
}

// WaitPinned is Wait for a caller that is pinned, and so cannot give up its P.
func (b *Backoff) WaitPinned() {
	if yieldKeepsP {
		b.Wait()
	} else {
		b.Retry()
	}
}

// Pause busies the CPU for about the given number of nanoseconds.
//
// The clock ends a pause, because the time of a CPU's pause instruction differs
// a hundredfold between models. But the clock stands still in the Playground,
// and for up to 15.6 ms on Windows, so the steps are counted too.
func Pause(nanoseconds int64) {
	const shortestStep = 16 // a pause instruction and a reading of the clock
	end := rt.Nanotime() + nanoseconds
	for range nanoseconds / shortestStep {
		rt.Relax(1)
		if rt.Nanotime() >= end {
			return
		}
	}
}
