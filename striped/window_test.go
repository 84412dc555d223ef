//go:build go1.25

package striped_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Each observation is the second in which it was made, so a reading's extremes give the ages
// of what it covers. The gaps run from none to several spans.
func TestWindowCoversItsSpanAndLittleMore(t *testing.T) {
	for _, span := range []time.Duration{time.Minute, 7 * time.Second, 24 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			w := striped.NewWindow(span, 0.01)
			if span == time.Minute {
				w = new(striped.Window)
			}
			random := rand.New(rand.NewPCG(1, uint64(span)))
			start := time.Now()
			var times []float64
			since := func(age time.Duration) []float64 {
				i, _ := slices.BinarySearch(times, (time.Since(start) - age).Seconds())
				return times[i:]
			}
			for step := 0; step < 2000 && !t.Failed(); step++ {
				time.Sleep(pick(random, 0, span/100, span/100, span/6, span/6, span/3, span, 3*span))
				if random.IntN(2) == 0 {
					times = append(times, time.Since(start).Seconds())
					w.Observe(times[len(times)-1])
					continue
				}
				s := w.Read()
				must, may := since(span), since(span*12/10)
				if s.Count < uint64(len(must)) || s.Count > uint64(len(may)) {
					t.Errorf("the window has %d observations, want %d to %d", s.Count, len(must), len(may))
				} else if s.Count > 0 {
					checkQuantiles(t, s, slices.Clone(times[len(times)-int(s.Count):]), 0.01)
				}
			}
		})
	}
}

func TestWindowLosesNothingToItsTimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := striped.NewWindow(time.Minute, 0.5)
		count := 400_000 + float64(testkit.Heat(w, func() { w.Observe(2) }))
		testkit.Parallel(4, func(int) {
			for range 5 { // the timer fires at the same instants
				for range 20_000 {
					w.Observe(2)
				}
				time.Sleep(10 * time.Second)
			}
		})
		w.Observe(nan)
		time.Sleep(10 * time.Second)
		s := w.Read()
		testkit.Equal(t, "the count, sum and NonFinite", [...]float64{float64(s.Count), s.Sum, float64(s.NonFinite)}, [...]float64{count, 2 * count, 1})
		testkit.Equal(t, "String", w.String(), s.String())
	})
}

// Every writer finds the old slice over, and one of them ends it.
func TestBurstAfterALongPauseIsWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := new(striped.Window)
		for range 300 {
			testkit.Parallel(8, func(int) { w.Observe(1) })
			testkit.Equal(t, "observations", w.Read().Count, 8)
			time.Sleep(time.Hour)
		}
	})
}

func TestIdleWindowCanBeCollected(t *testing.T) {
	var held weak.Pointer[striped.Window]
	synctest.Test(t, func(t *testing.T) {
		w := new(striped.Window)
		testkit.Heat(w, func() { w.Observe(1) })
		held = weak.Make(w)
		time.Sleep(90 * time.Second)
	})
	testkit.Eventually(t, "the window is collected", func() bool { // giving cells back takes a collection too
		runtime.GC()
		return held.Value() == nil
	})
}

func TestWindowsOfOneNameAreMerged(t *testing.T) {
	var v striped.Vec[any, striped.Window]
	var both striped.Sketch
	for i, key := range []any{1, "1"} {
		v.Get(key).Observe(float64(i))
		both.Observe(float64(i))
	}
	testkit.Equal(t, "String", v.String(), `{"1":`+both.String()+"}")
}
