package main

import (
	"expvar"
	"fmt"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/benchkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

var stripedContests = []contest{
	{"Float64.Add", []entrant{
		{"striped", func() (func(int), func() int64) {
			f := benchkit.Alone[striped.Float64]()
			return func(n int) { benchkit.Repeat(n, func() { f.Add(0.5) }) }, func() int64 { return int64(2 * f.Read()) }
		}},
		{"expvar.Float", func() (func(int), func() int64) {
			f := benchkit.Alone[expvar.Float]()
			return func(n int) { benchkit.Repeat(n, func() { f.Add(0.5) }) }, func() int64 { return int64(2 * f.Value()) }
		}},
	}},
	{"Max.Observe, rising", []entrant{
		{"striped", func() (func(int), func() int64) {
			m, next := benchkit.Alone[striped.Max](), benchkit.Alone[atomic.Int64]()
			return func(n int) { rising(n, next, func(v int64) { m.Observe(v) }) }, func() int64 { v, _ := m.Read(); return v }
		}},
		{"atomic.Int64", func() (func(int), func() int64) {
			m, next := benchkit.Alone[atomic.Int64](), benchkit.Alone[atomic.Int64]()
			return func(n int) {
				rising(n, next, func(v int64) {
					for old := m.Load(); v > old && !m.CompareAndSwap(old, v); old = m.Load() {
					}
				})
			}, m.Load
		}},
	}},
	{"InFlight.Inc", []entrant{
		{"striped", func() (func(int), func() int64) {
			g := benchkit.Alone[striped.InFlight]()
			return func(n int) { benchkit.Repeat(n, func() { g.Inc() }) }, g.Read
		}},
		sharedAtomic,
	}},
	{"Histogram.Observe", []entrant{
		{"striped", func() (func(int), func() int64) {
			h, _ := striped.NewHistogram(bounds) // they are valid
			return func(n int) { cycle(n, func(i int) { h.Observe(float64(i)) }) }, func() int64 { return int64(h.Read().Count) }
		}},
		{"sync.Mutex", func() (func(int), func() int64) {
			h := benchkit.Alone[lockedHistogram]()
			return func(n int) { cycle(n, func(i int) { h.observe(float64(i)) }) }, func() int64 { return h.count }
		}},
	}},
	{"Quota.TryAcquire and Release", []entrant{
		{"striped", func() (func(int), func() int64) {
			q := striped.NewQuota(2 * maxGoroutines)
			return counting(func() bool {
				ok := q.TryAcquire(1)
				if ok {
					q.Release(1)
				}
				return ok
			})
		}},
		{"channel", func() (func(int), func() int64) {
			slots := make(chan struct{}, 2*maxGoroutines)
			return counting(func() bool {
				slots <- struct{}{}
				_, ok := <-slots
				return ok
			})
		}},
	}},
	{"Approx.Add", []entrant{
		{"striped", func() (func(int), func() int64) {
			a := striped.NewApprox(1024)
			return func(n int) { benchkit.Repeat(n, func() { a.Add(1) }) }, a.Read
		}},
		sharedAtomic,
	}},
	{"Map.Add, 64 keys", []entrant{
		{"striped", func() (func(int), func() int64) {
			m := benchkit.Alone[striped.Map[string]]()
			return func(n int) { cycle(n, func(i int) { m.Add(keys[i], 1) }) }, func() (total int64) {
				for _, n := range m.All() {
					total += n
				}
				return total
			}
		}},
		{"expvar.Map", func() (func(int), func() int64) {
			m := benchkit.Alone[expvar.Map]()
			return func(n int) { cycle(n, func(i int) { m.Add(keys[i], 1) }) }, func() (total int64) {
				m.Do(func(kv expvar.KeyValue) { total += kv.Value.(*expvar.Int).Value() })
				return total
			}
		}},
	}},
}

var (
	bounds = striped.LinearBounds(5, 5, 11)
	keys   = func() (keys [64]string) {
		for i := range keys {
			keys[i] = fmt.Sprint("/route/", i)
		}
		return keys
	}()
)

// cycle calls operation n times, with each of 0 to 63 in turn.
func cycle(n int, operation func(i int)) {
	for i := range n {
		operation(i * 37 & 63)
	}
}

// rising observes the next n numbers. It reserves a few at a time, so that the
// goroutines stay abreast and the largest number counts the observations.
func rising(n int, next *atomic.Int64, observe func(int64)) {
	const few = batch / 64
	for range n / few {
		last := next.Add(few)
		for v := last - few + 1; v <= last; v++ {
			observe(v)
		}
	}
}

// counting makes a loop, and a total of the operations that succeeded.
func counting(operation func() bool) (func(int), func() int64) {
	return summed(func(n int) (successes int64) {
		for range n {
			if operation() {
				successes++
			}
		}
		return successes
	})()
}

type lockedHistogram struct {
	mu      sync.Mutex
	buckets [12]int64
	count   int64
	sum     float64
}

func (h *lockedHistogram) observe(v float64) {
	i := sort.SearchFloat64s(bounds, v)
	h.mu.Lock()
	h.buckets[i]++
	h.count++
	h.sum += v
	h.mu.Unlock()
}
