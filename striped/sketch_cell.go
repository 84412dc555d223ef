package striped

import "github.com/atomiccounter/atomiccounter/internal/cell"

// A sketchCell is one P's part of a Sketch. It is a small cache of counts: each of its
// slots holds the buckets of one octave, which is the values with one sign and
// exponent. Any 30 neighbouring octaves fit together, or 15 of each sign.
//
// A value whose octave is not there goes to the base. If that keeps happening, the
// owner moves the slot's counts to the base and gives the slot to the new octave. So
// the cell follows the data, and never grows.
//
// The counts follow the struct, in 16-bit lanes, four to a word. The latch covers them.
type sketchCell struct {
	sumCell
	zeros    cell.Word // one lane
	extremes extremes  // written by the owner

	// These are written under the lock.
	extremesTaken cell.Word        // not 0 from a Drain until the owner settles
	misses        cell.Word        // of values whose slot had another octave
	octaves       [slots]cell.Word // in each slot, plus 1; 0 for none
}

const (
	slots = 32

	// One miss in this many takes the slot, so two octaves that want the same one
	// cost little more than if one of them never had it.
	missesPerEviction = 64

	// A lane's top bit is a guard. A count that would set it moves to the base.
	laneBits     = 16
	lanesPerWord = 64 / laneBits
	maxLane      = 1<<(laneBits-1) - 1
	laneGuards   = 0x8000_8000_8000_8000

	negativeOctave = 1 << 11 // the sign bit, above a biased exponent
)

// A sketchLayout is a scale from 0 up, which decides where a cell keeps each count.
type sketchLayout uint8

func (l sketchLayout) scale() int { return int(l) }

// words returns how many words of counts follow a cell.
func (l sketchLayout) words() int { return slots << l / lanesPerWord }

// slotOf sends a negative octave half way round from the positive one.
func slotOf(octave uint64) uint64 { return (octave + octave>>7) % slots }

// laneOf returns the lane for a value whose logBits are given.
func (l sketchLayout) laneOf(log uint64) uint64 {
	slotAndFraction := slotOf(log>>mantissaBits)<<mantissaBits | log%(1<<mantissaBits)
	return slotAndFraction >> ((mantissaBits - l) & 63)
}

// holds reports whether the cell has the octave of a value whose logBits are given.
func (c *sketchCell) holds(log uint64) bool {
	octave := log >> mantissaBits
	return c.octaves[slotOf(octave)].Own() == octave+1
}

// lane returns the word that has a lane in it, and what counts as one there.
func (c *sketchCell) lane(lane uint64) (word *cell.Word, unit uint64) {
	return cell.ExtraAt(c, int(lane/lanesPerWord)), 1 << (lane % lanesPerWord * laneBits)
}

// settle is for the owner, holding the lock.
func (c *sketchCell) settle() {
	c.sumCell.settle()
	if c.extremesTaken.Own() != 0 {
		c.extremes.clear()
		c.extremesTaken.Store(0)
	}
}

// makeWayFor is for the owner, holding the lock, after v has gone to the base. It makes it
// likelier that the next such value can stay in the cell: it empties v's lane, which may
// be full, or else claims a slot. If base has too little room for that, it returns how many
// more keys base must take. Emptying needs none, since base has v's key.
func (c *sketchCell) makeWayFor(v float64, layout sketchLayout, base *sparseCounts) (wanted int) {
	log := logBits(v)
	octave := log >> mantissaBits
	exponent := octave % negativeOctave
	switch {
	case v == 0:
		base.add(zeroKey, c.zeros.Own())
		c.zeros.Store(0)
	case exponent == 0 || exponent == negativeOctave-1 || !isFinite(v):
		// logBits is no good for these.
	case c.holds(log):
		c.moveToBase(layout.laneOf(log), layout, base)
	default:
		return c.claimSlot(octave, layout, base)
	}
	return 0
}

// claimSlot takes a free slot at once, and one in use only now and then.
func (c *sketchCell) claimSlot(octave uint64, layout sketchLayout, base *sparseCounts) (wanted int) {
	slot := slotOf(octave)
	if c.octaves[slot].Own() != 0 {
		if c.misses.Own() < missesPerEviction {
			c.misses.Add(1)
			return 0
		}
		if base.room() < 1<<layout {
			return 1 << layout
		}
		for bucket := range uint64(1) << layout {
			c.moveToBase(slot<<layout+bucket, layout, base)
		}
		c.misses.Store(0)
	}
	c.octaves[slot].Store(octave + 1)
	return 0
}

func (c *sketchCell) moveToBase(lane uint64, layout sketchLayout, base *sparseCounts) {
	word, unit := c.lane(lane)
	count := word.Own() / unit % (1 << laneBits)
	if count > 0 {
		octave := c.octaves[lane>>layout].Own() - 1
		base.add(layout.keyOf(octave, lane), count)
		word.Add(-count * unit)
	}
}

// keyOf returns the key of a lane, given the octave in its slot.
func (l sketchLayout) keyOf(octave, lane uint64) bucketKey {
	exponent := int(octave%negativeOctave) - exponentBias
	index := exponent<<l + int(lane%(1<<l)) + 1
	return newBucketKey(index, octave >= negativeOctave)
}
