package striped

import "github.com/atomiccounter/atomiccounter/internal/tally"

// A Min is the smallest of the values that it has observed. The zero value has
// observed none.
type Min struct{ peak peak }

const minMask = 1<<63 - 1 // reverses the order of values

// Observe records v.
func (m *Min) Observe(v int64) {
	if uint64(v)^minMask >= m.peak.bar.Load() {
		m.peak.observe(uint64(v) ^ minMask)
	}
}

// Read returns the smallest value since the last Drain, or 0 and false if there
// was none.
func (m *Min) Read() (int64, bool) { return m.peak.collect(minMask, tally.Leave) }

// Drain is Read, and starts afresh. A concurrent Observe counts either in the
// result or toward the next.
func (m *Min) Drain() (int64, bool) { return m.peak.collect(minMask, tally.Take) }
