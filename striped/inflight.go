package striped

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/flight"
)

// An InFlight counts work that has begun and not ended. The Inc and the Dec of
// one piece of work may run on different goroutines. The zero value is ready.
//
// Its methods synchronise as sync/atomic's do. It is a gauge, and a Read slows the
// writers. To refuse new work and wait for the rest to end, use a [Gate].
type InFlight struct {
	counts flight.Counts
	base   atomic.Int64 // begun less ended, of the events that are not in counts
}

// Inc records that a piece of work has begun.
func (g *InFlight) Inc() {
	counted := g.counts.Record(flight.Begun)
	if !counted {
		g.base.Add(1)
	}
}

// Dec records that a piece of work has ended. Its Inc must happen before it.
func (g *InFlight) Dec() {
	counted := g.counts.Record(flight.Ended)
	if !counted {
		g.base.Add(-1)
	}
}

// Read returns the amount of work in flight. It is never less than what was in
// flight throughout the call. However long the call is delayed, it exceeds the
// amount at one moment during the call by no more than the number of Incs and
// Decs that were running when it began.
func (g *InFlight) Read() int64 {
	var base int64
	inCells := g.counts.Read(func() { base = g.base.Load() })
	return base + inCells
}
