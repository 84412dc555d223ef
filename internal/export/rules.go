package export

import (
	"math"
	"slices"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/striped"
)

// A Number is the reading of a counter or a gauge.
type Number interface{ int64 | float64 }

// Level is the rule for amounts that can fall: a series is the sum of its keys.
func Level[N Number]() Rule[N] {
	return Rule[N]{Add: func(total, _, now N) N { return total + now }}
}

// Counter is the rule for amounts that only rise. A fall is a reset, as in
// Prometheus, so a total never falls. A reading that is not finite adds nothing.
func Counter[N Number]() Rule[N] {
	return Rule[N]{Counts: true, Add: func(total, before, now N) N {
		switch {
		case !finite(now):
			return total
		case now < before || !finite(before):
			return total + max(0, now)
		}
		return advance(total, before, now)
	}}
}

// advance adds now-before to total. If the key is all that the series has ever
// had, it does so without rounding.
func advance[N Number](total, before, now N) N {
	if total == before {
		return now
	}
	return total + (now - before)
}

func finite[N Number](n N) bool { return math.Abs(float64(n)) <= math.MaxFloat64 }

// Histogram is the rule for histograms. If any bucket has fallen, the program has
// drained the histogram, and all that it holds is new.
var Histogram = Rule[striped.Snapshot]{Counts: true, Add: addHistogram}

func addHistogram(total, before, now striped.Snapshot) striped.Snapshot {
	if !isPartOf(before, now) {
		before = striped.Snapshot{}
	}
	rise := buckets.Classic{Bounds: now.Bounds, Buckets: slices.Clone(now.Buckets), Count: now.Count - before.Count}
	for i, n := range before.Buckets {
		rise.Buckets[i] -= n
	}
	merged := buckets.MergeClassic(buckets.Classic(total), rise)
	if rise.Count > 0 {
		merged.Sum = advance(total.Sum, before.Sum, now.Sum)
	}
	return striped.Snapshot(merged)
}

func isPartOf(before, now striped.Snapshot) bool {
	return slices.EqualFunc(before.Buckets, now.Buckets, func(b, n uint64) bool { return b <= n })
}

// Highest and Lowest are the rules for a Max and a Min.
var (
	Highest = Rule[int64]{Add: func(total, _, now int64) int64 { return max(total, now) }}
	Lowest  = Rule[int64]{Add: func(total, _, now int64) int64 { return min(total, now) }}
)

// A QuotaState is a Quota's reading.
type QuotaState struct{ Used, Limit int64 }

// ReadQuota reads q.
func ReadQuota(q *striped.Quota) (s QuotaState) {
	s.Used, s.Limit = q.Read()
	return s
}

// Quota is the rule for quotas. A sum too large for an int64 is the largest one.
var Quota = Rule[QuotaState]{Add: func(total, _, now QuotaState) QuotaState {
	total.Used += min(now.Used, math.MaxInt64-total.Used)
	total.Limit += min(now.Limit, math.MaxInt64-total.Limit)
	return total
}}
