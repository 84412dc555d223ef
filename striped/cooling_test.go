//go:build go1.25

package striped

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// cellsOf is for a value whose first field is its cell.Set.
func cellsOf[V any](value *V) *cell.Set[byte] { return (*cell.Set[byte])(unsafe.Pointer(value)) }

func hasCells[V any](value *V) bool {
	for range cellsOf(value).All() {
		return true
	}
	return false
}

func repeat(n int, f func()) {
	for range n {
		f()
	}
}

func TestBurstLeavesAValueCold(t *testing.T) {
	testkit.SetProcs(t, 128)
	time.Sleep(20 * time.Millisecond) // values share a recent reading of GOMAXPROCS
	h, s, g := MustHistogram([]float64{1}), NewSketch(0.5), new(InFlight)
	repeat(50_000, func() { h.Observe(1) })
	repeat(50_000, func() { s.Observe(1) })
	repeat(5000, g.Inc)
	testkit.Equal(t, "which have cells", [...]bool{hasCells(h), hasCells(s), hasCells(g)}, [3]bool{})
}

// checkCooling checks that a quiet value loses its cells, or on an unadmitted Go release that
// it stays hot. The cleanup runs outside any bubble, so this polls by the real clock.
func checkCooling[V any](t *testing.T, value *V) {
	t.Helper()
	if !rt.Admitted {
		repeat(3, runtime.GC)
		testkit.Equal(t, "a quiet value offers its cells", cellsOf(value).Tallest() != nil, true)
		return
	}
	for deadline := rt.Nanotime() + int64(30*time.Second); hasCells(value); runtime.GC() {
		if rt.Nanotime() > deadline {
			t.Fatalf("a %T kept its cells", value)
		}
	}
}

func coolsAndHeatsAgain[V any](t *testing.T, value *V, write func(), count func() uint64) {
	synctest.Test(t, func(t *testing.T) {
		var writes uint64
		counted := func() {
			write()
			writes++
		}
		hotRate := testkit.Heat(value, counted) // at least the writes in a second that turn it hot
		for range 2 {
			for range 2 { // it stays hot while it is busy
				count()
				testkit.Equal(t, "a busy value offers its cells", cellsOf(value).Tallest() != nil, true)
				repeat(30*hotRate/4, counted) // twice the rate at which it would cool
				time.Sleep(30 * time.Second)
			}
			count()
			repeat(3, runtime.GC)
			testkit.Equal(t, "a busy value has cells", hasCells(value), true)

			repeat(30, counted)
			time.Sleep(30 * time.Second)
			count()
			checkCooling(t, value)
			testkit.Equal(t, "the count", count(), writes)
			testkit.Heat(value, counted)
		}
	})
}

func TestQuietValueGivesItsCellsBack(t *testing.T) {
	testkit.SetProcs(t, 1)
	f, h, s := new(Float64), MustHistogram([]float64{1}), NewSketch(0.1)
	coolsAndHeatsAgain(t, f, func() { f.Add(1) }, func() uint64 { return uint64(f.Read()) })
	coolsAndHeatsAgain(t, h, func() { h.Observe(1) }, func() uint64 { return h.Read().Count })
	coolsAndHeatsAgain(t, s, func() { s.Observe(1) }, func() uint64 { return s.Read().Count })
}

func TestIdleWindowGivesItsCellsBackUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := NewWindow(time.Second, 0.5)
		testkit.Heat(w, func() { w.Observe(1) })
		time.Sleep(2 * time.Second)
		checkCooling(t, w)
	})
}
