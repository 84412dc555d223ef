package queue

import (
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// A shard is a first-in, first-out list of segments, with a lock at each end.
// It holds the values at the positions from head up to tail.
type shard[T any] struct {
	_           pad.Line
	tail        end
	tailSegment *segment[T] // of the last value pushed; guarded by tail
	headSeen    uint64      // a past position of the head, to spare its cache line; guarded by tail

	_           pad.Line
	head        end
	headSegment *segment[T] // of the last value popped; guarded by head

	_         pad.Line
	closed    *atomic.Bool // the queue's
	consumers *gate        // the queue's
	pushers   gate         // they sleep here until there is room or the queue is closed
	capacity  uint64
	segments  supply[T]
}

func (s *shard[T]) init(capacity int, closed *atomic.Bool, consumers *gate, pool *sync.Pool) {
	s.tailSegment = new(segment[T]) // it has no slots, so the first push moves on
	s.headSegment = s.tailSegment
	s.closed = closed
	s.consumers = consumers
	s.pushers.init()
	s.capacity = uint64(capacity)
	s.segments.init(pool)
}

// A push leaves one slot free for each sleeping pusher, so that none of them starves.
// Its courtesy is the most slots that it will leave.
type courtesy uint64

const (
	leaveNone courtesy = 0 // for the sleepers themselves
	leaveOne  courtesy = 1 // for Push: more would put every call to sleep in a crowd
	leaveAll  courtesy = math.MaxUint64
)

// push adds *v, or returns ErrClosed. It returns ErrFull if there is no room, and
// also if done is closed by the time there is: the caller must then ask its context.
//
//go:norace
func (s *shard[T]) push(done <-chan struct{}, v *T, leave courtesy) (err error) {
	if s.capacity == 0 {
		panic("queue: a Producer must come from Queue.Producer")
	}
	if rt.Race {
		rt.HideOrder()
		defer s.showOrder(&err)
	}
	var backoff wait.Backoff
	var fresh *segment[T]
	for {
		if s.closed.Load() {
			return ErrClosed
		}
		if !s.tail.lock.TryLock() {
			backoff.Wait()
			continue
		}
		// Look again: a consumer may have seen the queue closed and this tail at
		// rest, and told its caller that no value will come.
		if s.closed.Load() {
			s.tail.unlock()
			return ErrClosed
		}

		position := s.tail.position()
		reserved := min(uint64(leave), s.pushers.sleepers())
		if position+reserved-s.headSeen >= s.capacity {
			head, atRest := s.head.look()
			s.headSeen = head
			if position+reserved-head >= s.capacity {
				s.tail.unlock()
				if atRest {
					return ErrFull
				}
				backoff.Wait() // the pop under way may free a slot
				continue
			}
		}

		if wait.Done(done) { // this takes no lock while done is open
			s.tail.unlock()
			return ErrFull
		}

		slot := position & (s.segments.length - 1)
		if slot == 0 {
			if fresh == nil {
				s.tail.unlock()
				fresh = s.segments.get()
				continue
			}
			s.tailSegment.next = fresh
			s.tailSegment = fresh
			fresh = nil
		}
		s.tailSegment.values[slot] = *v
		if rt.Race {
			rt.ShowOrder()
			s.releaseSlot(&s.tailSegment.values[slot])
			rt.HideOrder()
		}
		s.tail.advance(position + 1)
		s.tail.unlock()
		s.consumers.signal(1)
		if fresh != nil { // another pusher began the segment first
			s.segments.put(fresh, 0)
		}
		return nil
	}
}

// releaseSlot and acquireSlot show the race detector that a push happens before its pop. Slots
// of no size all have one address, so for those the order goes through the shard.
func (s *shard[T]) releaseSlot(slot *T) {
	if unsafe.Sizeof(*slot) == 0 {
		rt.Release(&s.capacity)
	} else {
		rt.ReleaseOnly(slot)
	}
}

func (s *shard[T]) acquireSlot(slot *T) {
	if unsafe.Sizeof(*slot) == 0 {
		rt.Acquire(&s.capacity)
	} else {
		rt.Acquire(slot)
	}
}

// showOrder ends a push. Apart from the order that goes through the value's slot, the race
// detector sees only that Close happens before ErrClosed.
func (s *shard[T]) showOrder(result *error) {
	rt.ShowOrder()
	if *result == ErrClosed {
		s.closed.Load()
	}
}

// pop moves values to dst, and returns how many. It stops at limit, a position
// that the tail has been seen to reach, or when another consumer holds the head.
// It takes nothing if done is closed by the time the tail has been seen there.
//
// It locks once for each segment, so that no hold is long.
//
//go:norace
func (s *shard[T]) pop(done <-chan struct{}, dst []T, limit uint64) (taken int) {
	for taken < len(dst) && s.head.position() < limit && !wait.Done(done) {
		if !s.head.lock.TryLock() {
			break
		}
		position := s.head.position()
		if position >= limit {
			s.head.unlock()
			break
		}

		var used *segment[T]
		first := position & (s.segments.length - 1)
		if first == 0 {
			used = s.headSegment
			s.headSegment = used.next
			used.next = nil
		}
		count := min(uint64(len(dst)-taken), limit-position, s.segments.length-first)
		slots := s.headSegment.values[first : first+count]
		if rt.Race {
			rt.ShowOrder() // take has hidden it
			for i := range slots {
				s.acquireSlot(&slots[i])
			}
			rt.HideOrder()
		}
		if !rt.Race && count == 1 && unsafe.Sizeof(slots[0]) <= segmentBytes {
			var zero T // faster than the calls below, but a huge one would be allocated
			dst[taken] = slots[0]
			slots[0] = zero
		} else {
			copy(dst[taken:], slots) // the race detector sees this write to dst
			clear(slots)
		}
		taken += int(count)
		s.head.advance(position + count)
		s.head.unlock()
		s.pushers.signal(count)
		if used != nil && used.values != nil {
			s.segments.put(used, s.len())
		}
	}
	return taken
}

// len returns the number of values. Beside concurrent calls it can be too high, but is
// never above the capacity.
func (s *shard[T]) len() uint64 {
	head := s.head.position()
	return min(s.tail.position()-head, s.capacity)
}

// mayHaveRoom is false only if fewer than slots are free, and no pop is under way.
func (s *shard[T]) mayHaveRoom(slots uint64) bool {
	tail := s.tail.position()
	head, atRest := s.head.look()
	if !atRest {
		head++ // if a batch frees more, each sleeper that leaves wakes the next
	}
	return tail+slots <= head+s.capacity
}
