// Package queue provides a bounded queue for many producers and many consumers.
//
// It gives up one order for all values, which costs a channel its one hot lock,
// and keeps an order for each [Producer].
package queue

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/backoff"
	"github.com/atomiccounter/atomiccounter/internal/cell"
)

var (
	// ErrFull is TryPush's result when the producer's shard has no room.
	ErrFull = errors.New("queue: full")

	// ErrClosed is a push's result after Close, and a pop's once the queue is
	// also empty.
	ErrClosed = errors.New("queue: closed")
)

const (
	shards      = 16
	maxCapacity = 1 << 26 // so that Len fits in 32 bits
)

// A Queue holds values in 16 shards, each first in, first out. Its methods are
// safe for concurrent use, and a push happens before the pop that returns its
// value. Make one with [New]. Like a channel, a Queue that is made in a
// testing/synctest bubble must stay in it.
//
// Consumers serve the shards in turn, at most 512 values at a time.
type Queue[T any] struct {
	closed  atomic.Bool
	inUse   atomic.Uint32           // a bit for each shard that has had a Producer
	cursors cell.Set[atomic.Uint32] // the shard at which each P looks first

	_         cpu.CacheLinePad
	consumers gate // sleep here until a value comes or the queue is closed

	_         cpu.CacheLinePad
	handedOut atomic.Uint32 // calls of Producer
	producers [shards]Producer[T]
}

// New returns an empty queue in which each shard holds up to capacity values.
// One producer can therefore push capacity values, and all together at most 16
// times as many. Memory is taken as values arrive. New panics unless capacity
// is from 1 to 1<<26.
func New[T any](capacity int) *Queue[T] {
	if capacity < 1 || capacity > maxCapacity {
		panic(fmt.Sprintf("queue: capacity is %d, want 1 to %d", capacity, maxCapacity))
	}
	q := new(Queue[T])
	q.consumers.init()
	for i := range q.producers {
		q.producers[i].shard.init(capacity, &q.closed, &q.consumers)
	}
	return q
}

// Producer returns a handle for pushing, on the next shard in turn. It
// allocates nothing and needs no closing.
func (q *Queue[T]) Producer() *Producer[T] {
	q.check()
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
	if dst := unsafe.Slice(&v, 1); done(ctx) || q.take(dst) == 0 {
		_, err = q.awaitValues(ctx, dst)
	}
	return
}

// TryPop takes a value without waiting for one. It returns false only if it
// found each shard empty at some moment during the call.
func (q *Queue[T]) TryPop() (v T, ok bool) {
	ok = q.take(unsafe.Slice(&v, 1)) == 1
	return
}

// PopBatch waits for a value as Pop does, fills dst with as many as are ready,
// and returns how many. It never returns both values and an error. If dst is
// empty, it returns 0 and nil at once.
func (q *Queue[T]) PopBatch(ctx context.Context, dst []T) (int, error) {
	if len(dst) == 0 {
		return 0, nil
	}
	if !done(ctx) {
		if n := q.take(dst); n > 0 {
			return n, nil
		}
	}
	return q.awaitValues(ctx, dst)
}

func (q *Queue[T]) awaitValues(ctx context.Context, dst []T) (n int, err error) {
	ready := func(uint64) bool { return q.closed.Load() || q.Len() > 0 }
	err = q.consumers.await(ctx, ready, func(bool) error {
		// A push reads closed under its lock. So a shard that is empty and
		// unlocked after this load has seen closed stays empty for good.
		closed := q.closed.Load()
		if n = q.take(dst); n > 0 {
			return nil
		} else if closed {
			return ErrClosed
		}
		return errNotYet
	})
	return n, err
}

// take moves values to dst from the shards in turn. It returns 0 only if it has
// seen each of them empty.
func (q *Queue[T]) take(dst []T) int {
	p, column := atomiccounter.ProcID(), q.cursors.Tallest()
	if !column.Has(p) {
		q.check()
		column = q.cursors.Reach(p, 1)
	}
	cursor := column.Cell(p)
	i := cursor.Load() % shards
	taken, outcome := q.producers[i].shard.pop(dst, true)
	if outcome == endedBurst {
		cursor.Store(i + 1)
	}
	if taken == len(dst) {
		return taken
	}
	return q.takeFromOthers(dst, taken, cursor, i, outcome == busy)
}

// takeFromOthers goes on from a take that has tried shard first.
func (q *Queue[T]) takeFromOthers(dst []T, taken int, cursor *atomic.Uint32, first uint32, contended bool) int {
	inUse := uint16(q.inUse.Load())
	left, polite := inUse&^(1<<first), true
	for b := (backoff.Backoff{}); ; b.Wait() {
		for left = bits.RotateLeft16(left, -int(first)); left != 0 && taken < len(dst); left &= left - 1 {
			i := (first + uint32(bits.TrailingZeros16(left))) % shards
			n, outcome := q.producers[i].shard.pop(dst[taken:], polite)
			if outcome == endedBurst {
				cursor.Store(i + 1)
			} else if n > 0 {
				cursor.Store(i)
			}
			taken, contended = taken+n, contended || outcome == busy
		}
		if taken > 0 || !contended {
			return taken
		}
		left, polite, contended = inUse, false, false
	}
}

// Len returns the number of values. It is exact only if nothing else is running.
func (q *Queue[T]) Len() (n int) {
	q.check()
	for left := q.inUse.Load(); left != 0; left &= left - 1 {
		n += q.producers[bits.TrailingZeros32(left)].shard.len()
	}
	return n
}

// Close makes every later push return ErrClosed, and wakes every blocked call.
// Values that were pushed are still popped. Close may be called more than once.
func (q *Queue[T]) Close() {
	q.check()
	q.closed.Store(true)
	for i := range q.producers {
		q.producers[i].shard.pushers.signal()
	}
	q.consumers.signal()
}

func (q *Queue[T]) check() {
	if q.consumers.token == nil {
		panic("queue: a Queue must be made by New")
	}
}
