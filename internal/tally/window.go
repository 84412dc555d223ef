package tally

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A Window is a sketch of recent observations. The zero value spans a minute.
//
// Writes go to a plain Sketch, which holds the open slice of time. Once that slice has lasted a
// sixth of the span, the next use of the window takes the sketch's content and opens another. A
// slice is kept until its end is a span old.
//
// A cold write reads the clock to see if the slice is over. A hot one cannot afford to, so a hot
// window has a timer. Few windows can be hot at once.
type Window struct {
	sketch Sketch
	span   time.Duration // 0 for the default
	timed  atomic.Bool   // the timer runs, and writes need not read the clock
	asides atomic.Pointer[aside]

	// These are written by the holder of the sketch's readers.
	opened cell.Word // when the open slice began, by cell.Clock
	recent endedSlices
}

const (
	defaultSpan   = time.Minute
	slicesPerSpan = 6

	// No slice is dated more than a fifth of the span after its start, even if it was ended
	// later. So no observation is shown for more than 1.2 spans.
	fifth = 5

	// Timers are often a millisecond late. So with a shorter span than this, even a hot window
	// reads the clock.
	shortestTimedSpan = 30 * time.Millisecond
)

// Init gives a new window its span and scale.
func (w *Window) Init(span time.Duration, scale int) {
	w.span = span
	w.sketch.Init(scale)
}

func (w *Window) length() time.Duration { return cmp.Or(w.span, defaultSpan) }

// isOver reports whether a slice that began at opened is over at now. It is also over if now is
// earlier, as it is when a testing/synctest bubble first uses a window.
func (w *Window) isOver(opened, now time.Duration) bool {
	return uint64(now-opened) > uint64(w.length()/slicesPerSpan)
}

func (w *Window) openedAt() time.Duration { return time.Duration(w.opened.Load()) }

// Observe records v.
func (w *Window) Observe(v float64) {
	if w.timed.Load() {
		w.sketch.Observe(v, v, 1, 0)
	} else {
		w.observeByClock(v)
	}
}

func (w *Window) observeByClock(v float64) {
	opened := w.openedAt()
	if w.isOver(opened, cell.Clock()) {
		locked := w.sketch.readers.TryLock()
		if !locked {
			w.observeAside(v)
			return
		}
		w.catchUp()
		w.sketch.endRead()
	}
	w.sketch.Observe(v, v, 1, 0)
	if w.sketch.cells.Tallest() != nil {
		w.startTimer()
	}
}

// catchUp ends the open slice if it is over, and drops the slices that have expired. It returns
// the time. The caller holds readers.
func (w *Window) catchUp() (now time.Duration) {
	now = cell.Clock()
	opened := w.openedAt()
	if w.isOver(opened, now) {
		w.recent = w.recent.since(now - w.length())
		if w.sketch.countSinceTake() > 0 {
			content, _ := w.sketch.read(reading{counts: Take, sum: Take})
			w.keep(content, opened)
		}
		// Only now may writers come back. The slice starts before the Take, and so before any
		// write that the Take missed.
		w.opened.Store(uint64(now))
	}
	w.takeAsides()
	return now
}

// keep records an ended slice, unless it has expired. The caller holds readers.
func (w *Window) keep(content buckets.Sketch, opened time.Duration) {
	now := cell.Clock()
	end := min(now, opened+w.length()/fifth)
	if now-end <= w.length() {
		w.recent = w.recent.with(end, content)
	}
}

// Read returns the recent observations, in new slices.
func (w *Window) Read() buckets.Sketch {
	w.sketch.readers.Lock()
	defer w.sketch.endRead()
	now := w.catchUp()
	merged, _ := w.sketch.read(leaveAll)
	for slice := range w.recent.all {
		if now-slice.end() <= w.length() {
			merged.Absorb(slice.content(merged.Scale))
		}
	}
	return merged
}

// Total is like [Histogram.Total]. It includes the observations that have expired.
func (w *Window) Total(last Total[buckets.Sketch], forDeltas bool) Total[buckets.Sketch] {
	w.sketch.readers.Lock()
	w.catchUp()
	w.sketch.readers.Unlock()
	return w.sketch.Total(last, forDeltas)
}

func (w *Window) startTimer() {
	if w.length() < shortestTimedSpan {
		return
	}
	rt.HideOrder()
	wasTimed := w.timed.Swap(true)
	rt.ShowOrder()
	if !wasTimed {
		w.schedule()
	}
}

// schedule sets the timer for the first moment at which the open slice is over.
func (w *Window) schedule() {
	age := cell.Clock() - w.openedAt()
	time.AfterFunc(w.length()/slicesPerSpan-age+1, w.tick)
}

// tick stops the timer once the window has cooled, or has had no write for a span.
func (w *Window) tick() {
	w.sketch.readers.Lock()
	w.catchUp()
	isIdle := len(w.recent) == 0 // a write in the last span would have left a slice
	w.sketch.endRead()
	if isIdle {
		cell.Cool(&w.sketch.cells, &w.sketch)
	}
	if isIdle || w.sketch.cells.Tallest() == nil {
		w.timed.Store(false)
	} else {
		w.schedule()
	}
}
