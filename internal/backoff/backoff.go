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
	pauses     = 4 // 7.5 µs in all
)

// A Backoff paces one operation. The zero value starts at the first pause.
type Backoff struct{ paused int8 }

// Eager returns a Backoff with a half-length pause before the first. It suits a
// wait for someone else's work, which a long pause would overshoot.
func Eager() Backoff { return Backoff{-1} }

// Spin busies the CPU for the next pause, without touching shared memory, which
// lets a rival keep the cache line for a run of operations. Once the pauses are
// used up it returns false at once, and the caller should yield or park.
func (b *Backoff) Spin() bool {
	if b.paused == pauses {
		return false
	}
	for end := rt.Nanotime() + firstPause/2<<(b.paused+1); rt.Nanotime() < end; {
		rt.Relax(2)
	}
	b.paused++
	return true
}

// Wait spins while Spin will, and from then on yields to other goroutines.
func (b *Backoff) Wait() {
	if !b.Spin() {
		runtime.Gosched()
	}
}
