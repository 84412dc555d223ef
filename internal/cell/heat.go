package cell

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A value turns hot once a second brings one write for each word that its cells
// would take, and a batch at the least. So a process's cells cost at most 8 bytes
// for each write a second that its values have had at their busiest.
//
// A count alone would make every value hot in the end. So the clock is read too,
// but only once in a batch of writes. If it is coarse, a window may be a tick too
// long; if it stands still, the count alone decides.
const (
	batch  = 64
	window = time.Second
)

// A heat measures how often a value's base is written. Racing writers can
// overwrite each other's updates, which at worst delays the change. That saves
// each a locked instruction, and is hidden from the race detector.
type heat struct {
	writes uint32 // since the window opened
	opened uint32 // in milliseconds, and odd; 0 before the first window
}

// count counts a write, and reports whether it ended a batch.
//
//go:norace
func (h *heat) count() bool {
	writes := h.writes + 1
	h.writes = writes
	return writes%batch == 0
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
	perProc := int64(h.writes) / int64(words)
	return perProc >= procsLastSeen.Load() && perProc >= int64(procs())
}

// procsLastSeen spares lukewarm values the scheduler's lock, which GOMAXPROCS takes.
var procsLastSeen atomic.Int64

func procs() int {
	n := runtime.GOMAXPROCS(0)
	if procsLastSeen.Load() != int64(n) {
		procsLastSeen.Store(int64(n))
	}
	return n
}
