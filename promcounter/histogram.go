package promcounter

import (
	"errors"
	"math"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Histogram exports h as a classic histogram. The bounds are h's, so
// opts.Buckets must be empty or the same.
func Histogram(h *striped.Histogram, opts prometheus.HistogramOpts) prometheus.Collector {
	f := describe(opts)
	if h == nil {
		return f.invalid(errNil)
	}
	err := checkClassic(h.Read().Bounds, opts, nil)
	if err != nil {
		return f.invalid(err)
	}
	return single(h, f, export.Always(h.Read), writeClassic)
}

func checkClassic(bounds []float64, opts prometheus.HistogramOpts, labels []string) error {
	if opts.NativeHistogramBucketFactor > 1 {
		return errors.New("a striped.Histogram cannot be a native histogram")
	}
	withInf := append(slices.Clip(bounds), math.Inf(1))
	if len(opts.Buckets) > 0 && !slices.Equal(opts.Buckets, bounds) && !slices.Equal(opts.Buckets, withInf) {
		return errors.New("opts.Buckets are not the histogram's bounds")
	}
	return checkNoBucketLabel(opts, labels)
}

func checkNoBucketLabel(opts prometheus.HistogramOpts, labels []string) error {
	if _, ok := opts.ConstLabels["le"]; ok || slices.Contains(labels, "le") {
		return errors.New(`a histogram cannot have the label "le"`)
	}
	return nil
}

func writeClassic(s striped.Snapshot, out *dto.Metric) {
	buckets := make([]dto.Bucket, len(s.Bounds))
	cumulative := make([]uint64, len(s.Bounds))
	out.Histogram = &dto.Histogram{SampleCount: &s.Count, SampleSum: &s.Sum, Bucket: make([]*dto.Bucket, len(buckets))}
	var count uint64
	for i := range buckets {
		count += s.Buckets[i]
		cumulative[i] = count
		buckets[i].UpperBound = &s.Bounds[i]
		buckets[i].CumulativeCount = &cumulative[i]
		out.Histogram.Bucket[i] = &buckets[i]
	}
}
