package queue

import (
	"math/bits"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/atomiccounter/atomiccounter/internal/backoff"
)

const maxSegment = 64 // values

// A shard is a first-in, first-out buffer with a lock at each end. Its storage
// is a circle of segments, which gains one whenever the tail would run into the
// head's, so it is only as large as the shard has been full.
type shard[T any] struct {
	_    cpu.CacheLinePad
	tail end[T]
	_    cpu.CacheLinePad
	head end[T]
	_    cpu.CacheLinePad

	capacity uint64
	mask     uint64      // the length of a segment, less one
	segments uint64      // in the circle; guarded by the tail's lock
	first    *segment[T] // where the head starts; written by the first push
}

// An end is the head or the tail. Its position counts the values that have
// passed it. One store both advances the position and unlocks, and pairs with
// the other end's load to hand the slots over.
type end[T any] struct {
	word    atomic.Uint64 // position<<1 | locked
	other   atomic.Uint64 // a past position of the other end, to spare its cache line
	segment *segment[T]   // of the last value to pass; guarded by the lock
}

const locked = 1

type segment[T any] struct {
	values []T
	next   *segment[T] // changes only while the tail is here
}

func (s *shard[T]) init(capacity int) {
	s.capacity = uint64(capacity)
	s.mask = min(maxSegment, uint64(1)<<bits.Len64(s.capacity)) - 1
}

// push adds *v. It reads closed under the lock, so that once closed is set and
// awaitPusher has returned, no value can arrive.
func (s *shard[T]) push(v *T, closed *atomic.Bool) error {
	word := s.tail.word.Load() &^ locked
	if !s.tail.word.CompareAndSwap(word, word|locked) {
		word = s.lockTail()
	}
	position := word >> 1
	if closed.Load() {
		s.tail.word.Store(word)
		return ErrClosed
	}
	if position-s.tail.other.Load() == s.capacity && position-s.lookAtHead() == s.capacity {
		s.tail.word.Store(word)
		return ErrFull
	}
	if position&s.mask == 0 {
		s.advanceTail(position)
	}
	s.tail.segment.values[position&s.mask] = *v
	s.tail.word.Store((position + 1) << 1)
	return nil
}

func (s *shard[T]) lockTail() (word uint64) {
	for b := (backoff.Backoff{}); ; {
		b.Wait()
		if word = s.tail.word.Load(); word&locked == 0 && s.tail.word.CompareAndSwap(word, word|locked) {
			return word
		}
	}
}

// awaitPusher waits until any push that holds the lock has finished.
func (s *shard[T]) awaitPusher() {
	word := s.tail.word.Load()
	for b := (backoff.Backoff{}); word&locked != 0 && s.tail.word.Load() == word; {
		b.Wait()
	}
}

func (s *shard[T]) lookAtHead() uint64 {
	head := s.head.word.Load() >> 1
	s.tail.other.Store(head)
	return head
}

// advanceTail moves the tail to a free segment.
func (s *shard[T]) advanceTail(position uint64) {
	// The head still needs the segment of the last value that it passed.
	oldest := (max(s.lookAtHead(), 1) - 1) &^ s.mask
	last := s.tail.segment
	if position-oldest < s.segments*(s.mask+1) {
		s.tail.segment = last.next
		return
	}
	fresh := &segment[T]{values: make([]T, s.mask+1)}
	if last == nil {
		fresh.next, s.first = fresh, fresh
	} else {
		fresh.next, last.next = last.next, fresh
	}
	s.tail.segment = fresh
	s.segments++
}

// pop moves up to len(dst) values to dst. It returns how many, and how many the
// shard has ever given. If another consumer is at work, it reports busy instead.
func (s *shard[T]) pop(dst []T) (n int, popped uint64, busy bool) {
	word := s.head.word.Load()
	position, tail := word>>1, s.head.other.Load()
	stale := tail < position+uint64(len(dst))
	if stale {
		if tail = s.tail.word.Load() >> 1; tail == position {
			return 0, 0, false
		}
	}
	if word&locked != 0 || !s.head.word.CompareAndSwap(word, word|locked) {
		return 0, 0, true
	}
	n = int(min(tail-position, uint64(len(dst))))
	if stale && tail > position+uint64(n) {
		s.head.other.Store(tail)
	}
	var zero T
	for i := range dst[:n] {
		if position == 0 {
			s.head.segment = s.first
		} else if position&s.mask == 0 {
			s.head.segment = s.head.segment.next
		}
		slot := &s.head.segment.values[position&s.mask]
		dst[i], *slot = *slot, zero
		position++
	}
	s.head.word.Store(position << 1)
	return n, position, false
}

// len errs high while others are at work, but not past the capacity.
func (s *shard[T]) len() int {
	head := s.head.word.Load() >> 1
	return int(min(s.tail.word.Load()>>1-head, s.capacity))
}
