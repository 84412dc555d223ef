package queue

import "context"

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
	if !done(ctx) {
		if err := p.shard.push(&v, false); err != ErrFull {
			return err
		}
	}
	return p.awaitRoom(ctx, &v)
}

// TryPush adds v without waiting for room, or returns ErrFull or ErrClosed.
// A slot that a blocked Push is waiting for is not room.
func (p *Producer[T]) TryPush(v T) error { return p.shard.push(&v, false) }

func (p *Producer[T]) awaitRoom(ctx context.Context, v *T) error {
	s := &p.shard
	ready := func(ahead uint64) bool { return s.closed.Load() || s.mayHaveRoom(ahead+1) }
	return s.pushers.await(ctx, ready, func(waited bool) error {
		if err := s.push(v, waited); err != ErrFull {
			return err
		}
		return errNotYet
	})
}
