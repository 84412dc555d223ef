package striped

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A Sketch is a histogram that needs no bounds. It answers any quantile to within
// a relative error, for zero and every normal float64. Its buckets are those of
// Prometheus's native histograms and OpenTelemetry's exponential ones.
//
// The zero value is empty, and within 1.1%.
type Sketch struct {
	cells cell.Set[sketchCell]

	// These are the base, and written under the lock.
	counts   atomic.Pointer[sparseCounts] // nil while there are none
	sum      sumWords
	extremes extremes

	finer int8 // the scale, less the default

	// The counts in cells only rise, or move to the base. Those that the last Drain
	// took are remembered here, and left out of every later snapshot.
	readers sync.Mutex
	drained []keyCount
}

// NewSketch returns an empty sketch whose quantiles are within relativeError of the
// truth: 0.01 means 1%. It takes the coarsest scale that is, from 33% to 0.14% in
// steps of about half. Each step doubles its memory. NewSketch panics if
// relativeError is less than the finest, 0.0013539.
func NewSketch(relativeError float64) *Sketch {
	for scale := 0; scale <= finestScale; scale++ {
		if relativeErrorAt(scale) <= relativeError {
			return &Sketch{finer: int8(scale - defaultScale)}
		}
	}
	panic(fmt.Sprintf("striped: NewSketch: relative error is %v, want 0.0013539 or more", relativeError))
}

func (s *Sketch) layout() sketchLayout { return sketchLayout(s.finer + defaultScale) }

// Observe records v. NaN and infinities are only counted, apart from the rest.
func (s *Sketch) Observe(v float64) { s.observe(v, v, 1) }

// ObserveN records v, n times.
func (s *Sketch) ObserveN(v float64, n uint64) {
	sum := v * float64(n)
	if n > maxLane {
		s.observeInBase(v, sum, n)
	} else if n > 0 {
		s.observe(v, sum, n)
	}
}

// observe records n observations of v, whose sum is given. n is at most maxLane.
func (s *Sketch) observe(v, sum float64, n uint64) {
	log := logBits(v)
	own := s.cells.Tallest().Find(rt.Pin())
	if own != nil && !own.Marked() {
		var word *cell.Word
		var unit uint64
		if own.holds(log) {
			word, unit = own.lane(s.layout().laneOf(log))
		} else if v == 0 {
			word = &own.zeros
			unit = 1
		}
		next := own.sum.own().plus(sum) // if v is NaN or infinite, this will not fit
		if word != nil && (word.Own()+n*unit)&laneGuards == 0 && next.fits() {
			write := own.Begin()
			word.Add(n * unit)
			own.sum.store(next)
			own.extremes.widen(v)
			own.End(write)
			rt.Unpin()
			return
		}
	}
	rt.Unpin()
	s.observeInBase(v, sum, n)
}

func (s *Sketch) observeInBase(v, sum float64, n uint64) {
	layout := s.layout()
	key := keyOf(v, layout.scale())
	counts := s.lockWithRoom(1)
	counts.add(key, n)
	if key != nonFiniteKey {
		s.sum.add(sum)
		s.extremes.widen(v)
	}
	var wanted int
	if own := s.cells.Own(); own != nil {
		own.settle()
		wanted = own.makeWayFor(v, layout, counts)
	}
	s.cells.Unlock()

	if wanted > 0 { // the owner's next miss will find the room
		s.makeRoom(wanted + 1)
	}
	s.cells.Warm(layout.words())
}

func (s *Sketch) makeRoom(n int) {
	s.lockWithRoom(n)
	s.cells.UnlockAfterScan()
}

// lockWithRoom takes the lock, and returns the base's counts with room for n more keys.
func (s *Sketch) lockWithRoom(n int) *sparseCounts {
	var larger *sparseCounts
	for {
		s.cells.Lock()
		counts := s.counts.Load()
		if counts.room() >= n {
			return counts
		}
		needed := counts.len() + n
		if larger.room() >= needed {
			larger.addAll(counts)
			s.counts.Store(larger)
			return larger
		}
		s.cells.Unlock()
		larger = newSparseCounts(needed)
	}
}

// Read returns what has been observed since the last Drain. The count, sum, extremes
// and buckets describe the same observations.
func (s *Sketch) Read() SketchSnapshot { return s.collect(leave) }

// Drain is Read, and empties the sketch. Each observation goes to exactly one Drain.
// If one that races a Drain is an extreme of the next snapshot, that extreme is only
// known to be in the right bucket.
func (s *Sketch) Drain() SketchSnapshot { return s.collect(take) }

// extremes are the least and greatest of some values. Their words hold ranks that are
// higher for a better value, so that the zero value holds none.
type extremes struct{ least, greatest cell.Word }

// rankOf sorts floats as integers. The result is neither 0 nor all ones, but for NaN.
func rankOf(v float64) uint64 {
	bits := math.Float64bits(v)
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}

func valueOf(rank uint64) float64 {
	return math.Float64frombits(rank ^ (uint64(int64(^rank)>>63) | 1<<63))
}

// widen is for the words' writer.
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
