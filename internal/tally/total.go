package tally

import (
	"time"

	"github.com/atomiccounter/atomiccounter/internal/floatsum"
)

// Began is a time before any observation: this package initialises before it can be used.
var Began = time.Now()

// A Total is everything that a histogram or a sketch has ever observed, whatever has been
// taken from it. Its slices are shared, and must not be changed.
type Total[C any] struct {
	Content C                // its sum is that of the finite observations
	Sum     floatsum.Running // has a NaN or an infinity until that is taken
}

// isFinal reports whether t can change only by new observations. A Take could also cure its sum.
func (t *Total[C]) isFinal() bool { return t.Sum.NonFiniteSince(floatsum.Running{}) == 0 }

// A sumHistory holds the part of a histogram's or a sketch's running sum that has left the
// base and the cells. The sum that is still there is the open segment.
//
// Every Take closes that segment. So does a reader that needs the next one to start from
// zero, so that a huge or NaN term cannot spoil its later readings.
type sumHistory struct {
	closed floatsum.Running
	atTake floatsum.Running // closed, as of the last Take
}

// record notes a reading of the open segment. It returns the sum since the last Take, and
// the running sum. h may be nil if the reading leaves everything in place.
func (h *sumHistory) record(open *floatsum.Segment, r reading) (sinceTake float64, running floatsum.Running) {
	if h == nil {
		return open.Rounded(), running.Open(open)
	}
	if r.sum == Take {
		h.closed = h.closed.Close(open)
		running = h.closed
	} else {
		running = h.closed.Open(open)
	}
	sinceTake = running.Since(h.atTake)
	if r.counts == Take {
		h.closed = h.closed.WithoutNonFinite()
		h.atTake = h.closed
	}
	return sinceTake, running
}

// addTaken adds a segment to the running sum, but not to the sum since the last Take.
func (h *sumHistory) addTaken(segment *floatsum.Segment) {
	h.closed = h.closed.Close(segment).WithoutNonFinite()
	h.atTake = h.atTake.Close(segment).WithoutNonFinite()
}

// A reading says what a reader does with the counts, and with the sum. It cannot take the
// counts and leave the sum.
type reading struct{ counts, sum Access }

var (
	leaveAll = reading{counts: Leave, sum: Leave}
	takeSum  = reading{counts: Leave, sum: Take}
)

// forTotal returns the reading for a Total, given the sum in the base. Only a base can
// hold a sum that is not finite, and the difference of two such sums would mean nothing.
func forTotal(base *sumWords, forDeltas bool) reading {
	if forDeltas || !floatsum.IsFinite(base.load().High) {
		return takeSum
	}
	return leaveAll
}
