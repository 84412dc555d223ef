package bench

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/puzpuzpuz/xsync/v4"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/queue"
	"github.com/atomiccounter/atomiccounter/stack"
	"github.com/atomiccounter/atomiccounter/striped"
)

func creating(name string, create func() any) impl {
	return timing(name, func() func() { return func() { runtime.KeepAlive(create()) } })
}

// BenchmarkCreate times construction together with first use.
func BenchmarkCreate(b *testing.B) {
	for _, in := range instances {
		for _, procs := range []int{2, 256} {
			compareAt(b, procs, fmt.Sprint(in.row, "/procs=", procs), 1, creating(in.impl, func() any { return in.create(1) }))
		}
	}
	compare(b, "Stack/goroutines=8", 8, creating("ours", func() any { s := new(stack.Stack[int]); s.Push(1); return s }))
	compare(b, "Queue/goroutines=8", 8,
		creating("ours", func() any { q := queue.New[int](1024); q.Producer().TryPush(1); return q }),
		creating("channel", func() any { ch := make(chan int, 1024); ch <- 1; return ch }))
}

// BenchmarkGrowth times filling something from empty and emptying it, for each
// element. A flat figure means that time grows no faster than the size.
func BenchmarkGrowth(b *testing.B) {
	for _, size := range []int{1000, 100_000, 1_000_000} {
		var keys []string
		each := func(row, name string, cycle func()) {
			runUntiered(b, fmt.Sprintf("%s/size=%d/impl=%s", row, size, name), func(b *testing.B) {
				if keys == nil {
					keys = benchkit.Routes(size)
				}
				for b.Loop() {
					cycle()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*size), "ns/op")
			})
		}
		each("Int64", "ours", func() {
			for counters, i := make([]atomiccounter.Int64, size), 0; i < size; i++ {
				counters[i].Inc()
				counters[i].Swap(0)
			}
		})
		each("Int64", "xsync", func() {
			for _, c := range many(size, xsync.NewCounter) {
				c.Inc()
				c.Reset()
			}
		})
		for _, im := range keyedImpls[:2] {
			each("Map", im.name, func() {
				m, delete := im.create()
				filled(m, keys)
				for _, key := range keys {
					delete(key)
				}
			})
		}
		each("Stack", "ours", func() {
			var s stack.Stack[int]
			benchkit.Repeat(size, func() { s.Push(1) })
			s.Drain()
		})
		each("Queue", "ours", func() {
			q := queue.New[int](size)
			p := q.Producer()
			benchkit.Repeat(size, func() { p.TryPush(1) })
			benchkit.Repeat(size, func() { q.TryPop() })
		})
		each("Queue", "channel", func() {
			ch := make(chan int, size)
			benchkit.Repeat(size, func() { ch <- 1 })
			benchkit.Repeat(size, func() { <-ch })
		})
	}
}

// BenchmarkOthers times what no other benchmark does.
func BenchmarkOthers(b *testing.B) {
	compare(b, "Int64.Swap", 1,
		timing("ours", func() func() { c := new(atomiccounter.Int64); c.Inc(); return func() { c.Swap(0) } }),
		timing("atomic", func() func() { a := new(atomic.Int64); return func() { a.Swap(0) } }))

	quota, approx, m := striped.NewQuota(1000), striped.NewApprox(8), filled(new(striped.Map[string]), benchkit.Routes(64))
	s, q, bounds := new(stack.Stack[int]), queue.New[int](8), striped.LinearBounds(0, 1, 4096)
	benchkit.Repeat(16, func() { q.Producer() })
	for _, other := range []struct {
		row       string
		operation func()
	}{
		{"ProcID", func() { atomiccounter.ProcID() }},
		{"Quota.SetLimit+Limit", func() { quota.SetLimit(quota.Limit()) }},
		{"Approx.MaxError", func() { approx.MaxError() }},
		{"Map.Len+Overflow", func() { m.Len(); m.Overflow() }},
		{"NewHistogram/bounds=4096", func() { striped.NewHistogram(bounds) }},
		{"Stack.Empty+Pop/empty", func() { s.Empty(); s.Pop() }},
		{"Queue.Producer", func() { q.Producer() }},
		{"Queue.Len/shards=16", func() { q.Len() }},
		{"Queue.TryPop/empty/shards=16", func() { q.TryPop() }},
		{"Queue.Close", q.Close},
	} {
		compare(b, other.row, 1, timing("ours", func() func() { return other.operation }))
	}
}
