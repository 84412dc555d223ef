package striped

import "github.com/atomiccounter/atomiccounter/internal/tally"

// A Max is the largest of the values that it has observed. The zero value has
// observed none.
type Max struct{ peak peak }

const maxMask = 1 << 63 // puts negative values below the others

// Observe records v.
func (m *Max) Observe(v int64) {
	if uint64(v)^maxMask >= m.peak.bar.Load() {
		m.peak.observe(uint64(v) ^ maxMask)
	}
}

// Read returns the largest value since the last Drain, or 0 and false if there
// was none.
func (m *Max) Read() (int64, bool) { return m.peak.collect(maxMask, tally.Leave) }

// Drain is Read, and starts afresh. A concurrent Observe counts either in the
// result or toward the next.
func (m *Max) Drain() (int64, bool) { return m.peak.collect(maxMask, tally.Take) }
