package promfast

import (
	"math"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/tally"
	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
	"github.com/atomiccounter/atomiccounter/striped"
)

type nativeHistogram struct {
	counts        *striped.Sketch
	zeroThreshold float64
	unusual       lazy[unusual]
	histogram
}

// unusual holds what the client records and a Sketch does not.
type unusual struct {
	nearZero           striped.Float64 // the sum of what counted as zero
	nans, above, below atomic.Uint64   // NaN, +Inf and -Inf
}

// newSketch returns a sketch with the given schema, or its coarsest.
func newSketch(schema int) *striped.Sketch {
	growth := striped.SketchSnapshot{Scale: schema}.Bound(1)
	return striped.NewSketch((growth - 1) / (growth + 1))
}

func (h *nativeHistogram) Observe(v float64) {
	size := math.Abs(v)
	if size > h.zeroThreshold && size <= math.MaxFloat64 || v == 0 {
		h.counts.Observe(v)
		return
	}
	u := h.unusual.get(zero)
	switch {
	case math.IsNaN(v):
		u.nans.Add(1)
	case min(size, math.MaxFloat64) <= h.zeroThreshold:
		h.counts.Observe(0)
		u.nearZero.Add(v)
	case v > 0:
		u.above.Add(1)
	default:
		u.below.Add(1)
	}
}

func (h *nativeHistogram) ObserveWithExemplar(v float64, exemplar prometheus.Labels) {
	h.Observe(v)
	h.keepExemplar(v, exemplar)
}

func (h *nativeHistogram) Collect(ch chan<- prometheus.Metric) { ch <- h }

func (h *nativeHistogram) Write(out *dto.Metric) error {
	exemplars := h.exemplars()
	s := (*tally.Sketch)(h.counts).Collect(tally.Leave).Coarsen(h.family.shape().schema)
	if u := h.unusual.Load(); u != nil {
		u.addTo(&s)
	}
	if limit := h.family.opts.NativeHistogramMaxBucketNumber; limit > 0 {
		s = encode.Fit(s, int64(limit))
	}
	counts, err := encode.Native(s, h.zeroThreshold)
	if err != nil {
		return err
	}
	h.write(counts, exemplars, out)
	return nil
}

// addTo counts as the client does: an infinity has the bucket after the largest float's,
// and NaN has none.
func (u *unusual) addTo(s *buckets.Sketch) {
	infinite := int(math.Ldexp(1024, s.Scale)) + 1
	s.Sum += u.nearZero.Read()
	if n := u.above.Load(); n > 0 {
		s.Positive = append(s.Positive, buckets.Bucket{Index: infinite, Count: n})
		s.Count += n
		s.Sum += math.Inf(1)
	}
	if n := u.below.Load(); n > 0 {
		s.Negative = append(s.Negative, buckets.Bucket{Index: infinite, Count: n})
		s.Count += n
		s.Sum += math.Inf(-1)
	}
	if n := u.nans.Load(); n > 0 {
		s.Count += n
		s.Sum = math.NaN()
	}
}
