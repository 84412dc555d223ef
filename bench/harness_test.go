package bench

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/striped"
)

// A loop does an operation n times. Each implementation writes its own, so
// that its operation inlines as it would for a user.
type loop = func(n int)

// An impl is one way to do an operation. Its setup is not timed.
type impl struct {
	name  string
	setup func() loop
}

// shared returns a workload that counterbench runs too, with more peers.
func shared(entrants []benchkit.Entrant, peers ...impl) (impls []impl) {
	for _, e := range entrants {
		impls = append(impls, impl{e.ID, func() loop { return e.Start().Loop }})
	}
	return append(impls, peers...)
}

// compare times each impl with its operations shared among goroutines. The
// time for an operation is wall time over the operations of all together.
func compare(b *testing.B, row string, goroutines int, impls ...impl) {
	compareAt(b, runtime.GOMAXPROCS(0), row, goroutines, impls...)
}

// compareAt is compare with GOMAXPROCS set to procs.
func compareAt(b *testing.B, procs int, row string, goroutines int, impls ...impl) {
	for _, im := range impls {
		setup := sync.OnceValue(func() loop {
			useUpOpenChunks()
			return im.setup()
		})
		runAs(b, row+"/impl="+im.name, func(b *testing.B) {
			testkit.SetProcs(b, procs)
			run := setup()
			b.ResetTimer()
			share(b.N, goroutines, run)
		})
	}
}

// useUpOpenChunks gets rid of chunks that were sized for an earlier GOMAXPROCS.
func useUpOpenChunks() {
	for range 20 {
		testkit.Parallel(4*runtime.GOMAXPROCS(0), func(int) { benchkit.Repeat(20, func() { striped.NewApprox(1) }) })
	}
}

// runAs is b.Run, except that a build for the generic tier runs only ours, under
// a name of its own. Peers are timed in the default build, as users have them.
func runAs(b *testing.B, name string, f func(*testing.B)) {
	if !rt.PureGo {
		b.Run(name, f)
	} else if strings.HasSuffix(name, "impl=ours") {
		b.Run(name+"-generic", f)
	}
}

// runUntiered is b.Run for what the tier hardly affects, in the default build only.
func runUntiered(b *testing.B, name string, f func(*testing.B)) {
	if !rt.PureGo {
		b.Run(name, f)
	}
}

// share deals n operations out in batches, so that all goroutines end together.
func share(n, goroutines int, run loop) {
	batch := min(10_000, n/goroutines/8+1)
	left := benchkit.Alone[atomic.Int64]()
	left.Store(int64(n))
	testkit.Parallel(goroutines, func(int) {
		for {
			mine := min(batch, int(left.Add(int64(-batch)))+batch)
			if mine <= 0 {
				return
			}
			run(mine)
		}
	})
}

// sizes returns its arguments, or with -short only the first. CI only checks that benchmarks run.
func sizes(all ...int) []int {
	if testing.Short() {
		return all[:1]
	}
	return all
}

// seed is a starting point for a loop that picks at random.
var seed = rand.Uint32

// many returns size values from create.
func many[T any](size int, create func() T) []T {
	values := make([]T, size)
	for i := range values {
		values[i] = create()
	}
	return values
}

// warm runs the loop on every P, so that first use is not timed.
func warm(n int, run loop) loop {
	testkit.Parallel(runtime.GOMAXPROCS(0), func(int) { run(n) })
	return run
}

// summing makes a loop of a read, whose results it keeps alive.
func summing(n int, read func() int64) { runtime.KeepAlive(benchkit.Sum(n, read)) }

// footprint reports the live bytes of each of count things that build makes.
func footprint(b *testing.B, procs int, name string, count int, build func(count int) any) {
	measure := sync.OnceValue(func() float64 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))
		useUpOpenChunks()
		before := testkit.LiveHeap()
		things := build(count)
		defer runtime.KeepAlive(things)
		held := testkit.LiveHeap() - before
		if list, ok := things.([]any); ok { // the list is not part of what is measured
			held -= int64(cap(list)) * int64(unsafe.Sizeof(list[0]))
		}
		return float64(max(0, held)) / float64(count)
	})
	runUntiered(b, fmt.Sprintf("procs=%d/%s", procs, name), func(b *testing.B) {
		b.ReportMetric(measure(), "B/each")
		b.ReportMetric(0, "ns/op")
	})
}
