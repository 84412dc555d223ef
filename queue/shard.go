package queue

import (
	"math/bits"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/atomiccounter/atomiccounter/internal/backoff"
)

const (
	maxSegment = 64 // values

	// Whoever pops the last value of a burst moves on to the next shard, so none
	// starves. Staying that long keeps the shard's lines in one cache, and spares
	// its pusher a wake-up for every few values.
	segmentsPerBurst = 8
)

// A shard is a first-in, first-out buffer with a lock at each end. Its storage
// is a circle of segments, which gains one whenever the tail would run into the
// head's, so it is only as large as the shard has been full.
type shard[T any] struct {
	_           cpu.CacheLinePad
	tail        end
	tailSegment *segment[T] // of the last value pushed; guarded by tail
	segments    uint64      // in the circle; guarded by tail

	_           cpu.CacheLinePad
	head        end
	headSegment *segment[T] // of the last value popped; guarded by head

	_         cpu.CacheLinePad
	closed    *atomic.Bool // the queue's
	consumers *gate        // the queue's
	pushers   gate         // sleep here until there is room or the queue is closed

	capacity uint64
	mask     uint64      // the length of a segment, less one
	first    *segment[T] // where the head starts; written by the first push
}

type segment[T any] struct {
	values []T
	next   *segment[T] // changes only while the tail is here
}

func (s *shard[T]) init(capacity int, closed *atomic.Bool, consumers *gate) {
	s.closed, s.consumers = closed, consumers
	s.pushers.init()
	s.capacity = uint64(capacity)
	s.mask = min(maxSegment, uint64(1)<<bits.Len64(s.capacity)) - 1
}

// push adds *v, or returns ErrFull or ErrClosed. Unless the caller has waited
// its turn, it leaves a slot for each sleeping pusher, who could else starve.
func (s *shard[T]) push(v *T, waited bool) error {
	if s.capacity == 0 {
		panic("queue: a Producer must come from Queue.Producer")
	}
	for b := (backoff.Backoff{}); !s.closed.Load(); b.Wait() {
		position, locked := s.tail.load()
		if locked || !s.tail.tryLock(position) {
			continue
		}
		if s.closed.Load() { // again: a consumer may have seen closed, and this tail unlocked
			s.tail.unlockAt(position)
			break
		}
		filled := position
		if !waited {
			filled += s.pushers.sleepers()
		}
		if filled-s.tail.other.Load() >= s.capacity {
			head, popping := s.head.load()
			if s.tail.remember(head); filled-head >= s.capacity {
				if s.tail.unlockAt(position); popping {
					continue
				}
				return ErrFull
			}
		}
		if position&s.mask == 0 {
			s.advanceTail(position)
		}
		s.tailSegment.values[position&s.mask] = *v
		s.tail.unlockAt(position + 1)
		s.consumers.signal()
		return nil
	}
	return ErrClosed
}

// advanceTail moves the tail to a free segment.
func (s *shard[T]) advanceTail(position uint64) {
	// The head still needs the segment of the last value that it passed.
	oldest := (max(s.head.position(), 1) - 1) &^ s.mask
	last := s.tailSegment
	if position-oldest < s.segments*(s.mask+1) {
		s.tailSegment = last.next
		return
	}
	fresh := &segment[T]{values: make([]T, s.mask+1)}
	if last == nil {
		fresh.next, s.first = fresh, fresh
	} else {
		fresh.next, last.next = last.next, fresh
	}
	s.tailSegment = fresh
	s.segments++
}

// An outcome is what a pop learned, beyond how many values it took.
type outcome uint8

const (
	ordinary   outcome = iota
	busy               // it took nothing, though the shard may not be empty
	endedBurst         // it is time to move on
)

// pop moves up to len(dst) values to dst. It does not wait for a lock. If polite,
// it also leaves a nearly empty shard to a pusher at work: at its heels, both
// would pay a cache miss for every value.
func (s *shard[T]) pop(dst []T, polite bool) (n int, _ outcome) {
	position, locked := s.head.load()
	tail := s.head.other.Load()
	if tail < position+uint64(len(dst)) {
		var pushing bool
		if tail, pushing = s.tail.load(); !pushing && tail == position {
			return 0, ordinary
		} else if pushing && (tail == position || polite && tail-position < s.mask/2) {
			return 0, busy
		}
	}
	if locked || !s.head.tryLock(position) {
		return 0, busy
	}
	s.head.remember(tail)
	n = int(min(tail-position, uint64(len(dst))))
	var zero T
	for i := range dst[:n] {
		if position == 0 {
			s.headSegment = s.first
		} else if position&s.mask == 0 {
			s.headSegment = s.headSegment.next
		}
		slot := &s.headSegment.values[position&s.mask]
		dst[i], *slot = *slot, zero
		position++
	}
	s.head.unlockAt(position)
	s.pushers.signal()
	if position&((s.mask+1)*segmentsPerBurst-1) < uint64(n) {
		return n, endedBurst
	}
	return n, ordinary
}

// len counts a push that is under way, and a value whose pop is. So it errs
// high while others are at work, but not past the capacity.
func (s *shard[T]) len() int {
	head := s.head.position()
	return int(min(s.tail.presumed()-head, s.capacity))
}

// mayHaveRoom errs the other way.
func (s *shard[T]) mayHaveRoom(slots uint64) bool {
	return s.tail.position()+slots <= s.head.presumed()+s.capacity
}
