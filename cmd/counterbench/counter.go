package main

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/benchkit"
)

var counterContests = []contest{
	{"Add", []entrant{
		{"atomiccounter", func() (func(int), func() int64) {
			c := benchkit.Alone[atomiccounter.Int64]()
			return func(n int) { benchkit.Repeat(n, func() { c.Add(1) }) }, c.Read
		}},
		{"atomiccounter.Local", func() (func(int), func() int64) {
			c := benchkit.Alone[atomiccounter.Int64]()
			return func(n int) {
				local := c.Local()
				defer local.Close()
				benchkit.Repeat(n, func() { local.Inc() })
			}, c.Read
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
			c := benchkit.Alone[atomiccounter.Int64]()
			c.Inc()
			return summed(func(n int) int64 { return sum(n, func() int64 { return c.Read() }) })()
		}},
		{"atomic.Int64", func() (func(int), func() int64) {
			c := benchkit.Alone[atomic.Int64]()
			c.Add(1)
			return summed(func(n int) int64 { return sum(n, func() int64 { return c.Load() }) })()
		}},
		{"sync.Mutex", func() (func(int), func() int64) {
			c := benchkit.Alone[benchkit.LockedInt]()
			c.Add(1)
			return summed(func(n int) int64 { return sum(n, func() int64 { return c.Read() }) })()
		}},
		{"plain, unshared", summed(func(n int) int64 {
			own := int64(1)
			return readPlainly(&own, n)
		})},
	}},
}

var sharedAtomic = entrant{"atomic.Int64", func() (func(int), func() int64) {
	c := benchkit.Alone[atomic.Int64]()
	return func(n int) { benchkit.Repeat(n, func() { c.Add(1) }) }, c.Load
}}

var sharedMutex = entrant{"sync.Mutex", func() (func(int), func() int64) {
	c := benchkit.Alone[benchkit.LockedInt]()
	return func(n int) { benchkit.Repeat(n, func() { c.Add(1) }) }, c.Read
}}

// sum inlines, with its argument, so no indirect call is timed.
func sum(n int, operation func() int64) (total int64) {
	for range n {
		total += operation()
	}
	return total
}

// summed makes an entrant of a loop that returns how many operations it did.
func summed(loop func(n int) int64) func() (func(int), func() int64) {
	return func() (func(int), func() int64) {
		total := benchkit.Alone[atomic.Int64]()
		return func(n int) { total.Add(loop(n)) }, total.Load
	}
}

//go:noinline
func addPlainly(word *int64, n int) { benchkit.Repeat(n, func() { *word++ }) }

//go:noinline
func readPlainly(word *int64, n int) int64 { return sum(n, func() int64 { return *word }) }
