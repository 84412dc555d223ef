//go:build unix

package bench

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/users"
	"github.com/atomiccounter/atomiccounter/mutex"
	"github.com/atomiccounter/atomiccounter/striped"
)

// atEachScale compares impls at 1, 16 and 2,000 goroutines, and at 64 Ps.
func atEachScale(b *testing.B, row string, impls ...impl) {
	for _, goroutines := range goroutineCounts {
		compare(b, fmt.Sprint(row, "/goroutines=", goroutines), goroutines, impls...)
	}
	compareAt(b, 64, row+"/goroutines=16/procs=64", 16, impls...)
	compareAt(b, 64, row+"/goroutines=2000/procs=64", 2000, impls...)
}

// A refCount is the usual count of users. Its owner holds one reference, and zero means closed.
type refCount struct{ atomic.Int64 }

func (r *refCount) enter() bool {
	for n := r.Load(); n > 0; n = r.Load() {
		if r.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

// BenchmarkUserModes sets both kinds of column side by side, whichever the process would choose.
func BenchmarkUserModes(b *testing.B) {
	inMode := func(name string, mode users.Mode) impl {
		return impl{name, func() loop {
			defer users.SetMode(users.CurrentMode())
			if !users.SetMode(mode) {
				b.Skip("columns cannot be plain here")
			}
			rw, t := benchkit.Alone[mutex.RWMutex](), benchkit.Alone[table]()
			rw.RLock() // so that the others overlap
			testkit.Heat(rw, func() { rw.RLock(); defer rw.RUnlock() })
			return func(n int) {
				mostlyReading(0, n, func() int { rw.RLock(); n := t.routes[0]; rw.RUnlock(); return n }, nil)
			}
		}}
	}
	for _, goroutines := range []int{1, 16} {
		compare(b, fmt.Sprint("RLock+RUnlock/goroutines=", goroutines), goroutines, inMode("plain", users.Plain), inMode("locked", users.Locked))
	}
}

func BenchmarkGate(b *testing.B) {
	atEachScale(b, "Enter+Leave",
		impl{"ours", func() loop {
			g := benchkit.Alone[striped.Gate]()
			return warm(5_000_000, func(n int) { benchkit.Repeat(n, func() { g.Enter(); g.Leave() }) })
		}},
		impl{"atomic", func() loop {
			count := benchkit.Alone[atomic.Int64]()
			return func(n int) { benchkit.Repeat(n, func() { count.Add(1); count.Add(-1) }) }
		}},
		impl{"refcount", func() loop {
			r := benchkit.Alone[refCount]()
			r.Store(1)
			return func(n int) { benchkit.Repeat(n, func() { r.enter(); r.Add(-1) }) }
		}})
	compare(b, "short-lived", 1,
		creating("ours", func() any { g := new(striped.Gate); g.Enter(); g.Close(); g.Leave(); return g }),
		creating("waitgroup", func() any { wg := new(sync.WaitGroup); wg.Add(1); wg.Done(); wg.Wait(); return wg }))
}

type lockedTotal struct {
	mu    sync.Mutex
	total int
	_     pad.Line
}

func (t *lockedTotal) add() {
	t.mu.Lock()
	t.total++
	t.mu.Unlock()
}

func BenchmarkShards(b *testing.B) {
	atEachScale(b, "Do",
		impl{"ours", func() loop {
			s := benchkit.Alone[striped.Shards[int]]()
			return func(n int) { benchkit.Repeat(n, func() { s.Do(addToShard) }) }
		}},
		impl{"mutex", func() loop {
			t := benchkit.Alone[lockedTotal]()
			return func(n int) { benchkit.Repeat(n, func() { t.add() }) }
		}},
		impl{"mutex-for-each-P", func() loop {
			totals := make([]lockedTotal, 1+runtime.GOMAXPROCS(0))[1:]
			return func(n int) { benchkit.Repeat(n, func() { totals[atomiccounter.ProcID()].add() }) }
		}})
}

func addToShard(total *int) { *total++ }
