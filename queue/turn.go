package queue

import (
	"iter"
	"math/bits"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// Consumers serve the shards in turns. A turn covers the values that its shard
// held when it began, up to longestTurn or one batch. A deep backlog thus gets a
// long turn, which keeps the shard's lines in one cache, and a shallow one a short
// turn, which keeps other shards' values from waiting.
//
// In a busy queue, each P remembers the turn that it is serving. New turns go
// round the shards in one rotation that all Ps share.
const (
	longestTurn = 512  // values
	shortTurn   = 64   // values; see turnLimit
	headStart   = 1000 // nanoseconds; see turnLimit
	rivalsRun   = 4000 // nanoseconds; see takeInNewTurns
)

// A turn is a shard, and the position at which to leave it. The zero turn is over.
type turn uint64

func newTurn(shard uint32, limit uint64) turn { return turn(limit*shards + uint64(shard)) }

func loadTurn(cell *atomic.Uint64) turn { return turn(cell.Load()) }

func (t turn) store(cell *atomic.Uint64) { rt.StoreRelease(cell, uint64(t)) }
func (t turn) shard() uint64             { return uint64(t) % shards }
func (t turn) limit() uint64             { return uint64(t) / shards }

// shardsFrom yields the shards whose bits are set, from first round to first-1.
func shardsFrom(first, set uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		left := bits.RotateLeft16(uint16(set), -int(first))
		for ; left != 0; left &= left - 1 {
			if !yield((first + uint32(bits.TrailingZeros16(left))) % shards) {
				return
			}
		}
	}
}

// take moves values to dst, and returns how many. It waits for nobody, so it may
// miss values. It takes none that came after done was closed.
func (q *Queue[T]) take(done <-chan struct{}, dst []T) int {
	if rt.Race {
		rt.HideOrder()
		defer rt.ShowOrder()
	}
	own := q.turns.Tallest().Find(atomiccounter.ProcID())
	if own == nil {
		q.check()
		q.turns.Warm(0)
		own = &q.sharedTurn
	}
	current := loadTurn(own)
	taken := q.producers[current.shard()].shard.pop(done, dst, current.limit())
	if taken == len(dst) {
		return taken
	}
	return taken + q.takeInNewTurns(done, dst[taken:], own)
}

// takeInNewTurns goes round the shards at most once, until dst is full. It leaves
// the last turn that it began in own.
//
// If another consumer moves the rotation first, it pauses and gives up. Two consumers
// collide here only when turns are very short. One consumer alone is then faster than two
// that pass every shard's cache lines back and forth.
func (q *Queue[T]) takeInNewTurns(done <-chan struct{}, dst []T, own *atomic.Uint64) (taken int) {
	rotation := q.rotation.Load()
	for i := range shardsFrom(rotation, q.inUse.Load()) {
		s := &q.producers[i].shard
		if s.head.position() == s.tail.position() {
			continue // most are empty when turns are short, so this must be cheap
		}
		if next := (i + 1) % shards; next != rotation {
			claimed := q.rotation.CompareAndSwap(rotation, next)
			if !claimed {
				wait.Pause(rivalsRun)
				break
			}
			rotation = next
		}
		limit := s.turnLimit(uint64(max(longestTurn, len(dst)-taken)))
		newTurn(i, limit).store(own)
		taken += s.pop(done, dst[taken:], limit)
		if taken == len(dst) {
			break
		}
	}
	return taken
}

// turnLimit returns where a turn of at most length values would end.
//
// A consumer that pops each value just after it is pushed costs both sides a cache miss
// for every value. So if a push is under way in a nearly empty shard, it first pauses.
func (s *shard[T]) turnLimit(length uint64) uint64 {
	head := s.head.position()
	tail, atRest := s.tail.look()
	if !atRest && tail-head < shortTurn && s.capacity > shortTurn {
		wait.Pause(headStart)
		tail = s.tail.position()
	}
	return min(head+length, tail)
}

// takeUnlessEmpty is take, but returns 0 only if the queue was empty.
func (q *Queue[T]) takeUnlessEmpty(dst []T) int {
	var backoff wait.Backoff
	for {
		taken := q.take(nil, dst)
		if taken > 0 || q.empty() {
			return taken
		}
		backoff.Wait()
	}
}

// empty returns true only if every shard was empty at one moment.
//
// One scan cannot tell, since values may come to a shard behind it while others
// leave the shards ahead. But if a second scan finds that no tail has moved, and
// no other shard has come into use, all were empty between the two.
func (q *Queue[T]) empty() bool {
	inUse := q.inUse.Load()
	pushed, empty := q.scan(inUse)
	if !empty {
		return false
	}
	pushedLater, empty := q.scan(inUse)
	return empty && pushedLater == pushed && q.inUse.Load() == inUse
}

// scan reports whether each shard in the set is empty as it passes, with no push
// under way. If so, it also returns how many values they have ever been given.
func (q *Queue[T]) scan(set uint32) (pushed uint64, empty bool) {
	for i := range shardsFrom(0, set) {
		s := &q.producers[i].shard
		head := s.head.position()
		tail, atRest := s.tail.look()
		if tail != head || !atRest {
			return 0, false
		}
		pushed += tail
	}
	return pushed, true
}
