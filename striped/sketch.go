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
type Sketch struct {
	inner tally.Sketch // the only field: see tally.Inside
}

// NewSketch returns an empty sketch whose quantiles are within relativeError of the
// truth: 0.01 means 1%. It picks the coarsest scale that meets this error. The
// scales give 33% to 0.14%, and each halves the error and doubles the memory. NewSketch panics if
// relativeError is less than the finest, 0.0013539.
func NewSketch(relativeError float64) *Sketch {
	s := new(Sketch)
	s.inner.Init(scaleFor("NewSketch", relativeError))
	return s
}

func scaleFor(function string, relativeError float64) int {
	for scale := 0; scale <= buckets.FinestScale; scale++ {
		if buckets.RelativeErrorAt(scale) <= relativeError {
			return scale
		}
	}
	panic(fmt.Sprintf("striped: %s: relative error is %v, want 0.0013539 or more", function, relativeError))
}

// Observe records v. NaN and infinities are counted in NonFinite, and in nothing else.
func (s *Sketch) Observe(v float64) { s.inner.Observe(v, v, 1, 0) }

// ObserveN records v, n times.
func (s *Sketch) ObserveN(v float64, n uint64) { s.inner.ObserveN(v, n) }

// Read returns what has been observed since the last Drain. The count, sum, extremes
// and buckets describe the same observations.
func (s *Sketch) Read() SketchSnapshot { return snapshotOf(s.inner.Collect(tally.Leave)) }

// Drain is Read, and empties the sketch. Each observation goes to exactly one Drain.
// An observation that races a Drain may be the next snapshot's Min or Max. That figure
// is then only accurate to its bucket.
func (s *Sketch) Drain() SketchSnapshot { return snapshotOf(s.inner.Collect(tally.Take)) }
