//go:build unix

package bench

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/puzpuzpuz/xsync/v4"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/mutex"
)

// A table is what the read locks guard.
type table struct{ routes [8]int }

// mostlyReading makes a loop in which one operation in period is a write, or none if that
// is 0.
func mostlyReading(period, n int, read func() int, write func()) {
	sum := 0
	untilWrite := -1
	if period > 0 {
		untilWrite = int(seed()) % period
	}
	for range n {
		if untilWrite == 0 {
			write()
			untilWrite = period
		} else {
			sum += read()
		}
		untilWrite--
	}
	runtime.KeepAlive(sum)
}

func readLocks(period int) []impl {
	return []impl{
		{"ours", func() loop {
			rw, t := benchkit.Alone[mutex.RWMutex](), benchkit.Alone[table]()
			return func(n int) {
				mostlyReading(period, n,
					func() int { rw.RLock(); v := t.routes[0]; rw.RUnlock(); return v },
					func() { rw.Lock(); t.routes[0]++; rw.Unlock() })
			}
		}},
		{"rwmutex", func() loop {
			rw, t := benchkit.Alone[sync.RWMutex](), benchkit.Alone[table]()
			return func(n int) {
				mostlyReading(period, n,
					func() int { rw.RLock(); v := t.routes[0]; rw.RUnlock(); return v },
					func() { rw.Lock(); t.routes[0]++; rw.Unlock() })
			}
		}},
		{"xsync", func() loop {
			rw, t := xsync.NewRBMutex(), benchkit.Alone[table]()
			return func(n int) {
				mostlyReading(period, n,
					func() int { token := rw.RLock(); v := t.routes[0]; rw.RUnlock(token); return v },
					func() { rw.Lock(); t.routes[0]++; rw.Unlock() })
			}
		}},
	}
}

func BenchmarkRWMutex(b *testing.B) {
	for _, period := range []int{0, 1_000_000, 100_000, 50_000, 10_000, 1000, 100, 10} {
		row := fmt.Sprint("write-every=", period)
		compare(b, row+"/goroutines=1", 1, readLocks(period)...)
		compare(b, row+"/goroutines=16", 16, readLocks(period)...)
		compareAt(b, 64, row+"/goroutines=16/procs=64", 16, readLocks(period)...)
		compareAt(b, 64, row+"/goroutines=2000/procs=64", 2000, readLocks(period)...)
	}
}

// BenchmarkShardedRWMutex has 512 locks, as a cache does. The keys are skewed, and one operation in
// a thousand is a write.
func BenchmarkShardedRWMutex(b *testing.B) {
	type shard[L any] struct {
		lock L
		table
	}
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 1, 511)
	keys := (*[1 << 16]uint64)(many(1<<16, zipf.Uint64))
	impls := []impl{
		{"ours", func() loop {
			shards := new([512]shard[mutex.RWMutex])
			return warm(2_000_000, func(n int) {
				at := uint16(seed())
				mostlyReading(1000, n,
					func() int {
						at++
						s := &shards[keys[at]]
						s.lock.RLock()
						v := s.routes[0]
						s.lock.RUnlock()
						return v
					},
					func() { at++; s := &shards[keys[at]]; s.lock.Lock(); s.routes[0]++; s.lock.Unlock() })
			})
		}},
		{"rwmutex", func() loop {
			shards := new([512]shard[sync.RWMutex])
			return warm(2_000_000, func(n int) {
				at := uint16(seed())
				mostlyReading(1000, n,
					func() int {
						at++
						s := &shards[keys[at]]
						s.lock.RLock()
						v := s.routes[0]
						s.lock.RUnlock()
						return v
					},
					func() { at++; s := &shards[keys[at]]; s.lock.Lock(); s.routes[0]++; s.lock.Unlock() })
			})
		}},
	}
	compare(b, "locks=512/goroutines=1", 1, impls...)
	compare(b, "locks=512/goroutines=16", 16, impls...)
}

// BenchmarkWriterWait gives the 99th percentile of the time that Lock takes, after a millisecond in
// which another core has only read.
func BenchmarkWriterWait(b *testing.B) {
	type lock interface {
		sync.Locker
		RLock()
		RUnlock()
	}
	for _, im := range []struct {
		name string
		rw   lock
	}{{"ours", benchkit.Alone[mutex.RWMutex]()}, {"rwmutex", benchkit.Alone[sync.RWMutex]()}} {
		runAs(b, "p99/impl="+im.name, func(b *testing.B) {
			read := func() { im.rw.RLock(); defer im.rw.RUnlock() }
			defer testkit.InBackground(func() { benchkit.Repeat(1000, read) })()
			waits := make([]time.Duration, max(300, b.N))
			for i := range waits {
				for start := time.Now(); time.Since(start) < time.Millisecond; {
					benchkit.Repeat(1000, read)
				}
				start := time.Now()
				im.rw.Lock()
				waits[i] = time.Since(start)
				im.rw.Unlock()
			}
			slices.Sort(waits)
			b.ReportMetric(float64(waits[len(waits)*99/100]), "ns/op")
		})
	}
}

func BenchmarkBusyRWMutex(b *testing.B) {
	for _, period := range []int{0, 1000, 100, 10} {
		for _, m := range []machine{{2, 2}, {2, 16}, {64, 16}} {
			for _, im := range readLocks(period)[:2] {
				m.measure(b, fmt.Sprint("write-every=", period), im.name, func(*testing.B) float64 { return throughputOf(16, 64, im.setup()) })
			}
		}
	}
}
