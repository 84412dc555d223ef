// Package stack provides a lock-free stack for many goroutines.
package stack

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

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
		top := s.head.Load()
		n.next = top
		rt.ReleaseOnly(n)
		if s.replaceHead(top, n) {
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
		if s.replaceHead(n, n.peekNext()) {
			rt.Acquire(n)
			v = n.value
			*n = node[T]{}
			return v, true
		}
		backoff.Retry()
	}
}

// Drain takes every value at once, and returns them newest first.
func (s *Stack[T]) Drain() []T {
	rt.HideOrder()
	top := s.head.Swap(nil)
	rt.ShowOrder()
	if top == nil {
		return nil
	}
	count := 0
	for n := top; n != nil; n = n.next {
		rt.Acquire(n)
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

// replaceHead is a compare-and-swap that shows the race detector no order. The only order
// that a Stack promises goes through each node.
func (s *Stack[T]) replaceHead(old, next *node[T]) bool {
	rt.HideOrder()
	replaced := s.head.CompareAndSwap(old, next)
	rt.ShowOrder()
	return replaced
}

// peekNext may race with the wipe by n's popper. The result is one word, so old
// or nil, and then the compare-and-swap that follows fails either way.
//
//go:norace
func (n *node[T]) peekNext() *node[T] { return n.next }
