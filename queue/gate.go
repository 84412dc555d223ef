package queue

import (
	"context"
	"errors"
	"math"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// A gate lets goroutines sleep until a condition may hold. No wake-up is lost:
//
//   - A sleeper counts itself and then tests the condition. A signaller makes it
//     true and then reads the count. One of them sees the other.
//   - A signal is dropped while a wake-up is under way, which keeps signals cheap.
//     The receiver uncounts its wake-up before it looks, so it sees whatever the
//     dropped signals stood for.
//   - Whoever has slept signals as it leaves, if the condition still holds.
type gate struct {
	// The upper half counts wake-ups that are under way. The lower half counts
	// sleepers, including those that have been woken and have yet to run.
	state atomic.Uint64

	tokens chan struct{} // one for each wake-up that no sleeper has received
}

const (
	oneSleeper = 1
	oneWakeUp  = 1 << 32
)

// A task is what a blocked call is waiting to do.
type task struct {
	// ready reports whether try might succeed, after the given number of sleepers
	// have had their turn. It must not be false if try would succeed.
	ready func(ahead uint64) bool

	// try returns errNotYet to wait on. It is told whether the caller has queued
	// at the gate, and so may have what is kept for sleepers.
	try func(queued bool) error

	// handOver is called just before the caller sleeps. See gate.wakeAnother.
	handOver func()
}

var errNotYet = errors.New("queue: not yet")

// Tokens take no memory, and there are never more than there are goroutines.
func (g *gate) init() { g.tokens = make(chan struct{}, math.MaxInt32) }

func (g *gate) sleepers() uint64 { return g.state.Load() % oneWakeUp }

// signal wakes one sleeper, unless there is none or one is already waking.
func (g *gate) signal() {
	if state := g.state.Load(); 0 < state && state < oneWakeUp {
		g.wakeFirst()
	}
}

func (g *gate) wakeFirst() { g.wake(1) }

// wakeAnother wakes a sleeper even if others are waking, and reports whether
// there was one. It is for a goroutine on the other side that is about to sleep.
//
// The scheduler runs the goroutine that was woken last in the rest of its waker's
// time slice, while earlier ones may wait behind any that are busy. So pushers and
// consumers that wake each other as they sleep keep their P, as a channel's do.
func (g *gate) wakeAnother() bool { return g.wake(math.MaxUint32) }

// wake wakes a sleeper, unless all are waking or limit wake-ups are under way.
func (g *gate) wake(limit uint64) bool {
	for {
		state := g.state.Load()
		if state/oneWakeUp >= min(limit, state%oneWakeUp) {
			return false
		}
		if g.state.CompareAndSwap(state, state+oneWakeUp) {
			g.tokens <- struct{}{}
			return true
		}
	}
}

// await returns the result of t, or ctx's error. It spins briefly, and then sleeps.
func (g *gate) await(ctx context.Context, t task) error {
	done := ctx.Done()
	var backoff wait.Backoff
	for !wait.Done(done) && rt.CanSpin() && backoff.Spin() {
		if !t.ready(0) {
			continue
		}
		err := t.try(false)
		if err != errNotYet {
			return err
		}
	}
	if wait.Done(done) {
		return ctx.Err()
	}

	err := errNotYet
	for err == errNotYet {
		g.sleep(done, t)
		if wait.Done(done) {
			err = ctx.Err()
		} else {
			err = t.try(true)
		}
	}
	if g.sleepers() > 0 && t.ready(0) {
		g.signal()
	}
	return err
}

// sleep returns when t is ready, a signal comes, or done is closed.
func (g *gate) sleep(done <-chan struct{}, t task) {
	ahead := g.state.Add(oneSleeper)%oneWakeUp - 1
	counted := uint64(oneSleeper)
	if !t.ready(ahead) {
		t.handOver()
		woken := g.takeToken(done)
		if woken {
			counted += oneWakeUp
		}
	}
	g.state.Add(-counted)
}

// takeToken waits for a signal, and returns false if done is closed first.
func (g *gate) takeToken(done <-chan struct{}) bool {
	if done == nil {
		<-g.tokens // much cheaper than a select
		return true
	}
	select {
	case <-g.tokens:
		return true
	case <-done:
		return false
	}
}
