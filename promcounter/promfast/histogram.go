package promfast

import (
	"math"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
	"github.com/atomiccounter/atomiccounter/striped"
)

// NewHistogram is prometheus.NewHistogram. The result is also a prometheus.ExemplarObserver.
//
// A histogram with both classic and native buckets is the client's own, and no faster,
// since nothing else keeps the two describing the same observations.
func NewHistogram(opts prometheus.HistogramOpts) prometheus.Histogram {
	return newHistogramFamily(opts, nil).newHistogram().(prometheus.Histogram)
}

// A histogramFamily is what the histograms of one vector share.
type histogramFamily struct {
	opts    prometheus.HistogramOpts
	clients *prometheus.HistogramVec // it makes the client's histograms, and keeps none
	desc    *prometheus.Desc
	layout  encode.Layout

	// shape is asked for each new histogram. It panics for bad options, as the client then does.
	shape func() histogramShape
}

// A histogramShape is what the client makes of the options. If it is neither classic
// nor native, the histograms must be the client's own.
type histogramShape struct {
	classic *striped.Histogram // an empty one with the bounds

	native        bool
	schema        int
	zeroThreshold float64
}

func newHistogramFamily(opts prometheus.HistogramOpts, labelNames []string) *histogramFamily {
	f := &histogramFamily{opts: opts, clients: prometheus.NewHistogramVec(opts, labelNames)}
	f.opts.ConstLabels = nil // the caller may change its map, and shadows need none
	f.desc = encode.DescOf(f.clients)
	f.layout = encode.NewLayout(f.desc, labelNames)
	f.shape = sync.OnceValue(func() histogramShape {
		return shapeOf(encode.Written(f.clientsHistogram(make([]string, len(labelNames)))).Histogram)
	})
	return f
}

func shapeOf(empty *dto.Histogram) histogramShape {
	if empty.Schema != nil {
		return histogramShape{native: len(empty.Bucket) == 0, schema: int(empty.GetSchema()), zeroThreshold: empty.GetZeroThreshold()}
	}
	var bounds []float64
	for _, bucket := range empty.Bucket {
		bounds = append(bounds, bucket.GetUpperBound())
	}
	classic, _ := striped.NewHistogram(append(bounds, math.Inf(1))) // nil for the odd bounds that only the client takes
	return histogramShape{classic: classic}
}

// clientsHistogram returns a new one each time. The vector's lock keeps calls apart.
func (f *histogramFamily) clientsHistogram(values []string) prometheus.Histogram {
	defer f.clients.Reset()
	return f.clients.WithLabelValues(values...).(prometheus.Histogram)
}

func (f *histogramFamily) newHistogram(values ...string) prometheus.Metric {
	shape := f.shape()
	switch {
	case shape.classic != nil:
		h := &classicHistogram{counts: shape.classic.New()}
		h.init(f, values)
		return h
	case shape.native:
		h := &nativeHistogram{counts: newSketch(shape.schema), zeroThreshold: shape.zeroThreshold}
		h.init(f, values)
		return h
	}
	return f.clientsHistogram(values)
}

// A histogram is what both kinds have beside their counts.
type histogram struct {
	series
	family *histogramFamily

	// shadow is one of the client's histograms, which checks, chooses and keeps exemplars
	// for this one. It is given only the observations that have one.
	shadow lazy[prometheus.Histogram]
}

func (h *histogram) init(f *histogramFamily, values []string) {
	h.series = newSeries(f.desc, f.layout.Pairs(values))
	h.family = f
}

func (h *histogram) keepExemplar(v float64, exemplar prometheus.Labels) {
	if exemplar != nil {
		shadow := *h.shadow.get(h.family.newShadow)
		shadow.(prometheus.ExemplarObserver).ObserveWithExemplar(v, exemplar)
	}
}

func (f *histogramFamily) newShadow() *prometheus.Histogram {
	opts := f.opts
	opts.NativeHistogramMaxBucketNumber = 0 // or it might reset
	if opts.NativeHistogramBucketFactor > 1 {
		opts.NativeHistogramBucketFactor = math.MaxFloat64 // its buckets are of no use
	}
	shadow := prometheus.NewHistogram(opts)
	return &shadow
}

// exemplars returns the shadow's content, or nil. Read it before the counts, so that
// they include the observations of its exemplars.
func (h *histogram) exemplars() *dto.Histogram {
	shadow := h.shadow.Load()
	if shadow == nil {
		return nil
	}
	return encode.Written(*shadow).Histogram
}

// write completes counts, and puts them in out.
func (h *histogram) write(counts, exemplars *dto.Histogram, out *dto.Metric) {
	counts.CreatedTimestamp = h.created
	counts.Exemplars = exemplars.GetExemplars()
	for i, bucket := range exemplars.GetBucket() {
		if i == len(counts.Bucket) { // +Inf is listed only if it has an exemplar
			counts.Bucket = append(counts.Bucket, &dto.Bucket{UpperBound: bucket.UpperBound, CumulativeCount: counts.SampleCount})
		}
		counts.Bucket[i].Exemplar = bucket.Exemplar
	}
	out.Label = h.labels
	out.Histogram = counts
}

type classicHistogram struct {
	counts *striped.Histogram
	histogram
}

func (h *classicHistogram) Observe(v float64) { h.counts.Observe(v) }

func (h *classicHistogram) ObserveWithExemplar(v float64, exemplar prometheus.Labels) {
	h.Observe(v)
	h.keepExemplar(v, exemplar)
}

func (h *classicHistogram) Collect(ch chan<- prometheus.Metric) { ch <- h }

func (h *classicHistogram) Write(out *dto.Metric) error {
	exemplars := h.exemplars()
	h.write(encode.Classic(buckets.Classic(h.counts.Read())), exemplars, out)
	return nil
}
