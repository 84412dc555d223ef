package promcounter

import (
	"errors"
	"math"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/striped"
)

// Histogram exports h as a classic histogram. The bounds are h's, so
// opts.Buckets must be empty or the same. For a histogram by route, register one
// for each, with the route in opts.ConstLabels.
func Histogram(h *striped.Histogram, opts prometheus.HistogramOpts) prometheus.Collector {
	f := family{Opts: prometheus.Opts{
		Namespace: opts.Namespace, Subsystem: opts.Subsystem, Name: opts.Name,
		Help: opts.Help, Unit: opts.Unit, ConstLabels: opts.ConstLabels,
	}}
	if err := checkHistogram(h, opts); err != nil {
		return f.invalid(err)
	}
	desc := f.desc(nil)
	return &collector{desc, func(ch chan<- prometheus.Metric) {
		s := h.Read()
		cumulative, below := make(map[float64]uint64, len(s.Bounds)), uint64(0)
		for i, bound := range s.Bounds {
			below += s.Buckets[i]
			cumulative[bound] = below
		}
		ch <- prometheus.MustNewConstHistogram(desc, s.Count, s.Sum, cumulative)
	}}
}

func checkHistogram(h *striped.Histogram, opts prometheus.HistogramOpts) error {
	if h == nil {
		return errNil
	}
	if _, ok := opts.ConstLabels["le"]; ok {
		return errors.New(`a histogram cannot have the label "le"`)
	}
	if opts.NativeHistogramBucketFactor > 1 {
		return errors.New("a striped.Histogram cannot be a native histogram")
	}
	bounds := h.Read().Bounds
	if len(opts.Buckets) > 0 && !slices.Equal(opts.Buckets, bounds) && !slices.Equal(opts.Buckets, append(bounds, math.Inf(1))) {
		return errors.New("opts.Buckets are not the histogram's bounds")
	}
	return nil
}
