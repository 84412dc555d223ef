// Package benchkit holds the workloads that counterbench and the benchmarks share, with
// their baselines from the standard library.
package benchkit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/pad"
)

// An Entrant is one way to do a workload. In a list of them, ours is first.
type Entrant struct {
	ID    string // in the benchmarks: ours…, floor…, or a peer's name
	Label string // in counterbench
	Start func() Run
}

// A Run is fresh state for an Entrant. Each writes its own Loop, so that its operation
// inlines as it would for a user. Functions that return one are kept from inlining, since
// the compiler inlines nothing into the copy that it would make of the loop.
type Run struct {
	Loop  func(n int)  // does the operation n times; many goroutines may call it
	Total func() int64 // how many operations all the loops have done
}

// tallied makes a Run of a loop that returns how many operations it did.
func tallied(loop func(n int) int64) Run {
	total := Alone[atomic.Int64]()
	return Run{func(n int) { total.Add(loop(n)) }, total.Load}
}

// Alone returns a T with no neighbour in its cache lines.
func Alone[T any]() *T {
	return &new(struct {
		_     pad.Line
		value T
		_     pad.Line
	}).value
}

// Repeat calls operation n times. Like the other loops here it inlines, with its
// argument, so no indirect call is timed.
func Repeat(n int, operation func()) {
	for range n {
		operation()
	}
}

// Sum returns the sum of n results of operation.
func Sum[T int64 | float64](n int, operation func() T) (total T) {
	for range n {
		total += operation()
	}
	return total
}

// Scatter calls operation n times, with indexes below size in an order that no
// prefetcher follows. The order depends on seed.
func Scatter(n, size int, seed uint32, operation func(i int)) {
	for range n {
		seed = seed*1664525 + 1013904223
		operation(int(uint64(seed) * uint64(size) >> 32))
	}
}

// Samples are more values than a branch predictor can learn.
type Samples [1 << 16]float64

// NewSamples returns results of value.
func NewSamples(value func() float64) *Samples {
	s := new(Samples)
	for i := range s {
		s[i] = value()
	}
	return s
}

// Latencies are spread evenly in their logarithm, from 1 ms to 20 s.
var Latencies = NewSamples(func() float64 { return 0.001 * math.Pow(20_000, rand.Float64()) })

// Cycle calls observe with n of the samples, from a place that depends on seed.
func (s *Samples) Cycle(n int, seed uint32, observe func(float64)) {
	for i := range n {
		observe(s[uint16(seed)+uint16(i)])
	}
}

// Routes returns count different keys.
func Routes(count int) []string {
	keys := make([]string, count)
	for i := range keys {
		keys[i] = fmt.Sprint("/api/v1/item/", i)
	}
	return keys
}

// Work is a chain of multiplies, which touches no memory.
type Work int

// WorkOf returns work that takes about d.
func WorkOf(d time.Duration) Work { return Work(float64(d) * stepsPerNanosecond()) }

// Do does the work.
func (w Work) Do() {
	if w > 0 {
		//lint:ignore SA4017 the time that it takes is the point.
		multiply(uint64(w), w)
	}
}

//go:noinline
func multiply(x uint64, times Work) uint64 {
	for range times {
		x = x*x + 1
	}
	return x
}

var stepsPerNanosecond = sync.OnceValue(func() float64 {
	const steps = 100_000
	fastest := time.Hour
	for range 50 {
		start := time.Now()
		Work(steps).Do()
		fastest = min(fastest, time.Since(start))
	}
	return steps / float64(fastest)
})
