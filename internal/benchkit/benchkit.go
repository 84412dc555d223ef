// Package benchkit holds what counterbench and the benchmarks share.
package benchkit

import "sync"

// Alone returns a T with no neighbour in its cache lines.
func Alone[T any]() *T {
	return &new(struct {
		_     [256]byte
		value T
		_     [256]byte
	}).value
}

// Repeat calls operation n times. It inlines, with its argument, so no indirect
// call is timed.
func Repeat(n int, operation func()) {
	for range n {
		operation()
	}
}

// A LockedInt is the baseline counter: an int64 behind a sync.Mutex.
type LockedInt struct {
	mu    sync.Mutex
	value int64
}

// Add adds n.
func (c *LockedInt) Add(n int64) {
	c.mu.Lock()
	c.value += n
	c.mu.Unlock()
}

// Read returns the value.
func (c *LockedInt) Read() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.value
}
