package queue

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/backoff"
	"github.com/atomiccounter/atomiccounter/internal/poll"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A gate lets goroutines sleep until a condition may hold. No wake-up is lost:
//
//   - A sleeper counts itself and then tests the condition. A signaller makes it
//     true and then reads the count. One of them sees the other.
//   - Only one wake-up is under way at a time, which keeps signals cheap. Its
//     receiver clears waking before it looks, so it sees whatever the signals
//     that were dropped meanwhile stood for.
//   - Whoever has slept signals as it leaves, if the condition still holds.
type gate struct {
	state atomic.Uint32 // sleepers, and the waking bit
	token chan struct{} // holds a value only while waking is set
}

const (
	waking  = 1
	sleeper = 2
)

var errNotYet = errors.New("queue: not yet")

func (g *gate) init() { g.token = make(chan struct{}, 1) }

// signal wakes one sleeper, unless there is none or one is already waking.
func (g *gate) signal() {
	if state := g.state.Load(); state != 0 && state&waking == 0 {
		g.wake()
	}
}

func (g *gate) wake() {
	for state := g.state.Load(); state&waking == 0; state = g.state.Load() {
		if g.state.CompareAndSwap(state, state|waking) { // Go 1.24.0 miscompiles Or's result
			g.token <- struct{}{}
			return
		}
	}
}

func (g *gate) sleepers() uint64 { return uint64(g.state.Load() / sleeper) }

// await calls try until it returns anything but errNotYet, or ctx is done.
// Between tries it spins briefly, and then sleeps unless ready. Ready is told
// how many sleepers are ahead, and try whether the caller has waited its turn.
func (g *gate) await(ctx context.Context, ready func(ahead uint64) bool, try func(waited bool) error) error {
	if done(ctx) {
		return ctx.Err()
	}
	for b := (backoff.Backoff{}); rt.CanSpin() && b.Spin(); {
		if err := try(false); err != errNotYet {
			return err
		}
	}
	err := errNotYet
	for err == errNotYet {
		if g.sleep(ctx, ready); done(ctx) {
			err = ctx.Err()
		} else {
			err = try(true)
		}
	}
	if g.sleepers() > 0 && ready(0) {
		g.signal()
	}
	return err
}

func (g *gate) sleep(ctx context.Context, ready func(ahead uint64) bool) {
	held := uint32(sleeper)
	if !ready(uint64(g.state.Add(sleeper)/sleeper - 1)) {
		select {
		case <-g.token:
			held += waking
		case <-ctx.Done():
		}
	}
	g.state.Add(-held)
}

func done(ctx context.Context) bool { return poll.Closed(ctx.Done()) }
