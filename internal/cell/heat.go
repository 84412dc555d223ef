package cell

import (
	"math"
	"runtime"
	"sync/atomic"
	"time"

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

// A Meter is a heat for a word that is kept outside any Set until it is written often.
type Meter struct {
	// InBatch counts the writes of the current batch. While it is under Batch-1, a writer may
	// increment it in place of calling Count.
	InBatch uint8

	batches uint16 // since the window opened
	opened  uint32 // as in a heat, or stopped
}

const stopped = 2 // no window opens at an even time

// Count counts a write, and reports whether the rate would pay for cells of one word.
//
//go:norace
func (m *Meter) Count() bool {
	if m.InBatch < Batch-1 {
		m.InBatch++
		return false
	}
	return m.CountMany(Batch)
}

// CountMany is Count for a user that has counted writes by itself. It starts a new batch,
// and takes fewer writes than a batch for a whole one.
//
//go:norace
func (m *Meter) CountMany(writes uint32) bool {
	rt.HideOrder()
	defer rt.ShowOrder()
	h := heat{writes: uint32(m.batches)*Batch + max(writes, Batch), opened: m.opened}
	isHot := h.paysFor(1)
	*m = Meter{batches: uint16(min(h.writes/Batch, math.MaxUint16)), opened: h.opened}
	return isHot
}

// Stop records that writes should no longer go to the meter's word, and leaves no room in InBatch.
// A racing writer can undo that, for one batch or until the word turns hot again. So its user must
// still count any write that goes to the word.
//
//go:norace
func (m *Meter) Stop() { *m = Meter{InBatch: Batch, opened: stopped} }

// Stopped reports whether Stop has been called.
//
//go:norace
func (m *Meter) Stopped() bool { return m.opened == stopped }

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

// RecentProcs returns GOMAXPROCS as of the last look at any value's rate, or 0 before the first.
func RecentProcs() int { return int(lastProcs.count.Load()) }
