// Package queue provides a bounded queue for many producers and many consumers.
//
// It gives up one order for all values, which costs a channel its one hot lock,
// and keeps an order for each [Producer].
package queue

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

var (
	// ErrFull is TryPush's result when the producer's shard has no room.
	ErrFull = errors.New("queue: full")

	// ErrClosed is a push's result after Close, and a pop's once the queue is
	// also empty.
	ErrClosed = errors.New("queue: closed")
)

const (
	shards           = 16
	maxShardCapacity = 1 << 26 // so that Len fits in 32 bits
)

// A Queue holds values in 16 shards, each first in, first out. Its methods are
// safe for concurrent use, and order memory in two ways. A push happens before the
// pop that returns its value, and Close happens before any call that finds the
// queue closed. Make one with [New]. Like a channel, a Queue that is made in a
// testing/synctest bubble must stay in it.
//
// Consumers serve the shards in turn. A turn takes no more than the shard held
// when it began, and no more than 512 values or one batch.
type Queue[T any] struct {
	closed atomic.Bool
	inUse  atomic.Uint32           // a bit for each shard that has had a Producer
	turns  cell.Set[atomic.Uint64] // the turn that each P is serving

	_          pad.Line
	rotation   atomic.Uint32 // the shard whose turn is next
	sharedTurn atomic.Uint64 // for the Ps that have no cell in turns

	_         pad.Line
	consumers gate // they sleep here until a value comes or the queue is closed

	_         pad.Line
	handedOut atomic.Uint32 // calls of Producer
	producers [shards]Producer[T]
}

// New returns an empty queue in which each of the 16 shards holds up to
// shardCapacity values. So one producer can push shardCapacity values, and all
// together 16 times as many. Memory is taken as values arrive, and given back
// after they leave. New panics unless shardCapacity is from 1 to 1<<26.
func New[T any](shardCapacity int) *Queue[T] {
	if shardCapacity < 1 || shardCapacity > maxShardCapacity {
		panic(fmt.Sprintf("queue: each shard's capacity is %d, want 1 to %d", shardCapacity, maxShardCapacity))
	}
	q := new(Queue[T])
	q.consumers.init()
	segments := new(sync.Pool)
	for i := range q.producers {
		q.producers[i].shard.init(shardCapacity, &q.closed, &q.consumers, segments)
	}
	return q
}

// Producer returns a handle for pushing, on the next shard in turn. It
// allocates nothing and needs no closing.
func (q *Queue[T]) Producer() *Producer[T] {
	q.check()
	rt.HideOrder()
	defer rt.ShowOrder()
	i := (q.handedOut.Add(1) - 1) % shards
	if q.inUse.Load()&(1<<i) == 0 {
		q.inUse.Or(1 << i)
	}
	return &q.producers[i]
}

// Pop takes a value, and waits for one if need be. It takes nothing if it
// returns an error: ctx's if ctx is done first, even at the start, or ErrClosed
// if the queue is closed and empty.
func (q *Queue[T]) Pop(ctx context.Context) (v T, err error) {
	dst := unsafe.Slice(&v, 1)
	taken := q.take(ctx.Done(), dst)
	if taken == 0 {
		_, err = q.awaitValues(ctx, dst)
	}
	return v, err
}

// TryPop takes a value without waiting for one. It returns false only if the
// whole queue was empty at one moment during the call. [Queue.Drained] then
// tells whether any more can come.
func (q *Queue[T]) TryPop() (v T, ok bool) {
	taken := q.takeUnlessEmpty(unsafe.Slice(&v, 1))
	return v, taken == 1
}

// PopBatch waits for a value as Pop does, fills dst with as many as are ready,
// and returns how many. It never returns both values and an error. If dst is
// empty, it returns 0 and nil at once.
func (q *Queue[T]) PopBatch(ctx context.Context, dst []T) (int, error) {
	if len(dst) == 0 {
		return 0, nil
	}
	taken := q.take(ctx.Done(), dst)
	if taken > 0 {
		return taken, nil
	}
	return q.awaitValues(ctx, dst)
}

func (q *Queue[T]) awaitValues(ctx context.Context, dst []T) (taken int, err error) {
	var backoff wait.Backoff
	err = q.consumers.await(ctx, task{
		ready: func(uint64) bool {
			_, empty := q.scan(q.inUse.Load())
			return !empty || q.closed.Load()
		},
		try: func(bool) error {
			closed := q.closed.Load()
			taken = q.take(ctx.Done(), dst)
			if taken > 0 {
				return nil
			}
			// A push reads closed under its lock. So a shard that is empty and at
			// rest after the queue was seen closed stays empty for good.
			_, empty := q.scan(q.inUse.Load())
			if !empty {
				backoff.Wait() // for the push or pop that is under way
			} else if closed {
				return ErrClosed
			}
			return errNotYet
		},
		handOver: q.wakeAPusher,
	})
	return taken, err
}

// wakeAPusher is for a consumer that has found the queue empty. It passes over a
// shard with more sleepers than slots, where an older one could lose its place.
func (q *Queue[T]) wakeAPusher() {
	for i := range shardsFrom(q.rotation.Load(), q.inUse.Load()) {
		s := &q.producers[i].shard
		state := s.pushers.load()
		if state.wakeUps() < state.sleepers() && state.sleepers() <= s.capacity {
			s.pushers.wakeAnother()
			return
		}
	}
}

// Len returns the number of values. It is exact only if nothing else is running.
func (q *Queue[T]) Len() (n int) {
	q.check()
	for i := range shardsFrom(0, q.inUse.Load()) {
		n += int(q.producers[i].shard.len())
	}
	return n
}

// Close makes every later push return ErrClosed, and wakes every blocked call.
// Values that were pushed are still popped. Close may be called more than once.
func (q *Queue[T]) Close() {
	q.check()
	q.closed.Store(true)
	for i := range q.producers {
		q.producers[i].shard.pushers.signal(everyone)
	}
	q.consumers.signal(everyone)
}

// Drained reports whether the queue is closed and every value has been taken.
// Once true, it stays so: a loop on TryPop can stop.
func (q *Queue[T]) Drained() bool {
	q.check()
	if !q.closed.Load() {
		return false
	}
	var backoff wait.Backoff
	for !q.empty() {
		if q.Len() > 0 {
			return false
		}
		backoff.Wait() // for a push that has yet to find the queue closed
	}
	return true
}

func (q *Queue[T]) check() {
	if q.consumers.tokens == nil {
		panic("queue: a Queue must be made by New")
	}
}
