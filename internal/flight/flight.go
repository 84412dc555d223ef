// Package flight counts work in flight, for striped.InFlight and for promfast's gauges.
package flight

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// Counts holds work that has begun and ended, in cells. Its user keeps the base: one word that
// has the work begun less the work ended, for the events that no cell has taken.
type Counts struct {
	cells cell.Set[[2]atomic.Int64] // a count for each Event; both only rise

	// While there are readers, writers use the base and leave the cells unchanged.
	// Otherwise a reader that was descheduled between summing the ends and summing
	// the beginnings would count all the work that began meanwhile.
	readers atomic.Int32
}

// An Event is the beginning or the end of a piece of work.
type Event uint8

// The kinds of Event.
const (
	Begun Event = iota
	Ended
)

// Record counts an event in the caller's cell. If it returns false, the caller must add the event
// to its base.
func (c *Counts) Record(event Event) (counted bool) {
	column := c.cells.Tallest()
	if column != nil {
		own := column.Find(atomiccounter.ProcID())
		if own != nil && c.readers.Load() == 0 {
			own[event%2].Add(1) // the % spares a bounds check
			return true
		}
	}
	endsBatch := c.cells.CountWrite()
	if endsBatch {
		c.cells.GrowIfHot(0)
	}
	return false
}

// TurnHot takes cells at once.
func (c *Counts) TurnHot() { c.cells.Grow(0) }

// Read returns the cells' beginnings less their ends. It calls loadBase at the moment when the
// caller must load its base.
func (c *Counts) Read(loadBase func()) int64 {
	c.readers.Add(1)
	defer c.readers.Add(-1)

	// In this order, any end that is counted has its beginning counted too. Each sum
	// loads the columns again, since the value may turn hot between the two.
	ends := c.sum(Ended)
	loadBase()
	return c.sum(Begun) - ends
}

func (c *Counts) sum(event Event) (n int64) {
	for events := range c.cells.All() {
		n += events[event].Load()
	}
	return n
}
