package main

import (
	"sync"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
)

var counterContests = []contest{
	{"Add", []entrant{
		{"atomiccounter", func() (func(int), func() int64) {
			c := alone[atomiccounter.Int64]()
			return func(n int) { repeat(n, func() { c.Add(1) }) }, c.Read
		}},
		sharedAtomic,
		sharedMutex,
		{"plain, unshared", summed(func(n int) int64 {
			var own int64
			addPlainly(&own, n)
			return own
		})},
	}},
	// Each counter holds 1, so the sum of the readings counts them.
	{"Read", []entrant{
		{"atomiccounter", func() (func(int), func() int64) {
			c := alone[atomiccounter.Int64]()
			c.Inc()
			return summed(func(n int) int64 { return sum(n, func() int64 { return c.Read() }) })()
		}},
		{"atomic.Int64", func() (func(int), func() int64) {
			c := alone[atomic.Int64]()
			c.Add(1)
			return summed(func(n int) int64 { return sum(n, func() int64 { return c.Load() }) })()
		}},
		{"sync.Mutex", func() (func(int), func() int64) {
			c := alone[locked]()
			c.add(1)
			return summed(func(n int) int64 { return sum(n, func() int64 { return c.read() }) })()
		}},
		{"plain, unshared", summed(func(n int) int64 {
			own := int64(1)
			return readPlainly(&own, n)
		})},
	}},
}

var sharedAtomic = entrant{"atomic.Int64", func() (func(int), func() int64) {
	c := alone[atomic.Int64]()
	return func(n int) { repeat(n, func() { c.Add(1) }) }, c.Load
}}

var sharedMutex = entrant{"sync.Mutex", func() (func(int), func() int64) {
	c := alone[locked]()
	return func(n int) { repeat(n, func() { c.add(1) }) }, c.read
}}

// alone returns a T with no neighbour in its cache lines.
func alone[T any]() *T {
	return &new(struct {
		_     [256]byte
		value T
		_     [256]byte
	}).value
}

// repeat and sum inline, with their arguments, so no indirect call is timed.
func repeat(n int, operation func()) {
	for range n {
		operation()
	}
}

func sum(n int, operation func() int64) (total int64) {
	for range n {
		total += operation()
	}
	return total
}

// summed makes an entrant of a loop that returns how many operations it did.
func summed(loop func(n int) int64) func() (func(int), func() int64) {
	return func() (func(int), func() int64) {
		total := alone[atomic.Int64]()
		return func(n int) { total.Add(loop(n)) }, total.Load
	}
}

//go:noinline
func addPlainly(word *int64, n int) { repeat(n, func() { *word++ }) }

//go:noinline
func readPlainly(word *int64, n int) int64 { return sum(n, func() int64 { return *word }) }

type locked struct {
	mu    sync.Mutex
	value int64
}

func (c *locked) add(n int64) {
	c.mu.Lock()
	c.value += n
	c.mu.Unlock()
}

func (c *locked) read() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.value
}
