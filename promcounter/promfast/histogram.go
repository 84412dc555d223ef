package promfast

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/tally"
	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
)

// NewHistogram is prometheus.NewHistogram. Unlike promauto's, it does not register the histogram.
// The result is also a prometheus.ExemplarObserver.
func NewHistogram(opts prometheus.HistogramOpts) prometheus.Histogram {
	opts.Buckets = slices.Clone(opts.Buckets)
	like := prometheus.NewHistogram(opts)
	return newShape(opts, like).newSeries(&naming{desc: like.Desc()}, nil).Value.metric.(prometheus.Histogram)
}

// histogramMaker returns the function that makes a vector's series. The client panics for bad
// options when it makes a series, and not before. So does this.
func histogramMaker(like *prometheus.HistogramVec, opts prometheus.HistogramOpts, labels int) func(*naming, []byte) *entry[prometheus.Observer] {
	shapeOnce := sync.OnceValue(func() *shape {
		return newShape(opts, like.WithLabelValues(make([]string, labels)...).(prometheus.Metric))
	})
	return func(n *naming, key []byte) *entry[prometheus.Observer] { return shapeOnce().newSeries(n, key) }
}

func (s *shape) newSeries(n *naming, key []byte) *entry[prometheus.Observer] {
	switch {
	case s.locator == nil:
		return newClientsHistogram(n, key, s)
	case s.isNative:
		return newNativeHistogram(n, key, s)
	}
	return newClassicHistogram(n, key, s)
}

// A shape is what the client makes of a histogram's options.
type shape struct {
	opts    prometheus.HistogramOpts
	locator *buckets.Locator // nil for the odd bounds that only the client takes, such as NaN
	bounds  []float64

	isNative      bool
	schema        int
	zeroThreshold float64
	maxExemplars  int // native ones
	exemplarTTL   time.Duration
}

func newShape(opts prometheus.HistogramOpts, like prometheus.Metric) *shape {
	empty := encode.Written(like).Histogram
	opts.ConstLabels = nil // the caller may change its map, and the family has the labels
	s := &shape{opts: opts, isNative: empty.Schema != nil, schema: int(empty.GetSchema()), zeroThreshold: empty.GetZeroThreshold()}
	for _, bucket := range empty.Bucket {
		s.bounds = append(s.bounds, bucket.GetUpperBound())
	}
	if _, err := buckets.FiniteBounds(append(slices.Clip(s.bounds), math.Inf(1))); err == nil {
		s.locator = buckets.NewLocator(s.bounds)
		s.bounds = s.locator.Bounds() // so that only one copy is kept
		s.opts.Buckets = nil
	}

	// These defaults are in the client's documentation. A time to live of -1 turns its exemplars off too.
	s.maxExemplars = cmp.Or(opts.NativeHistogramMaxExemplars, 10)
	s.exemplarTTL = cmp.Or(opts.NativeHistogramExemplarTTL, 5*time.Minute)
	if !s.isNative || s.exemplarTTL == -1 {
		s.maxExemplars = 0
	}
	return s
}

// bucketOf returns v's classic bucket.
func (s *shape) bucketOf(v float64) int {
	if v != v {
		return len(s.bounds)
	}
	return s.locator.Search(s.locator.Slot(v), v)
}

// A histogram is what both kinds have beside their counts.
type histogram struct {
	series[prometheus.Observer]
	shape     *shape
	exemplars lazy[histogramExemplars]
}

type histogramExemplars struct {
	classic []lazy[exemplarSlot] // for each bucket
	native  nativeExemplars
}

// ObserveWithExemplar implements prometheus.ExemplarObserver.
func (h *histogram) ObserveWithExemplar(v float64, labels prometheus.Labels) {
	isLive := h.entry.Value.life.noteWrite()
	if !isLive {
		h.successor().(prometheus.ExemplarObserver).ObserveWithExemplar(v, labels)
		return
	}
	h.entry.Value.metric.Observe(v)
	if labels != nil {
		h.keepExemplar(v, labels)
	}
}

func (h *histogram) keepExemplar(v float64, labels prometheus.Labels) {
	var buffer [exemplarOnStack]byte
	packed := packExemplar(buffer[:0], labels)
	all := h.exemplars.Load()
	if all == nil {
		all = h.exemplars.offer(&histogramExemplars{classic: make([]lazy[exemplarSlot], len(h.shape.bounds)+1)})
	}
	all.classic[h.shape.bucketOf(v)].get().store(v, packed)
	if h.shape.maxExemplars > 0 && v == v {
		all.native.store(v, packed, h.shape.maxExemplars, h.shape.exemplarTTL)
	}
}

// A reading is a histogram's content. Reading into one again reuses its memory.
type reading struct {
	encode.Histogram
	created int64 // in Unix nanoseconds
	counts  []uint64
	native  tally.NativeContent
}

// A readable is a histogram that is our own.
type readable interface{ read(to *reading) }

// beginRead reads the exemplars. They come before the counts, so that those include their observations.
func (h *histogram) beginRead(to *reading) {
	to.Histogram = encode.Histogram{Bounds: h.shape.bounds, Exemplars: to.Exemplars[:0], NativeExemplars: to.NativeExemplars[:0]}
	to.created = h.entry.Value.created
	if all := h.exemplars.Load(); all != nil {
		for i := range all.classic {
			to.Exemplars = append(to.Exemplars, all.classic[i].Load().load())
		}
		to.NativeExemplars = all.native.appendTo(to.NativeExemplars)
	}
}

var readings = sync.Pool{New: func() any { return new(reading) }}

func (h *classicHistogram) fingerprint() uint64 {
	r := readings.Get().(*reading)
	defer readings.Put(r)
	h.read(r)
	return r.Count
}

func (h *histogram) writeOwn(out *dto.Metric) error {
	r := readings.Get().(*reading)
	defer readings.Put(r)
	h.entry.Value.metric.(readable).read(r)
	extras := h.extras()
	out.Label = extras.labels
	out.Histogram = r.Message()
	out.Histogram.CreatedTimestamp = &extras.created
	if r.created != h.entry.Value.created { // it has been reset
		out.Histogram.CreatedTimestamp = timestamppb.New(time.Unix(0, r.created))
	}
	return nil
}

type classicHistogram struct {
	histogram
	counts tally.Histogram
}

func newClassicHistogram(n *naming, key []byte, s *shape) *entry[prometheus.Observer] {
	h, ownKey := withKey[classicHistogram](key)
	h.shape = s
	h.counts.Init(s.locator)
	return h.init(n, ownKey, h)
}

func (h *classicHistogram) Observe(v float64) {
	isLive := h.entry.Value.life.noteWrite()
	if isLive {
		h.counts.Observe(v, v, 1)
	} else {
		h.successor().Observe(v)
	}
}

func (h *classicHistogram) read(to *reading) {
	h.beginRead(to)
	to.counts = slices.Grow(to.counts[:0], len(to.Bounds)+1)[:len(to.Bounds)+1]
	to.Sum = h.counts.ReadInto(to.counts)
	to.Buckets = to.counts
	for _, n := range to.counts {
		to.Count += n
	}
}

// A clientsHistogram has bounds that only the client takes, and so is one of the client's
// under our labels.
type clientsHistogram struct {
	series[prometheus.Observer]
	counts prometheus.Histogram
}

func newClientsHistogram(n *naming, key []byte, s *shape) *entry[prometheus.Observer] {
	h, ownKey := withKey[clientsHistogram](key)
	h.counts = prometheus.NewHistogram(s.opts)
	if n.labels != nil {
		n.labels.leftToClient.Store(true)
	}
	return h.init(n, ownKey, h)
}

func (h *clientsHistogram) Observe(v float64) { h.ObserveWithExemplar(v, nil) }

func (h *clientsHistogram) ObserveWithExemplar(v float64, labels prometheus.Labels) {
	var target prometheus.Observer = h.counts
	isLive := h.entry.Value.life.noteWrite()
	if !isLive {
		target = h.successor()
	}
	target.(prometheus.ExemplarObserver).ObserveWithExemplar(v, labels)
}

func (h *clientsHistogram) fingerprint() uint64 {
	return encode.Written(h.counts).Histogram.GetSampleCount()
}

func (h *clientsHistogram) writeOwn(out *dto.Metric) error {
	err := h.counts.Write(out)
	out.Label = h.extras().labels
	return err
}
