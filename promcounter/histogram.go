package promcounter

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Histogram exports h as a classic histogram. The bounds are h's, so
// opts.Buckets must be empty or the same.
func Histogram(h *striped.Histogram, opts prometheus.HistogramOpts) prometheus.Collector {
	return lone(h, opts)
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

var classicOutput = output[export.HistogramTotal]{write: func(s export.HistogramTotal, out *dto.Metric) {
	h := encode.Histogram{Count: s.Content.Count, Sum: s.Content.Sum, Bounds: s.Content.Bounds, Buckets: s.Content.Buckets}
	out.Histogram = h.Message()
}}

// Sketch exports s as a native histogram. The text formats have no such thing, and
// show its count, its sum and a +Inf bucket. NaN and infinities are left out.
//
// A scrape lowers the resolution until at most opts.NativeHistogramMaxBucketNumber
// buckets are in use, or 160 if that is zero, and to any NativeHistogramBucketFactor.
// opts must have no Buckets, and no zero threshold above 0.
func Sketch(s *striped.Sketch, opts prometheus.HistogramOpts) prometheus.Collector {
	return lone(s, opts)
}

// Window exports all that w has ever observed, as [Sketch] does. Prometheus's queries choose
// a span of their own.
func Window(w *striped.Window, opts prometheus.HistogramOpts) prometheus.Collector {
	return lone(w, opts)
}

func checkNative(opts prometheus.HistogramOpts, labels []string) error {
	if len(opts.Buckets) > 0 || opts.NativeHistogramZeroThreshold > 0 {
		return errors.New("a striped.Sketch has no classic buckets, and no zero threshold")
	}
	return checkNoBucketLabel(opts, labels)
}

func nativeOutput(opts prometheus.HistogramOpts) output[export.SketchTotal] {
	maxBuckets := int64(cmp.Or(opts.NativeHistogramMaxBucketNumber, export.DefaultMaxBuckets))
	finest := math.MaxInt
	if opts.NativeHistogramBucketFactor > 1 {
		finest = encode.SchemaFor(opts.NativeHistogramBucketFactor)
	}
	return output[export.SketchTotal]{write: func(s export.SketchTotal, out *dto.Metric) {
		fitted := encode.Fit(s.Content.Coarsen(finest), maxBuckets)
		h := encode.Histogram{Count: fitted.Count, Sum: fitted.Sum, IsNative: true, Native: fitted}
		out.Histogram = h.Message()
	}}
}
