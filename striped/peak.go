package striped

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// A peak is the highest rank observed. Max and Min each map int64 one-to-one
// onto ranks, so that the value which should win ranks higher.
type peak struct {
	cells   cell.Set[atomic.Uint64] // raised by observe, emptied by drain
	sawZero atomic.Bool             // in a cell, rank 0 would look like nothing
}

func (k *peak) observe(rank uint64) {
	if rank == 0 && !k.sawZero.Load() {
		k.sawZero.Store(true)
	}
	p, column := atomiccounter.ProcID(), k.cells.Tallest()
	if !column.Has(p) {
		column = k.cells.Reach(p, 1)
	}
	for word := column.Cell(p); ; {
		// A rank that loses needs no write: whoever takes the winner covers it.
		if old := word.Load(); rank <= old || word.CompareAndSwap(old, rank) {
			return
		}
	}
}

// collect returns the peak's value, which is its rank xor mask, and with drain
// also forgets it. The lock keeps a read from seeing only some cells drained.
func (k *peak) collect(mask uint64, drain bool) (value int64, ok bool) {
	var rank uint64
	mu := k.cells.Mutex()
	mu.Lock()
	if ok = k.sawZero.Load(); ok && drain {
		k.sawZero.Store(false)
	}
	for word := range k.cells.All() {
		seen := word.Load()
		if drain && seen != 0 {
			seen = word.Swap(0)
		}
		rank = max(rank, seen)
	}
	mu.Unlock()
	if !ok && rank == 0 {
		return 0, false
	}
	return int64(rank ^ mask), true
}
