//go:build unix

package bench

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/puzpuzpuz/xsync/v4"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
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
	for _, period := range []int{0, 1000, 100, 10} {
		row := fmt.Sprint("write-every=", period)
		compare(b, row+"/goroutines=1", 1, readLocks(period)...)
		compare(b, row+"/goroutines=16", 16, readLocks(period)...)
		compareAt(b, 64, row+"/goroutines=16/procs=64", 16, readLocks(period)...)
		compareAt(b, 64, row+"/goroutines=2000/procs=64", 2000, readLocks(period)...)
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
