package mutex

import (
	"time"

	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// A waiter starves once it has waited for patience, or for perWaiterAhead times
// the queue that it joined, if that is longer. Without the second, a queue that
// takes 1 ms just to hand the lock along would stay in starvation mode for good,
// at a fiftieth of the throughput.
const (
	patience       = time.Millisecond
	perWaiterAhead = 8 * time.Microsecond
)

// A waiter is one call that has had to park for a Mutex.
type waiter = wait.Waiter[claim]

// A claim is what a Mutex knows of a waiter.
type claim struct {
	starvesAt int64  // by rt.Nanotime
	status    status // written under the guard, before the waiter is woken
}

type status uint8

const (
	queued  status = iota
	roused         // the waiter owns the woken bit, and must compete
	granted        // the waiter holds the lock
)

func newWaiter(done <-chan struct{}, ahead uint32) *waiter {
	parking := wait.OnMutex
	if done != nil {
		parking = wait.OnChannel
	}
	patientFor := max(patience, time.Duration(ahead)*perWaiterAhead)
	return wait.NewWaiter(claim{starvesAt: rt.Nanotime() + int64(patientFor)}, parking)
}

// starves reports whether w has run out of patience. w may be nil.
//
//go:norace
func starves(w *waiter) bool { return w != nil && rt.Nanotime() >= w.Value.starvesAt }

//go:norace
func statusOf(w *waiter) status { return w.Value.status }

//go:norace
func setStatus(w *waiter, s status) { w.Value.status = s }

// wake ends one sleep. A waiter that holds the lock runs at once: otherwise
// everyone would queue behind it for as long as the caller ran on, and the lock
// would never leave starvation mode.
func wake(w *waiter, s status) {
	w.Wake()
	if s == granted {
		rt.YieldToWoken()
	}
}
