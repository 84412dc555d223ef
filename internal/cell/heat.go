package cell

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// hotRate returns how many writes in one second turn a value hot: 8 for each byte that its
// cells would take. At lower rates writers seldom meet, and a cell would miss the cache anyway.
//
// The floor is for few Ps, where a large table of lukewarm values would otherwise take cells, and
// miss the cache more for it. The ceilings let a value that is written in a loop turn hot within
// milliseconds on any machine.
func hotRate(words, procs int) int {
	const writesPerByte, mostProcs, fewestWrites, mostWrites = 8, 256, 1 << 13, 1 << 17
	rate := writesPerByte * wordSize * words * min(procs, mostProcs)
	return min(max(rate, fewestWrites), mostWrites)
}

// A count alone would make every value hot in the end. So the clock is read too,
// but only once in a batch of writes. If it is coarse, a window may be a tick too
// long; if it stands still, the count alone decides.
const (
	Batch  = 64
	window = time.Second
)

// A heat measures how often a value's base is written. Racing writers can
// overwrite each other's updates, which only shifts the moment of the change. That saves
// each a locked instruction, and is hidden from the race detector.
type heat struct {
	writes uint32 // since the window opened
	opened uint32 // in milliseconds, and odd; 0 before the first window
}

// count counts a write, and reports whether it ended a batch.
//
//go:norace
func (h *heat) count() bool {
	h.writes++
	return h.writes%Batch == 0
}

// A Meter is for a word that is kept outside any Set until it is written often.
type Meter struct{ heat heat }

// WritesOffset is where assembly finds a Meter's count of writes.
const WritesOffset = unsafe.Offsetof(heat{}.writes)

const stopped = 2 // in place of opened, which is never even once a window has opened

// Stop records that writes should no longer go to the meter's word. A racing Count can undo it.
//
// It leaves the meter one write short of a batch. Assembly does not count a batch's last write
// itself, so from then on it hands every write to Go.
//
//go:norace
func (m *Meter) Stop() { m.heat = heat{writes: Batch - 1, opened: stopped} }

// Stopped reports whether Stop has been called.
//
//go:norace
func (m *Meter) Stopped() bool { return m.heat.opened == stopped }

// Count counts a write, and reports whether the rate would pay for cells of one word.
func (m *Meter) Count() bool { return m.heat.count() && m.isHot() }

func (m *Meter) isHot() bool {
	rt.HideOrder()
	defer rt.ShowOrder()
	return m.heat.paysFor(1)
}

// paysFor reports whether the writes have earned cells of the given size.
//
//go:norace
func (h *heat) paysFor(words int) bool {
	now := uint32(rt.Nanotime()/int64(time.Millisecond)) | 1
	if h.opened == 0 || now-h.opened > uint32(window/time.Millisecond) {
		h.opened = now
		h.writes = 0
		return false
	}
	return h.writes >= uint32(hotRate(words, int(recentProcs(now))))
}

// GOMAXPROCS takes the scheduler's lock, so lukewarm values share a recent answer.
var lastProcs struct {
	count atomic.Int64
	asked atomic.Uint32 // in milliseconds
}

func recentProcs(now uint32) int64 {
	const staleAfter = 2 // milliseconds
	if now-lastProcs.asked.Load() >= staleAfter || lastProcs.count.Load() == 0 {
		lastProcs.count.Store(int64(runtime.GOMAXPROCS(0)))
		lastProcs.asked.Store(now)
	}
	return lastProcs.count.Load()
}
