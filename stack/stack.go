// Package stack provides a lock-free stack for many goroutines.
package stack

// This is Treiber's stack: a linked list, changed by compare-and-swap on its
// head. Its invariants:
//
//  1. Each operation takes effect at one load, swap or compare-and-swap of head.
//  2. A node is pushed once and never reused. If head still points to a node,
//     that node has not been popped, and its next has not changed: no ABA.
//  3. A node belongs to its pusher until it is linked, and to its popper once it
//     is unlinked. In between nobody writes it.
//  4. The popper wipes the node, since its slab may live on. So a dead node
//     keeps neither its value nor another slab alive.

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// A Stack is a last-in, first-out collection. Its methods are safe for
// concurrent use and linearizable, and a Push happens before the Pop or Drain
// that returns its value.
//
// An operation that loses a race backs off and retries. It never fails, because
// a lost race means only that another operation succeeded.
//
// The zero value is an empty stack. A Stack must not be copied.
type Stack[T any] struct {
	slabs slabs[T]
	_     pad.Line
	head  atomic.Pointer[node[T]]
	_     pad.Line
}

type node[T any] struct {
	value T
	next  *node[T]
}

// Push puts v on top.
func (s *Stack[T]) Push(v T) {
	n := s.slabs.newNode()
	n.value = v
	var backoff wait.Backoff
	for {
		n.next = s.head.Load()
		if s.head.CompareAndSwap(n.next, n) {
			return
		}
		backoff.Retry()
	}
}

// Pop takes the top value. It returns false if the stack is empty.
func (s *Stack[T]) Pop() (v T, ok bool) {
	var backoff wait.Backoff
	for {
		n := s.head.Load()
		if n == nil {
			return v, false
		}
		if s.head.CompareAndSwap(n, n.peekNext()) {
			v = n.value
			*n = node[T]{}
			return v, true
		}
		backoff.Retry()
	}
}

// Drain takes every value at once, and returns them newest first.
func (s *Stack[T]) Drain() []T {
	top := s.head.Swap(nil)
	if top == nil {
		return nil
	}
	count := 0
	for n := top; n != nil; n = n.next {
		count++
	}
	values := make([]T, count)
	for i := range values {
		n := top
		top = n.next
		values[i] = n.value
		*n = node[T]{}
	}
	return values
}

// Empty reports whether the stack was empty at a moment during the call.
func (s *Stack[T]) Empty() bool { return s.head.Load() == nil }

// peekNext may race with the wipe by n's popper. The result is one word, so old
// or nil, and then the compare-and-swap that follows fails either way.
//
//go:norace
func (n *node[T]) peekNext() *node[T] { return n.next }
