package tally

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync/atomic"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A Window is a sketch of recent observations. The zero value spans a minute.
//
// Writes go to a plain Sketch. A timer takes that sketch's content six times in each span, and
// keeps each such slice until its end is a span old. So nothing is kept for more than seven
// sixths of a span.
type Window struct {
	sketch Sketch
	timer  atomic.Uint32 // stopped, quiet or active
	span   time.Duration // 0 for the default
	recent []byte        // its slices, oldest first, as from appendSlice; guarded by the sketch's readers
}

const (
	defaultSpan   = time.Minute
	slicesPerSpan = 6
	shortestSlice = time.Millisecond
)

// A write records its value, and then starts the timer unless it finds it active.
//
// A write to a cell has no fence. So it may find the timer active, while a tick at the same
// moment does not yet see the value. That is why a tick never takes the timer from active to
// stopped: there is always one more tick, which finds that value.
const (
	stopped uint32 = iota
	quiet          // it runs, and no write has found it so since the last tick
	active
)

// Init gives a new window its span and scale.
func (w *Window) Init(span time.Duration, scale int) {
	w.span = span
	w.sketch.Init(scale)
}

// Sketch returns the sketch whose running total is the window's. Only its Total may be used.
func (w *Window) Sketch() *Sketch { return &w.sketch }

// Observe records v.
func (w *Window) Observe(v float64) {
	w.sketch.Observe(v, v, 1, 0)
	if w.timer.Load() != active {
		w.activate()
	}
}

func (w *Window) activate() {
	rt.HideOrder()
	was := w.timer.Swap(active)
	rt.ShowOrder()
	if was == stopped {
		w.schedule()
	}
}

func (w *Window) length() time.Duration { return cmp.Or(w.span, defaultSpan) }

func (w *Window) schedule() { time.AfterFunc(max(shortestSlice, w.length()/slicesPerSpan), w.tick) }

// tick ends a slice. It stops the timer once there is nothing left to expire.
func (w *Window) tick() {
	w.sketch.readers.Lock()
	defer w.sketch.endRead()
	content, _ := w.sketch.read(reading{counts: Take, sum: Take})
	now := cell.Clock() // after the Take, so that no observation in it is later
	w.recent = w.unexpired(now)
	if content.Count+content.NonFinite > 0 {
		w.recent = slices.Concat(w.recent, appendSlice(nil, now, content))
	}

	rt.HideOrder()
	stops := len(w.recent) == 0 && w.timer.CompareAndSwap(quiet, stopped)
	if !stops {
		w.timer.Store(quiet)
	}
	rt.ShowOrder()
	if stops {
		w.recent = nil
		cell.Cool(&w.sketch.cells, &w.sketch)
	} else {
		w.schedule()
	}
}

// Read returns the recent observations, in new slices.
func (w *Window) Read() buckets.Sketch {
	now := cell.Clock()
	w.sketch.readers.Lock()
	defer w.sketch.endRead()
	merged, _ := w.sketch.read(leaveAll)
	for rest := w.unexpired(now); len(rest) > 0; {
		var packed []byte
		_, packed, rest = cutSlice(rest)
		merged.Absorb(buckets.Unpack(packed, merged.Scale))
	}
	return merged
}

// unexpired returns the slices that ended at most a span before now.
func (w *Window) unexpired(now time.Duration) []byte {
	kept := w.recent
	for len(kept) > 0 {
		end, _, rest := cutSlice(kept)
		if now-end <= w.length() {
			break
		}
		kept = rest
	}
	return kept
}

// appendSlice appends a slice's end, its length in bytes, and its packed content.
func appendSlice(to []byte, end time.Duration, content buckets.Sketch) []byte {
	packed := content.Pack()
	to = binary.LittleEndian.AppendUint64(to, uint64(end))
	to = binary.LittleEndian.AppendUint32(to, uint32(len(packed)))
	return append(to, packed...)
}

func cutSlice(from []byte) (end time.Duration, packed, rest []byte) {
	end = time.Duration(binary.LittleEndian.Uint64(from))
	length := binary.LittleEndian.Uint32(from[8:])
	return end, from[12:][:length], from[12:][length:]
}
