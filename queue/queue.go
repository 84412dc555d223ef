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

	// A P pops at most about this many values in a row from one shard while
	// others wait. Staying that long keeps the shard's lines in its cache.
	burst = 64
)

// A Queue holds values in 16 shards, each first in, first out. Its methods are
// safe for concurrent use, and a push happens before the pop that returns its
// value. Make one with [New].
type Queue[T any] struct {
	// Close sets closed, waits for the pushes that missed it, and sets sealed.
	closed, sealed atomic.Bool
	inUse          atomic.Uint32           // a bit for each shard that has had a Producer
	cursors        cell.Set[atomic.Uint32] // the shard at which each P looks first

	_         cpu.CacheLinePad
	consumers gate // sleep here until a value comes or the queue is sealed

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
		p := &q.producers[i]
		p.queue = q
		p.shard.init(capacity)
		p.blocked.init()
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
func (q *Queue[T]) Pop(ctx context.Context) (T, error) {
	var one [1]T
	_, err := q.PopBatch(ctx, one[:])
	return one[0], err
}

// TryPop takes a value without waiting. It returns false only if it found each
// shard empty at some moment during the call.
func (q *Queue[T]) TryPop() (T, bool) {
	var one [1]T
	n := q.take(one[:])
	return one[0], n == 1
}

// PopBatch waits for a value as Pop does, fills dst with as many as are ready,
// and returns how many. It never returns both values and an error. If dst is
// empty, it returns 0 and nil at once.
func (q *Queue[T]) PopBatch(ctx context.Context, dst []T) (int, error) {
	if len(dst) == 0 {
		return 0, nil
	}
	if done(ctx) {
		return 0, ctx.Err()
	}
	if n := q.take(dst); n > 0 {
		return n, nil
	}
	return q.awaitValues(ctx, dst)
}

func (q *Queue[T]) awaitValues(ctx context.Context, dst []T) (n int, err error) {
	ready := func() bool { return q.sealed.Load() || q.Len() > 0 }
	err = q.consumers.await(ctx, ready, func() error {
		sealed := q.sealed.Load() // before looking, so that empty means for good
		if n = q.take(dst); n > 0 {
			return nil
		} else if sealed {
			return ErrClosed
		}
		return errNotYet
	})
	return n, err
}

// take moves values to dst from the shards in turn. It returns 0 only if it has
// seen each of them empty.
func (q *Queue[T]) take(dst []T) (taken int) {
	p, column := atomiccounter.ProcID(), q.cursors.Tallest()
	if !column.Has(p) {
		q.check()
		column = q.cursors.Reach(p, 1)
	}
	cursor := column.Cell(p)
	for b := (backoff.Backoff{}); ; b.Wait() {
		start, contended := cursor.Load(), false
		for left := bits.RotateLeft16(uint16(q.inUse.Load()), -int(start)); left != 0; left &= left - 1 {
			i := (start + uint32(bits.TrailingZeros16(left))) % shards
			producer := &q.producers[i]
			n, popped, busy := producer.shard.pop(dst[taken:])
			if contended = contended || busy; n == 0 {
				continue
			}
			producer.blocked.signal()
			if popped%burst < uint64(n) {
				i++ // whoever ends a burst moves on, so no shard starves
			}
			if i != cursor.Load() {
				cursor.Store(i)
			}
			if taken += n; taken == len(dst) {
				break
			}
		}
		if taken > 0 || !contended {
			return taken
		}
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
		q.producers[i].shard.awaitPusher()
		q.producers[i].blocked.signal()
	}
	q.sealed.Store(true)
	q.consumers.signal()
}

func (q *Queue[T]) check() {
	if q.consumers.token == nil {
		panic("queue: a Queue must be made by New")
	}
}
