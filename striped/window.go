package striped

import (
	"fmt"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/tally"
)

// A Window is a [Sketch] of recent observations only, for questions such as "what was the
// p99 over the last minute?". The zero value spans one minute, and is within 1.1%.
//
// It reads the clock, and runs a timer while it is hot. So a Window that is used in a
// testing/synctest bubble must be used only in that bubble.
type Window struct {
	inner tally.Window // the only field: see tally.Inside
}

// NewWindow returns an empty window of the given span, with a relative error as for
// [NewSketch]. It panics if span is not positive, and where NewSketch would.
func NewWindow(span time.Duration, relativeError float64) *Window {
	if span <= 0 {
		panic(fmt.Sprintf("striped: NewWindow: span is %v, want more than 0", span))
	}
	w := new(Window)
	w.inner.Init(span, scaleFor("NewWindow", relativeError))
	return w
}

// Observe records v. NaN and infinities are counted in NonFinite, and in nothing else. It reads
// the clock only while the window is cold.
func (w *Window) Observe(v float64) { w.inner.Observe(v) }

// Read returns every observation of the last span, and none that is older than 1.2 spans.
//
// A hot window dates its observations by a timer. If that is late by more than a thirtieth of
// the span, the observations made meanwhile are dropped early. A Min or Max that raced the
// timer is only accurate to its bucket.
func (w *Window) Read() SketchSnapshot { return snapshotOf(w.inner.Read()) }
