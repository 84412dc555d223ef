package striped

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// An InFlight counts work that has begun and not ended. The Inc and the Dec of
// one piece of work may run on different goroutines. The zero value is ready.
//
// Its methods synchronise as sync/atomic's do. If workers Inc and then check an
// atomic closing flag, and a closer sets the flag and then waits for a Read of
// zero, every worker either sees the flag or is waited for, and what it did
// before its Dec happens before that Read returns.
type InFlight struct {
	cells cell.Set[[2]atomic.Int64] // how much has begun and ended; both only rise

	// While there are readers, writers use the base and leave the cells unchanged.
	// Otherwise a reader that was descheduled between summing the ends and summing
	// the beginnings would count all the work that began meanwhile.
	readers atomic.Int32
	base    atomic.Int64 // begun less ended
}

const (
	begun = iota
	ended
)

// Inc records that a piece of work has begun.
func (g *InFlight) Inc() { g.record(begun) }

// Dec records that a piece of work has ended. Its Inc must happen before it.
func (g *InFlight) Dec() { g.record(ended) }

func (g *InFlight) record(event uint8) {
	column := g.cells.Tallest()
	if column != nil {
		own := column.Find(atomiccounter.ProcID())
		if own != nil && g.readers.Load() == 0 {
			own[event%2].Add(1)
			return
		}
	}
	endsBatch := g.cells.CountWrite()
	g.base.Add(1 - 2*int64(event)) // 1 for begun, and -1 for ended
	if endsBatch {
		g.cells.GrowIfHot(0)
	}
}

// Read returns the amount of work in flight. It is never less than what was in
// flight throughout the call. However long the call is delayed, it exceeds the
// amount at one moment during the call by no more than the number of Incs and
// Decs that were running when it began.
func (g *InFlight) Read() int64 {
	g.readers.Add(1)
	defer g.readers.Add(-1)

	// In this order, any end that is counted has its beginning counted too. Each sum
	// loads the columns again, since the value may turn hot between the two.
	n := -g.sum(ended)
	n += g.base.Load()
	return n + g.sum(begun)
}

func (g *InFlight) sum(event int) (n int64) {
	for events := range g.cells.All() {
		n += events[event].Load()
	}
	return n
}
