// Package backoff paces the retries of a goroutine that lost a race.
package backoff

import (
	"runtime"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// Pauses are in nanoseconds, since the length of a CPU's pause instruction
// says little. Each is twice the last.
const (
	firstPause = 250
	pauses     = 6 // about 16 µs in all
)

// A Backoff paces one operation. The zero value starts at the shortest pause.
type Backoff struct{ paused uint8 }

// Spin busies the CPU for the next pause, without touching shared memory. It
// returns false at once if the pauses are used up, or if nobody else could run
// meanwhile.
func (b *Backoff) Spin() bool {
	if b.paused == pauses || b.paused == 0 && !parallel() {
		return false
	}
	for end := rt.Nanotime() + firstPause<<b.paused; rt.Nanotime() < end; {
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

// parallel reports whether two goroutines can run at once. GOMAXPROCS takes the
// scheduler's lock, so only the P that cannot tell from its id asks.
func parallel() bool {
	return runtime.NumCPU() > 1 && (rt.ProcID() > 0 || runtime.GOMAXPROCS(0) > 1)
}
