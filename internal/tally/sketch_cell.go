package tally

import (
	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/floatsum"
)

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

	// A slot is evicted only after this many misses. Otherwise two octaves that share
	// a slot would evict each other on every write.
	missesPerEviction = 64

	// A lane's top bit stays clear, so that no add can carry into the next lane. A count
	// that would set it moves to the base.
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

// slotOf returns an octave's slot. The sign bit adds 16, so that values of the same size
// and opposite signs do not compete for one slot.
func slotOf(octave uint64) uint64 { return (octave + octave>>7) % slots }

// laneOf returns the lane for a value whose LogBits are given.
func (l sketchLayout) laneOf(log uint64) uint64 {
	slotAndFraction := slotOf(log>>buckets.MantissaBits)<<buckets.MantissaBits | log%(1<<buckets.MantissaBits)
	return slotAndFraction >> ((buckets.MantissaBits - l) & 63)
}

// holds reports whether the cell has the octave of a value whose LogBits are given.
func (c *sketchCell) holds(log uint64) bool {
	octave := log >> buckets.MantissaBits
	return c.octaves[slotOf(octave)].Own() == octave+1
}

// lane returns the word that contains a lane, and what to add to that word to count one.
func (c *sketchCell) lane(lane uint64) (word *cell.Word, unit uint64) {
	return cell.ExtraAt(c, int(lane/lanesPerWord)), 1 << (lane % lanesPerWord * laneBits)
}

// count returns the sum of the cell's lanes.
func (c *sketchCell) count(layout sketchLayout) uint64 {
	count := c.zeros.Load()
	for i := range layout.words() {
		for word := cell.ExtraAt(c, i).Load(); word != 0; word >>= laneBits {
			count += word % (1 << laneBits)
		}
	}
	return count
}

// settle is for the owner, holding the lock.
func (c *sketchCell) settle() {
	c.sumCell.settle()
	if c.extremesTaken.Own() != 0 {
		c.extremes.clear()
		c.extremesTaken.Store(0)
	}
}

// makeWayFor prepares the cell to hold the next value like v, which has just gone to the
// base. If the cell has v's octave, v's lane may be full, so its count moves to the base.
// Otherwise the cell tries to claim a slot for the octave. The caller is the owner, and
// holds the lock.
//
// Evicting a slot adds keys to the base. If there is no room for them, makeWayFor evicts
// nothing, and returns how much room it needs.
func (c *sketchCell) makeWayFor(v float64, s *Sketch) (wanted int) {
	log := buckets.LogBits(v)
	octave := log >> buckets.MantissaBits
	exponent := octave % negativeOctave
	switch {
	case v == 0:
		s.addCount(buckets.ZeroKey, c.zeros.Own())
		c.zeros.Store(0)
	case exponent == 0 || exponent == negativeOctave-1 || !floatsum.IsFinite(v):
		// LogBits is wrong for subnormal and non-finite values, so these always go to the base.
	case c.holds(log):
		c.moveToBase(s.layout().laneOf(log), s)
	default:
		return c.claimSlot(octave, s)
	}
	return 0
}

// claimSlot gives the octave its slot: at once if that is free, and otherwise after
// missesPerEviction misses.
func (c *sketchCell) claimSlot(octave uint64, s *Sketch) (wanted int) {
	layout := s.layout()
	slot := slotOf(octave)
	if c.octaves[slot].Own() != 0 {
		if c.misses.Own() < missesPerEviction {
			c.misses.Add(1)
			return 0
		}
		if s.counts.Load().room() < 1<<layout {
			return 1 << layout
		}
		for bucket := range uint64(1) << layout {
			c.moveToBase(slot<<layout+bucket, s)
		}
		c.misses.Store(0)
	}
	c.octaves[slot].Store(octave + 1)
	return 0
}

func (c *sketchCell) moveToBase(lane uint64, s *Sketch) {
	layout := s.layout()
	word, unit := c.lane(lane)
	count := word.Own() / unit % (1 << laneBits)
	if count > 0 {
		octave := c.octaves[lane>>layout].Own() - 1
		s.addCount(layout.keyOf(octave, lane), count)
		word.Add(-count * unit)
	}
}

// keyOf returns the key of a lane, given the octave in its slot.
func (l sketchLayout) keyOf(octave, lane uint64) int {
	exponent := int(octave%negativeOctave) - buckets.ExponentBias
	index := exponent<<l + int(lane%(1<<l)) + 1
	return buckets.Key(index, octave >= negativeOctave)
}
