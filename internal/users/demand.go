package users

import "github.com/atomiccounter/atomiccounter/internal/cell"

// A Demand measures the use of the owner's word, and should share that word's cache line. Cells
// open only once that use has cost several times what opening and closing them will. So a count
// that is often closed stays in one word.
//
// Racing users can overwrite each other's updates, which only shifts the moment of opening.
type Demand struct {
	uses     uint32 // that met no other user
	overlaps uint32 // uses that did
}

const (
	usesPerLook, overlapsPerLook = 1 << 10, 1 << 4

	// Closing a locked column fetches one cache line for each P, as an overlap does.
	overlapsPerCell = 16

	// A barrier takes about 10 µs, and interrupts each running thread. An overlap costs some tens
	// of nanoseconds, and any other use a few more than a plain add.
	overlapsPerBarrier, overlapsPerThread = 1 << 10, 1 << 6
	usesPerBarrier, usesPerThread         = 1 << 15, 1 << 10
)

// MayOpenForOne reports whether a user that meets no other could gain from cells. If not, it need
// not be counted.
func MayOpenForOne() bool { return CurrentMode() != Locked }

// Count counts a user that has come in the owner's word, and may have met another there. If it
// returns true, the caller should go on to [Cells.ShouldOpen].
//
//go:norace
func (d *Demand) Count(overlapped bool) (timeToLook bool) {
	if overlapped {
		d.overlaps++
		return d.overlaps%overlapsPerLook == 0
	}
	d.uses++
	return d.uses%usesPerLook == 0
}

// Forget restarts the measuring. The owner calls it whenever it has needed the whole count.
//
//go:norace
func (d *Demand) Forget() { *d = Demand{} }

// ShouldOpen reports whether the cells would now pay. They may be open already, and too few. Once
// the demand is enough, ShouldOpen uses it up, and starts the choice of a mode if there is none.
//
//go:norace
func (c *Cells) ShouldOpen(d *Demand) bool {
	procs := uint32(max(2, cell.RecentProcs()))
	pays := d.overlaps >= overlapsPerCell*procs
	if CurrentMode() != Locked { // it is plain, or may yet be
		pays = d.overlaps >= overlapsPerBarrier+overlapsPerThread*procs || d.uses >= usesPerBarrier+usesPerThread*procs
	}
	if !pays {
		return false
	}
	count := d.uses + d.overlaps
	d.Forget()

	// A count alone would give a column to every value in the end.
	return c.column.Load() != nil || c.meter.CountMany(count) && chooseMode()
}
