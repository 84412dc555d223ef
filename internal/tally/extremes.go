package tally

import (
	"math"

	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// extremes are the least and greatest of some values. greatest holds a rank, and
// least holds the complement of one. So both words only rise, and 0 means no value.
type extremes struct{ least, greatest cell.Word }

// rankOf maps floats to integers in the same order. Only a NaN maps to 0 or to all ones.
func rankOf(v float64) uint64 {
	bits := math.Float64bits(v)
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}

func valueOf(rank uint64) float64 {
	return math.Float64frombits(rank ^ (uint64(int64(^rank)>>63) | 1<<63))
}

// widen includes v. Only the words' writer may call it.
func (e *extremes) widen(v float64) {
	rank := rankOf(v)
	if rank > e.greatest.Own() {
		e.greatest.Store(rank)
	}
	if ^rank > e.least.Own() {
		e.least.Store(^rank)
	}
}

func (e *extremes) clear() {
	e.least.Store(0)
	e.greatest.Store(0)
}
