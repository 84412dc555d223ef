//go:build go1.25

package tally

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

// heat writes until the window's timer runs, and returns how often.
func (w *Window) heat() (writes uint64) {
	for ; !w.timed.Load(); writes++ {
		w.Observe(1)
	}
	return writes
}

func TestOnlyAHotWindowHasATimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w Window
		for range 100 {
			w.Observe(1)
			time.Sleep(time.Second)
			testkit.Equal(t, "a quiet window's timer", w.timed.Load(), false)
		}
		w.heat()
		testkit.Equal(t, "it has cells", w.sketch.cells.Tallest() != nil, true)
		time.Sleep(90 * time.Second)
		testkit.Equal(t, "an idle window's timer", w.timed.Load(), false)
	})
}

func TestHotWindowCoversItsSpan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w Window
		w.Init(6*time.Second, 0)
		w.heat()
		for range 40 { // nothing but the timer ends a slice
			time.Sleep(time.Second / 2)
			w.Observe(2)
		}
		testkit.Equal(t, "the timer", w.timed.Load(), true)
		if got := w.Read(); got.Count < 13 || got.Count > 15 || got.Min != 2 {
			t.Errorf("the window has %d observations from %v, want 13 to 15 from 2", got.Count, got.Min)
		}
	})
}

func TestLateTimerShowsNothingOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w Window
		w.Observe(1)
		w.timed.Store(true) // with a timer that never fires
		time.Sleep(73 * time.Second)
		testkit.Equal(t, "observations", w.Read().Count, 0)
		testkit.Equal(t, "the running total", w.Total(Total[buckets.Sketch]{}, false).Content.Count, 1)
	})
}

func TestWritesBesideAStalledReaderKeepTheirAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w Window
		w.Observe(1)
		w.sketch.readers.Lock()
		for _, v := range []float64{2, 4, 8} {
			time.Sleep(50 * time.Second)
			w.Observe(v)
			w.Observe(v)
		}
		testkit.Equal(t, "the writes went aside", w.asides.Load() != nil, true)
		w.sketch.readers.Unlock()
		testkit.Equal(t, "the recent sum", w.Read().Sum, 24)
		testkit.Equal(t, "the running sum", w.Total(Total[buckets.Sketch]{}, false).Content.Sum, 29)
		w.Observe(16)
		testkit.Equal(t, "the sum after another write", w.Read().Sum, 40)
	})
}

func TestNoWriteIsLostAside(t *testing.T) {
	var w Window
	stop := testkit.InBackground(func() { w.Read() })
	const writers, rounds = 4, 30_000
	testkit.Churn(t, writers, rounds, func(int, int) { w.observeAside(2) })
	stop()
	total := w.Total(Total[buckets.Sketch]{}, false).Content
	testkit.Equal(t, "the count", total.Count, writers*rounds)
	testkit.Equal(t, "the sum", total.Sum, 2*writers*rounds)
}
