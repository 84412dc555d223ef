package rt

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

// poll has a frame, so its prologue answers a request to preempt, or drops it if pinned.
//
//go:noinline
func poll() int64 { return Nanotime() }

// With one P, the other goroutine runs only if this one is preempted. The scheduler asks
// for that after 10 ms, while this one is pinned. It asks again only every few
// milliseconds, so a preemption just after the Unpin is the work of RenewPreemption.
func TestRenewPreemptionRestoresADroppedRequest(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	preemptedAtOnce := func() bool {
		var ran atomic.Bool
		go ran.Store(true)
		Pin()
		ranEarly := ran.Load()
		for end := poll() + int64(50*time.Millisecond); poll() < end; {
		}
		poll()
		Unpin()
		RenewPreemption()
		poll()
		defer runtime.Gosched()
		return ran.Load() && !ranEarly
	}

	const wanted, tries = 3, 40 // a busy machine can delay the scheduler's request
	preempted := 0
	for try := 0; try < tries && preempted < wanted; try++ {
		if preemptedAtOnce() {
			preempted++
		}
	}
	if preempted < wanted {
		t.Errorf("the goroutine was preempted at once in %d of %d tries", preempted, tries)
	}
}
