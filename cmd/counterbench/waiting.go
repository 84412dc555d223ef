package main

import (
	"context"
	"sync"

	"github.com/atomiccounter/atomiccounter/internal/benchkit"
	"github.com/atomiccounter/atomiccounter/mutex"
	"github.com/atomiccounter/atomiccounter/queue"
	"github.com/atomiccounter/atomiccounter/stack"
)

// In the first two, each goroutine pushes a 1 and then pops, so the sum of what
// was popped counts the operations.
var waitingContests = []contest{
	{"Stack.Push and Pop", []entrant{
		{"stack", func() (func(int), func() int64) {
			s := benchkit.Alone[stack.Stack[int64]]()
			return summed(func(n int) int64 { return sum(n, func() int64 { s.Push(1); v, _ := s.Pop(); return v }) })()
		}},
		{"sync.Mutex", func() (func(int), func() int64) {
			s := benchkit.Alone[lockedStack]()
			return summed(func(n int) int64 { return sum(n, func() int64 { s.push(1); return s.pop() }) })()
		}},
	}},
	{"Queue.Push and Pop", []entrant{
		{"queue", func() (func(int), func() int64) {
			q, ctx := queue.New[int64](1024), context.Background()
			return summed(func(n int) int64 {
				p := q.Producer()
				return sum(n, func() int64 { p.Push(ctx, 1); v, _ := q.Pop(ctx); return v })
			})()
		}},
		{"channel", func() (func(int), func() int64) {
			ch := make(chan int64, 16*1024)
			return summed(func(n int) int64 { return sum(n, func() int64 { ch <- 1; return <-ch }) })()
		}},
	}},
	{"Mutex.Lock and Unlock", []entrant{
		{"mutex", func() (func(int), func() int64) {
			c := benchkit.Alone[struct {
				mutex.Mutex
				value int64
			}]()
			return func(n int) { benchkit.Repeat(n, func() { c.Lock(); c.value++; c.Unlock() }) }, func() int64 { return c.value }
		}},
		sharedMutex,
	}},
}

type lockedStack struct {
	mu     sync.Mutex
	values []int64
}

func (s *lockedStack) push(v int64) {
	s.mu.Lock()
	s.values = append(s.values, v)
	s.mu.Unlock()
}

func (s *lockedStack) pop() (v int64) {
	s.mu.Lock()
	v, s.values = s.values[len(s.values)-1], s.values[:len(s.values)-1]
	s.mu.Unlock()
	return v
}
