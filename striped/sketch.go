package striped

import (
	"fmt"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/tally"
)

// A Sketch is a histogram that needs no bounds. It answers any quantile to within
// a relative error, for zero and every normal float64. Its buckets are those of
// Prometheus's native histograms and OpenTelemetry's exponential ones.
//
// The zero value is empty, and within 1.1%.
type Sketch tally.Sketch

// NewSketch returns an empty sketch whose quantiles are within relativeError of the
// truth: 0.01 means 1%. It takes the coarsest scale that is, from 33% to 0.14% in
// steps of about half. Each step doubles its memory. NewSketch panics if
// relativeError is less than the finest, 0.0013539.
func NewSketch(relativeError float64) *Sketch {
	s := new(tally.Sketch)
	s.Init(scaleFor("NewSketch", relativeError))
	return (*Sketch)(s)
}

func scaleFor(function string, relativeError float64) int {
	for scale := 0; scale <= buckets.FinestScale; scale++ {
		if buckets.RelativeErrorAt(scale) <= relativeError {
			return scale
		}
	}
	panic(fmt.Sprintf("striped: %s: relative error is %v, want 0.0013539 or more", function, relativeError))
}

// Observe records v. NaN and infinities are only counted, apart from the rest.
func (s *Sketch) Observe(v float64) { (*tally.Sketch)(s).Observe(v, v, 1, 0) }

// ObserveN records v, n times.
func (s *Sketch) ObserveN(v float64, n uint64) { (*tally.Sketch)(s).ObserveN(v, n) }

// Read returns what has been observed since the last Drain. The count, sum, extremes
// and buckets describe the same observations.
func (s *Sketch) Read() SketchSnapshot { return snapshotOf((*tally.Sketch)(s).Collect(tally.Leave)) }

// Drain is Read, and empties the sketch. Each observation goes to exactly one Drain.
// If one that races a Drain is an extreme of the next snapshot, that extreme is only
// known to be in the right bucket.
func (s *Sketch) Drain() SketchSnapshot { return snapshotOf((*tally.Sketch)(s).Collect(tally.Take)) }
