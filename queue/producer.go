package queue

import (
	"context"

	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// A Producer pushes to one shard of a [Queue], whichever P it runs on. Get one
// from [Queue.Producer]. Past the sixteenth, producers share shards, and so
// each other's room.
//
// One Producer's values come out in the order pushed. Goroutines may share it:
// if one push happens before another, its value comes out first, and concurrent
// pushes fall in either order. There is no order across producers.
type Producer[T any] struct{ shard shard[T] }

// Push adds v, and waits for room if need be. It adds nothing if it returns an
// error: ctx's if ctx is done first, even at the start, or ErrClosed.
func (p *Producer[T]) Push(ctx context.Context, v T) error {
	done := ctx.Done()
	err := p.shard.push(done, &v, leaveOne)
	if err == nil {
		return nil
	}
	if wait.Done(done) {
		return ctx.Err()
	}
	if err == ErrClosed {
		return err
	}
	return p.awaitRoom(ctx, &v)
}

// TryPush adds v without waiting for room, or returns ErrFull or ErrClosed.
// A slot that a blocked Push is waiting for is not room.
func (p *Producer[T]) TryPush(v T) error {
	return p.shard.push(nil, &v, leaveAll)
}

func (p *Producer[T]) awaitRoom(ctx context.Context, v *T) error {
	s := &p.shard
	s.letConsumersGetAhead()
	return s.pushers.await(ctx, task{
		ready: func(ahead uint64) bool {
			return s.closed.Load() || s.mayHaveRoom(ahead+1)
		},
		try: func(queued bool) error {
			leave := leaveOne
			if queued {
				leave = leaveNone
			}
			err := s.push(ctx.Done(), v, leave)
			if err == ErrFull {
				return errNotYet
			}
			return err
		},
		handOver: s.consumers.wakeAnother,
	})
}

// letConsumersGetAhead pauses for about as long as it takes to pop a third of a
// large, full shard. A pusher that took each slot as it came free would cost both
// sides a cache miss for every value.
func (s *shard[T]) letConsumersGetAhead() {
	const nanosecondsPerSlot, mostSlots = 4, 1024
	if s.capacity > shortTurn && rt.CanSpin() {
		wait.Pause(nanosecondsPerSlot * int64(min(s.capacity, mostSlots)))
	}
}
