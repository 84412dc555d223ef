package queue

import "context"

// A Producer pushes to one shard of a [Queue], whichever P it runs on. Get one
// from [Queue.Producer]. Past the sixteenth, producers share shards, and so
// each other's room.
//
// One Producer's values come out in the order pushed. Goroutines may share it:
// if one push happens before another, its value comes out first, and concurrent
// pushes fall in either order. There is no order across producers.
type Producer[T any] struct {
	shard   shard[T]
	queue   *Queue[T]
	blocked gate // pushers sleep here until there is room or the queue is closed
}

// Push adds v, and waits for room if need be. It adds nothing if it returns an
// error: ctx's if ctx is done first, even at the start, or ErrClosed.
func (p *Producer[T]) Push(ctx context.Context, v T) error {
	if done(ctx) {
		return ctx.Err()
	}
	if err := p.push(&v); err != ErrFull {
		return err
	}
	return p.awaitRoom(ctx, &v)
}

// TryPush adds v without waiting for room, or returns ErrFull or ErrClosed.
func (p *Producer[T]) TryPush(v T) error { return p.push(&v) }

func (p *Producer[T]) push(v *T) error {
	if p.queue == nil {
		panic("queue: a Producer must come from Queue.Producer")
	}
	err := p.shard.push(v, &p.queue.closed)
	if err == nil {
		p.queue.consumers.signal()
	}
	return err
}

func (p *Producer[T]) awaitRoom(ctx context.Context, v *T) error {
	ready := func() bool { return p.queue.closed.Load() || p.shard.len() < int(p.shard.capacity) }
	return p.blocked.await(ctx, ready, func() error {
		if err := p.push(v); err != ErrFull {
			return err
		}
		return errNotYet
	})
}
