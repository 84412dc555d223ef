package tally

import (
	"time"

	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// An aside takes the writes that find a window's slice over while someone else holds readers.
// Such a write cannot join the old slice, which may have expired already. Nor may it wait: the
// scheduler may have set the holder aside. The next holder makes each aside an ended slice.
//
// Asides form a stack, and writers share the one on top for as long as a slice would last.
// No field changes once the aside is pushed.
type aside struct {
	sketch *Sketch
	opened time.Duration
	below  *aside
}

func (w *Window) observeAside(v float64) {
	top := w.asides.Load()
	now := cell.Clock()
	if top == nil || w.isOver(top.opened, now) {
		own := &Sketch{finer: w.sketch.finer}
		own.observeInBase(v, v, 1, 0)
		w.pushAside(&aside{sketch: own, opened: now})
		return
	}

	// A write to the base holds the sketch's lock. So if top is still on the stack afterwards,
	// whoever takes it will see the write. Otherwise it must be taken once more.
	top.sketch.observeInBase(v, v, 1, 0)
	if w.asides.Load() != top {
		w.pushAside(&aside{sketch: top.sketch, opened: top.opened})
	}
}

func (w *Window) pushAside(a *aside) {
	for pushed := false; !pushed; {
		a.below = w.asides.Load()
		pushed = w.asides.CompareAndSwap(a.below, a)
	}
}

// takeAsides is for the holder of readers.
func (w *Window) takeAsides() {
	if w.asides.Load() == nil {
		return
	}
	for a := w.asides.Swap(nil); a != nil; a = a.below {
		content := a.sketch.Collect(Take)
		if content.Count+content.NonFinite > 0 {
			w.sketch.countAsTaken(content)
			w.keep(content, a.opened)
		}
	}
}
