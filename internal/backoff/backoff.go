// Package backoff paces the retries of a goroutine that cannot proceed.
package backoff

import (
	"runtime"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// Pauses are in nanoseconds, since the length of a CPU's pause instruction
// says little. Each is twice the last.
const (
	firstPause = 500
	pauses     = 3
)

// A Backoff paces one operation. The zero value starts at the shortest pause.
type Backoff struct{ paused uint8 }

// Wait is for a caller that lost a race, and will retry until it wins. It
// pauses, which lets the winner keep the cache line for a run of operations.
// Once the pauses are used up, it yields to other goroutines.
func (b *Backoff) Wait() {
	if b.paused < pauses {
		b.pause()
	} else {
		runtime.Gosched()
	}
}

// Spin is for a caller that could park instead. It pauses and returns true, or
// returns false if the pauses are used up or spinning cannot help.
func (b *Backoff) Spin() bool {
	if b.paused == pauses || !rt.CanSpin() {
		return false
	}
	b.pause()
	return true
}

// pause busies the CPU without touching shared memory.
func (b *Backoff) pause() {
	for end := rt.Nanotime() + firstPause<<b.paused; rt.Nanotime() < end; {
		rt.Relax(2)
	}
	b.paused++
}
