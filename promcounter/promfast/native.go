package promfast

import (
	"math"
	"sync"
	"time"
	"weak"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/tally"
	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
)

// A nativeHistogram has native buckets, and may have classic ones too.
//
// Its bucket limit is checked when the base gains a bucket, and at each scrape, which also sees
// the buckets that are only in cells. The remedies are the client's, in its order:
//
//  1. Reset, if the last reset was NativeHistogramMinResetDuration ago.
//  2. Widen the zero bucket, up to NativeHistogramMaxZeroThreshold.
//  3. Halve the resolution.
//
// After either of the last two, a timer resets it once that duration is up.
type nativeHistogram struct {
	histogram
	counts tally.Native

	mu               sync.Mutex // held to read or remedy; a write only ever tries it
	zeroThreshold    float64    // as widened; a write needs only the shape's
	lastReset        time.Time
	resetIsScheduled bool
	dropped          uint64 // the observations that resets have taken
}

func newNativeHistogram(n *naming, key []byte, s *shape) *entry[prometheus.Observer] {
	h, ownKey := withKey[nativeHistogram](key)
	h.shape = s
	classicBuckets := 0
	if len(s.bounds) > 0 {
		classicBuckets = len(s.bounds) + 1
	}
	h.counts.Init(max(0, s.schema), classicBuckets, s.bucketLimit(), h)
	if s.schema < 0 {
		h.counts.Coarsen(s.firstGrain())
	}
	e := h.init(n, ownKey, h)
	h.zeroThreshold = s.zeroThreshold
	h.lastReset = time.Now()
	e.Value.created = h.lastReset.UnixNano()
	return e
}

// firstGrain is for the schemas below 0, which are coarser than any cell.
func (s *shape) firstGrain() buckets.Grain { return buckets.Grain{Steps: int32(max(0, -s.schema))} }

// bucketLimit returns 0 for none.
func (s *shape) bucketLimit() int {
	return int(min(s.opts.NativeHistogramMaxBucketNumber, math.MaxInt32))
}

func (h *nativeHistogram) Observe(v float64) {
	isLive := h.entry.Value.life.noteWrite()
	if !isLive {
		h.successor().Observe(v)
		return
	}
	s := h.shape
	countAs := v
	if size := math.Abs(v); size <= s.zeroThreshold || size > math.MaxFloat64 && s.zeroThreshold >= math.MaxFloat64 {
		countAs = 0
	}
	classic := 0
	if len(s.bounds) > 0 {
		classic = s.bucketOf(v)
	}
	h.counts.Observe(v, countAs, classic)
}

// OverLimit implements [tally.Limiter]. If mu is held, the next new bucket or scrape will do.
func (h *nativeHistogram) OverLimit(v float64) {
	locked := h.mu.TryLock()
	if !locked {
		return
	}
	defer h.mu.Unlock()
	r := readings.Get().(*reading)
	defer readings.Put(r)
	h.counts.Read(&r.native)
	if h.isOverLimit(&r.native) && h.mayReset() {
		h.reset()
		h.Observe(v) // as in the client, the observation that caused the reset outlives it
		return
	}
	h.remedy(&r.native)
}

func (h *nativeHistogram) isOverLimit(content *tally.NativeContent) bool {
	limit := h.shape.bucketLimit()
	return limit > 0 && content.InUse() > limit
}

func (h *nativeHistogram) mayReset() bool {
	least := h.shape.opts.NativeHistogramMinResetDuration
	return least != 0 && !h.resetIsScheduled && time.Since(h.lastReset) >= least
}

// reset is for the holder of mu.
func (h *nativeHistogram) reset() {
	var content tally.NativeContent
	h.counts.Read(&content)
	h.dropped += content.Count
	h.counts.Reset(h.shape.firstGrain())
	h.zeroThreshold = h.shape.zeroThreshold
	h.lastReset = time.Now()
	h.resetIsScheduled = false
}

// remedy lowers the number of buckets until it is within the limit, or can fall no further. It
// keeps content up to date. The caller holds mu.
func (h *nativeHistogram) remedy(content *tally.NativeContent) {
	for h.isOverLimit(content) {
		h.scheduleReset()
		grain, widened := h.widenZero(content)
		if !widened {
			if content.Scale <= encode.CoarsestSchema {
				return
			}
			grain.Steps++
		}
		h.counts.Coarsen(grain)
		h.counts.Read(content)
	}
}

// widenZero raises the zero threshold past the buckets nearest to it, until the rest are within
// the limit or it may rise no further. It returns the grain for that threshold.
func (h *nativeHistogram) widenZero(content *tally.NativeContent) (grain buckets.Grain, widened bool) {
	grain = h.counts.Grain()
	positive, negative := content.Positive, content.Negative
	first := func(list []buckets.Bucket) int {
		if len(list) == 0 {
			return math.MaxInt
		}
		return list[0].Index
	}
	for len(positive)+len(negative) > h.shape.bucketLimit() {
		index := min(first(positive), first(negative))
		threshold := buckets.Bound(index, content.Scale)
		if !(threshold <= h.shape.opts.NativeHistogramMaxZeroThreshold) || math.IsInf(threshold, 1) {
			break
		}
		h.zeroThreshold = threshold
		grain = grain.WithZeroUpTo(index)
		if first(positive) == index {
			positive = positive[1:]
		}
		if first(negative) == index {
			negative = negative[1:]
		}
	}
	return grain, grain != h.counts.Grain()
}

func (h *nativeHistogram) scheduleReset() {
	least := h.shape.opts.NativeHistogramMinResetDuration
	if least <= 0 || h.resetIsScheduled {
		return
	}
	h.resetIsScheduled = true
	unlessFreed := weak.Make(h) // the timer must not keep a deleted series alive
	time.AfterFunc(least-time.Since(h.lastReset), func() {
		h := unlessFreed.Value()
		if h == nil {
			return
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.reset()
	})
}

func (h *nativeHistogram) read(to *reading) {
	h.beginRead(to)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.counts.Read(&to.native)
	h.remedy(&to.native) // a reset that is due waits until after this scrape

	to.created = h.lastReset.UnixNano()
	to.Count = to.native.Count
	to.Sum = to.native.Sum
	to.Buckets = to.native.Classic
	to.IsNative = true
	to.Native = to.native.Sketch
	to.ZeroThreshold = h.zeroThreshold
}

// fingerprint does not change with a reset, which is no write.
func (h *nativeHistogram) fingerprint() uint64 {
	r := readings.Get().(*reading)
	defer readings.Put(r)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.counts.Read(&r.native)
	return h.dropped + r.native.Count
}
