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
//   - A signal wakes one sleeper for each value or slot, unless all are waking already.
//     A sleeper uncounts its wake-up before it looks, so it sees what came meanwhile.
//   - A sleeper may leave without using what it was woken for. So whoever has slept
//     signals as it leaves, if the condition still holds and nobody else is waking.
//
// The race detector sees no order in a gate.
type gate struct {
	state  atomic.Uint64 // a gateState
	tokens chan struct{} // one for each wake-up that no sleeper has received
}

// A gateState counts the wake-ups under way in its upper half, and sleepers in its
// lower. A sleeper stays counted until it leaves the gate, awake or not. One that leaves
// without sleeping can leave its wake-up behind, which the next sleeper then receives.
type gateState uint64

const (
	oneSleeper = 1
	oneWakeUp  = 1 << 32
)

func (s gateState) sleepers() uint64 { return uint64(s % oneWakeUp) }
func (s gateState) wakeUps() uint64  { return uint64(s / oneWakeUp) }

func (g *gate) load() gateState { return gateState(g.state.Load()) }

func (g *gate) add(change int64) gateState {
	rt.HideOrder()
	state := gateState(g.state.Add(uint64(change)))
	rt.ShowOrder()
	return state
}

// A task is what a blocked call is waiting to do.
type task struct {
	// ready is false only if try would fail after the given number of sleepers
	// had had their turn.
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

func (g *gate) sleepers() uint64 { return g.load().sleepers() }

const everyone = math.MaxUint32

// signal wakes up to n sleepers.
func (g *gate) signal(n uint64) {
	if state := g.state.Load(); state/oneWakeUp < state%oneWakeUp {
		g.wake(n)
	}
}

// wakeAnother wakes a sleeper even if others are waking. It is for a goroutine on
// the other side that is about to sleep.
//
// The scheduler runs the goroutine that was woken last in the rest of its waker's
// time slice, while earlier ones may wait behind any that are busy. So a pusher and
// a consumer that wake each other as they sleep keep their P, as a channel's do.
func (g *gate) wakeAnother() { g.wake(1) }

func (g *gate) wake(n uint64) {
	rt.HideOrder()
	for range g.countWakeUps(n) {
		g.tokens <- struct{}{}
	}
	rt.ShowOrder()
}

// countWakeUps counts up to n more wake-ups, for sleepers that have none, and returns how many.
func (g *gate) countWakeUps(n uint64) uint64 {
	for {
		state := g.load()
		if state.wakeUps() >= state.sleepers() {
			return 0
		}
		count := min(n, state.sleepers()-state.wakeUps())
		if g.state.CompareAndSwap(uint64(state), uint64(state)+count*oneWakeUp) {
			return count
		}
	}
}

// await returns the result of t, or ctx's error. It spins briefly, and then sleeps.
func (g *gate) await(ctx context.Context, t task) error {
	done := ctx.Done()
	err := spin(done, t)
	if err == errNotYet && !wait.Done(done) {
		err = g.sleep(done, t)
	}
	if err != nil && wait.Done(done) {
		return ctx.Err()
	}
	return err
}

// spin returns the result of t, or errNotYet when it is time to sleep.
func spin(done <-chan struct{}, t task) error {
	var backoff wait.Backoff
	err := errNotYet
	for err == errNotYet && !wait.Done(done) && rt.CanSpin() && backoff.Spin() {
		if t.ready(0) {
			err = t.try(false)
		}
	}
	return err
}

// sleep returns the result of t, or errNotYet once done is closed.
func (g *gate) sleep(done <-chan struct{}, t task) error {
	ahead := g.add(oneSleeper).sleepers() - 1
	err := errNotYet
	for err == errNotYet && !wait.Done(done) {
		if !t.ready(ahead) {
			t.handOver()
			woken := g.takeToken(done)
			if !woken {
				break
			}
			g.add(-oneWakeUp)
			ahead = 0
		}
		err = t.try(true)
	}
	left := g.add(-oneSleeper)
	if left.sleepers() > 0 && left.wakeUps() == 0 && t.ready(0) {
		g.signal(1)
	}
	return err
}

// takeToken waits for a signal, and returns false if done is closed first.
func (g *gate) takeToken(done <-chan struct{}) bool {
	if rt.Race {
		rt.HideOrder()
		defer rt.ShowOrder()
	}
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
