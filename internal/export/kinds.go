package export

import (
	"math"
	"slices"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/hook"
	"github.com/atomiccounter/atomiccounter/internal/tally"
	"github.com/atomiccounter/atomiccounter/striped"
)

// A Kind says how to read a metric of type F, and how its readings of type V make up a
// series. No reading is ever changed, so they may share memory.
type Kind[F, V any] struct {
	// read returns false if the metric has no value. last is the previous reading of a
	// kind that counts, or zero.
	read func(metric *F, last V, forDeltas bool) (now V, ok bool)

	rule[V]
}

// A rule says how readings make up a series.
type rule[V any] struct {
	merge func(parts []V) V

	// differ reports whether two readings of one metric are different. The first may be zero.
	differ func(before, now V) bool

	// rise returns what now has and before lacks. It is set for a kind that counts, whose
	// readings are running totals and never fall. A series of such a kind is the sum of
	// all its keys' rises. A series of any other kind is its keys' readings, merged.
	rise func(before, now V) V

	// These are set for histograms, whose readings and rises sum only the finite observations.
	// nonFinite returns the sum of the others that came after before, and that no Drain has
	// taken: 0, NaN or an infinity.
	nonFinite func(before, now V) float64
	sumOf     func(*V) *float64
}

// Counts reports whether the kind's series are running totals.
func (r rule[V]) Counts() bool { return r.rise != nil }

// A Number is the reading of a counter or a gauge.
type Number interface{ int64 | float64 }

// Int64 returns the kind for an Int64, as a counter or as a gauge.
func Int64(isCounter bool) Kind[atomiccounter.Int64, int64] {
	return number(isCounter, (*atomiccounter.Int64).Read, func(c *atomiccounter.Int64) int64 { return hook.Int64Total(c) })
}

// Float64 returns the kind for a Float64, as a counter or as a gauge.
func Float64(isCounter bool) Kind[striped.Float64, float64] {
	return number(isCounter, (*striped.Float64).Read, func(f *striped.Float64) float64 { return tally.Inside[tally.Sum](f).Total() })
}

// Approx returns the kind for an Approx, as a counter or as a gauge.
func Approx(isCounter bool) Kind[striped.Approx, int64] {
	return number(isCounter, (*striped.Approx).Read, (*striped.Approx).Read) // nothing resets it
}

// MapEntries returns the kind for a Map's keys, as counters or as gauges.
func MapEntries(isCounter bool) Kind[MapEntry, int64] {
	return number(isCounter, func(e *MapEntry) int64 { return e.value }, func(e *MapEntry) int64 { return e.total })
}

// InFlight returns the kind for an InFlight.
func InFlight() Kind[striped.InFlight, int64] { return level((*striped.InFlight).Read, sum) }

// Max returns the kind for a Max.
func Max() Kind[striped.Max, int64] { return extreme((*striped.Max).Read, slices.Max) }

// Min returns the kind for a Min.
func Min() Kind[striped.Min, int64] { return extreme((*striped.Min).Read, slices.Min) }

func number[F any, N Number](isCounter bool, value, total func(*F) N) Kind[F, N] {
	if !isCounter {
		return level(value, sum)
	}
	kind := level(total, sumOfAmounts)
	kind.rise = func(before, now N) N { return now - before }

	// Only a negative add lowers a running total. The reading then stays at its peak until
	// the total has passed that: if a counter fell, Prometheus would count all of it again.
	kind.read = func(metric *F, peak N, _ bool) (N, bool) {
		now := total(metric)
		if now > peak {
			return now, true
		}
		return peak, true
	}
	return kind
}

func level[F any, V comparable](read func(*F) V, merge func([]V) V) Kind[F, V] {
	return Kind[F, V]{
		read: func(metric *F, _ V, _ bool) (V, bool) { return read(metric), true },
		rule: rule[V]{merge: merge, differ: func(before, now V) bool { return before != now }},
	}
}

func extreme[F any](read func(*F) (int64, bool), merge func([]int64) int64) Kind[F, int64] {
	return Kind[F, int64]{
		read: func(metric *F, _ int64, _ bool) (int64, bool) { return read(metric) },
		rule: rule[int64]{merge: merge, differ: func(_, _ int64) bool { return true }}, // even 0 is a value
	}
}

func sum[N Number](parts []N) (total N) {
	for _, part := range parts {
		total += part
	}
	return total
}

// sumOfAmounts is sum for parts that are not negative.
func sumOfAmounts[N Number](parts []N) (total N) {
	for _, part := range parts {
		total = plusAmount(total, part)
	}
	return total
}

// plusAmount adds numbers that are not negative. An integer stops at the largest int64.
func plusAmount[N Number](a, b N) N {
	if a+b < 0 {
		return math.MaxInt64
	}
	return a + b
}

// A QuotaState is a Quota's reading.
type QuotaState struct{ Used, Limit int64 }

// Quota returns the kind for a Quota.
func Quota() Kind[striped.Quota, QuotaState] {
	read := func(q *striped.Quota) (s QuotaState) {
		s.Used, s.Limit = q.Read()
		return s
	}
	kind := level(read, func(parts []QuotaState) (total QuotaState) {
		for _, part := range parts {
			total.Used = plusAmount(total.Used, part.Used)
			total.Limit = plusAmount(total.Limit, part.Limit)
		}
		return total
	})
	kind.differ = func(before, now QuotaState) bool { return before.Used != now.Used } // an unused overflow has a limit too
	return kind
}

// These are the readings of a Histogram and a Sketch. Adapters use only their Content.
type (
	HistogramTotal = tally.Total[buckets.Classic]
	SketchTotal    = tally.Total[buckets.Sketch]
)

// DefaultMaxBuckets is the OpenTelemetry SDK's default size of an exponential
// histogram, and the limit of both adapters.
const DefaultMaxBuckets = 160

// Histogram returns the kind for a Histogram.
func Histogram() Kind[striped.Histogram, HistogramTotal] {
	return Kind[striped.Histogram, HistogramTotal]{
		read: func(h *striped.Histogram, last HistogramTotal, forDeltas bool) (HistogramTotal, bool) {
			return tally.Inside[tally.Histogram](h).Total(last, forDeltas), true
		},
		rule: rule[HistogramTotal]{
			merge:  mergeWith(buckets.MergeClassic),
			differ: func(before, now HistogramTotal) bool { return before.Content.Count != now.Content.Count },
			rise: func(before, now HistogramTotal) (rise HistogramTotal) {
				rise.Content = now.Content.Since(before.Content)
				rise.Content.Sum = now.Sum.FiniteSince(before.Sum)
				return rise
			},
			nonFinite: nonFiniteSince[buckets.Classic],
			sumOf:     func(t *HistogramTotal) *float64 { return &t.Content.Sum },
		},
	}
}

// Sketch returns the kind for a Sketch.
func Sketch() Kind[striped.Sketch, SketchTotal] {
	return sketchKind(func(s *striped.Sketch, last SketchTotal, forDeltas bool) SketchTotal {
		return tally.Inside[tally.Sketch](s).Total(last, forDeltas)
	})
}

// Window returns the kind for a Window, which is exported as a Sketch that was never drained.
func Window() Kind[striped.Window, SketchTotal] {
	return sketchKind(func(w *striped.Window, last SketchTotal, forDeltas bool) SketchTotal {
		return tally.Inside[tally.Window](w).Total(last, forDeltas)
	})
}

func sketchKind[F any](total func(metric *F, last SketchTotal, forDeltas bool) SketchTotal) Kind[F, SketchTotal] {
	return Kind[F, SketchTotal]{
		read: func(metric *F, last SketchTotal, forDeltas bool) (SketchTotal, bool) {
			return total(metric, last, forDeltas), true
		},
		rule: rule[SketchTotal]{
			merge:  mergeWith(buckets.MergeSketches),
			differ: func(before, now SketchTotal) bool { return before.Content.Count != now.Content.Count },
			rise: func(before, now SketchTotal) (rise SketchTotal) {
				rise.Content = now.Content.Since(before.Content)
				rise.Content.Sum = now.Sum.FiniteSince(before.Sum)
				return rise
			},
			nonFinite: nonFiniteSince[buckets.Sketch],
			sumOf:     func(t *SketchTotal) *float64 { return &t.Content.Sum },
		},
	}
}

func nonFiniteSince[C any](before, now tally.Total[C]) float64 {
	return now.Sum.NonFiniteSince(before.Sum)
}

func mergeWith[C any](merge func(...C) C) func([]tally.Total[C]) tally.Total[C] {
	return func(parts []tally.Total[C]) tally.Total[C] {
		contents := make([]C, len(parts))
		for i := range parts {
			contents[i] = parts[i].Content
		}
		return tally.Total[C]{Content: merge(contents...)}
	}
}
