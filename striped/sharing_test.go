package striped

import (
	"bytes"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// memory is every byte of a value that a write could reach.
type memory [][]byte

func bytesOf[T any](first *T, n int) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(first)), n*int(unsafe.Sizeof(*first)))
}

// memoryOf returns a value's own bytes, and those from each of its cells to the end of
// that row. The value must have its cell.Set as its first field.
func memoryOf[V any](value *V) memory {
	return withCells(value, (*cell.Set[byte])(unsafe.Pointer(value)))
}

func withCells[V, T any](value *V, cells *cell.Set[T]) memory {
	m := memory{bytesOf(value, 1)}
	for c := range cells.All() {
		first := (*byte)(unsafe.Pointer(c))
		stride := uintptr(unsafe.Pointer(cells.Tallest().Find(0))) - uintptr(unsafe.Pointer(cells.Tallest()))
		offset := uintptr(unsafe.Pointer(first)) % min(stride, rowAlignment())
		m = append(m, bytesOf(first, int(stride-offset)))
	}
	return m
}

func rowAlignment() uintptr {
	if runtime.GOARCH == "amd64" {
		return 2 * uintptr(atomiccounter.CacheLineSize())
	}
	return uintptr(atomiccounter.CacheLineSize())
}

// linesChangedBy returns the cache line of each byte that write changes.
func (m memory) linesChangedBy(write func()) (lines []uintptr) {
	before := bytes.Join(m, nil)
	write()
	for _, region := range m {
		for i := range region {
			if region[i] != before[i] {
				lines = append(lines, uintptr(unsafe.Pointer(&region[i]))/uintptr(atomiccounter.CacheLineSize()))
			}
		}
		before = before[len(region):]
	}
	return lines
}

// Two cores cannot show scaling, so this shows its cause. Approx's flushes and a
// nearly full Quota are the exceptions, and are kept from happening here.
func TestNoTwoPsWriteOneCacheLine(t *testing.T) {
	if rt.Race {
		t.Skip("the writes take turns, and the detector makes 64 Ps crawl")
	}
	testkit.SetProcs(t, 64)
	var (
		f    Float64
		high Max
		low  Min
		g    InFlight
		next int64
	)
	h, _ := NewHistogram(LinearBounds(0, 1, 20))
	q, a, m := NewQuota(1<<40), NewApprox(1<<40), NewMap[int](1)
	m.Add(0, 1)
	e, _ := m.index.Find(0)
	sketch := NewSketch(0.5)

	subjects := map[string]struct {
		memory func() memory
		writes []func()
	}{
		"Float64":   {func() memory { return memoryOf(&f) }, []func(){func() { f.Add(1) }}},
		"Max":       {func() memory { return withCells(&high, &high.peak.cells) }, []func(){func() { next++; high.Observe(next) }}},
		"Min":       {func() memory { return withCells(&low, &low.peak.cells) }, []func(){func() { next++; low.Observe(-next) }}},
		"InFlight":  {func() memory { return memoryOf(&g) }, []func(){g.Inc, g.Dec}},
		"Histogram": {func() memory { return memoryOf(h) }, []func(){func() { h.Observe(-1) }, func() { h.Observe(99) }}},
		"Sketch":    {func() memory { return memoryOf(sketch) }, []func(){func() { sketch.Observe(0) }, func() { sketch.Observe(3) }}},
		"Quota":     {func() memory { return withCells(q, &q.caches) }, []func(){func() { q.TryAcquire(1) }, func() { q.Release(1) }}},
		"Approx":    {func() memory { return withCells(a, &a.cells) }, []func(){func() { a.Add(1) }}},
		"Map": {
			func() memory { return append(withCells(e, &e.Value.cells), bytesOf(m, 1)) },
			[]func(){func() { m.Add(0, 1) }, func() { m.Add(1, 1) }}, // the second overflows
		},
	}
	for _, subject := range subjects {
		testkit.HeatUntil(func() bool { return len(subject.memory()) >= 64 }, func() {
			for _, write := range subject.writes {
				write()
			}
		})
	}
	testkit.Heat(&m.overflow, func() { m.Add(1, 1) })
	type place struct {
		subject string
		line    uintptr
	}
	owners := map[place]int{}
	onEachP(t, func(p int) bool {
		for name, subject := range subjects {
			var lines []uintptr
			stayed := true
			for range 2 { // the first round opens the Quota's cache
				lines = nil
				for _, write := range subject.writes {
					lines = append(lines, subject.memory().linesChangedBy(func() {
						from := atomiccounter.ProcID()
						write()
						stayed = stayed && from == p && atomiccounter.ProcID() == p
					})...)
				}
			}
			if !stayed {
				return false
			}
			testkit.Equal(t, name+" changed something", len(lines) > 0, true)
			for _, line := range lines {
				if other, ok := owners[place{name, line}]; ok && other != p {
					t.Errorf("%s: P %d and P %d wrote one line", name, p, other)
				}
				owners[place{name, line}] = p
			}
		}
		return true
	})
}

// onEachP calls visit on each P, one call at a time, until it returns true there.
// Which Ps run is the scheduler's choice, so after a while most of them will do.
func onEachP(t *testing.T, visit func(p int) bool) {
	procs := runtime.GOMAXPROCS(0)
	var mu sync.Mutex
	var count atomic.Int64
	visited, start := make([]atomic.Bool, procs), time.Now()
	enough := func() bool {
		n := int(count.Load())
		return n == procs || n > procs/2 && time.Since(start) > 5*time.Second || time.Since(start) > time.Minute
	}
	testkit.Parallel(procs, func(int) { // each keeps a P busy, so that all are used
		for !enough() {
			if p := atomiccounter.ProcID(); visited[p].Load() {
				runtime.Gosched()
			} else if mu.TryLock() {
				if !visited[p].Load() && visit(p) {
					visited[p].Store(true)
					count.Add(1)
				}
				mu.Unlock()
			}
		}
	})
	if n := int(count.Load()); n <= procs/2 {
		t.Errorf("only %d of %d Ps ran in a minute", n, procs)
	}
}

func TestRefusalLeavesTheCachesOpen(t *testing.T) {
	q := NewQuota(10_000)
	q.TryAcquire(5000)
	for q.cacheSpace.Load() == 0 {
		q.TryAcquire(1)
		q.Release(1)
	}
	changed := withCells(q, &q.caches).linesChangedBy(func() {
		testkit.Equal(t, "TryAcquire", q.TryAcquire(9000), false)
	})
	testkit.Equal(t, "bytes that the refusal changed", len(changed), 0)
}

func TestCachesStayOpenOnlyForARequestAboveTheLimit(t *testing.T) {
	for n, wantOpen := range map[int64]bool{10_001: true, 10_000: false} {
		q := NewQuota(10_000)
		q.TryAcquire(2000)
		for q.cacheSpace.Load() == 0 {
			q.TryAcquire(1)
			q.Release(1)
		}
		go q.Acquire(t.Context(), n)
		testkit.Eventually(t, "the request waits", func() bool {
			q.lock.Lock()
			defer q.lock.Unlock()
			return q.waiters.First() != nil
		})
		opened := false
		for range restCalls + 100 {
			q.Release(1)
			opened = opened || q.cacheSpace.Load() > 0
		}
		testkit.Equal(t, "the caches were open", opened, wantOpen)
	}
}

// A quota that is too full for caches stays cold however busy it is. Its calls should write only
// the pool's cache line, and not the one before the padding, which every call reads.
func TestFullQuotaWritesOnlyThePoolsLine(t *testing.T) {
	q := NewQuota(1000)
	q.TryAcquire(998)
	readMostly := (*[unsafe.Offsetof(q.waiters)]byte)(unsafe.Pointer(q))
	writes := 0
	for range 100_000 {
		before := *readMostly
		q.TryAcquire(1)
		q.Release(1)
		if *readMostly != before {
			writes++
		}
	}
	testkit.Equal(t, "pairs of calls that wrote the read-mostly line", writes, 0)
}

// Every 64th call is a large one, which no cache could serve.
func TestQuotaWithAPeriodicLargeRequestTurnsHot(t *testing.T) {
	testkit.SkipUnderRace(t)
	q := NewQuota(1 << 20)
	i := 0
	testkit.Heat(q, func() {
		n := int64(1)
		i++
		if i%32 == 0 {
			n = 1<<18 + 1
		}
		q.TryAcquire(n)
		q.Release(n)
	})
}
