package promfast_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

// A vector has the methods that all the vectors share. M is a series, and V is what
// currying returns.
type vector[M, V any] interface {
	prometheus.Collector
	WithLabelValues(...string) M
	With(prometheus.Labels) M
	GetMetricWithLabelValues(...string) (M, error)
	GetMetricWith(prometheus.Labels) (M, error)
	CurryWith(prometheus.Labels) (V, error)
	MustCurryWith(prometheus.Labels) V
	DeleteLabelValues(...string) bool
	Delete(prometheus.Labels) bool
	DeletePartialMatch(prometheus.Labels) int
	Reset()
}

var names = []string{"z", "a", "m"}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// A player makes random calls, most of them right, and logs every result.
type player[M, V any] struct {
	*rand.Rand
	write func(*rand.Rand, M)
	views []view[M, V]
	kept  []M
	log   []string
}

// A view is a vector, with the names that are not curried.
type view[M, V any] struct {
	vector[M, V]
	free []string
}

func (p *player[M, V]) value() string {
	if p.IntN(50) == 0 {
		return "\xff"
	}
	return pick(p.Rand, "", "x", "a long value with \"quotes\", and more than 32 bytes\n", strings.Repeat("é", 100))
}

func (p *player[M, V]) arguments(free []string) (values []string, labels prometheus.Labels) {
	labels = prometheus.Labels{}
	for _, name := range free {
		if p.IntN(30) == 0 {
			continue
		}
		if p.IntN(30) == 0 {
			name = pick(p.Rand, "unknown", "z")
		}
		values = append(values, p.value())
		labels[name] = values[len(values)-1]
	}
	if p.IntN(30) == 0 {
		values = append(values, "extra")
	}
	return values, labels
}

func (p *player[M, V]) note(results ...any) {
	text := fmt.Sprint(results...)
	if strings.Contains(text, "not valid UTF-8") && strings.HasPrefix(text, "label ") {
		text = "not valid UTF-8" // which label the client names depends on a map's order
	}
	p.log = append(p.log, text)
}

func (p *player[M, V]) use(series M, err error) {
	p.note(err)
	if err == nil {
		p.kept = append(p.kept, series)
		p.write(p.Rand, series)
	}
}

// notePanic must be deferred.
func (p *player[M, V]) notePanic() {
	if cause := recover(); cause != nil {
		p.log = append(p.log, fmt.Sprintf("panic: %T", cause))
		p.note(cause)
	}
}

func (p *player[M, V]) writeTo(series M) {
	defer p.notePanic()
	p.write(p.Rand, series)
}

func (p *player[M, V]) step() {
	defer p.notePanic()
	v := pick(p.Rand, p.views...)
	values, labels := p.arguments(v.free)
	switch n := p.IntN(100); {
	case n < 25:
		p.use(v.WithLabelValues(values...), nil)
	case n < 40:
		p.use(v.With(labels), nil)
	case n < 50:
		p.use(v.GetMetricWithLabelValues(values...))
	case n < 60:
		p.use(v.GetMetricWith(labels))
	case n < 85 && len(p.kept) > 0:
		p.write(p.Rand, p.kept[max(0, len(p.kept)-1-p.IntN(20))])
	case n < 89:
		p.note(v.DeleteLabelValues(values...))
	case n < 93:
		p.note(v.Delete(labels))
	case n < 95:
		p.note(v.DeletePartialMatch(prometheus.Labels{pick(p.Rand, "z", "a", "unknown"): p.value()}))
	case n < 99:
		p.curry(v)
	case p.IntN(4) == 0:
		v.Reset()
	}
}

func (p *player[M, V]) curry(v view[M, V]) {
	name, value := pick(p.Rand, "z", "a", "m", "unknown"), pick(p.Rand, "", "x")
	_, err := v.CurryWith(prometheus.Labels{name: value})
	p.note(err)
	curried := view[M, V]{vector: any(v.MustCurryWith(prometheus.Labels{name: value})).(vector[M, V])}
	for _, free := range v.free {
		if free != name {
			curried.free = append(curried.free, free)
		}
	}
	p.views = append(p.views, curried)
}

// A heater turns one of our series hot. It then gives the same writes to the client's series, so
// our side must play first. A nil heater is for metrics that have no cells.
type heater struct{ writes int }

func (h *heater) heat(t *testing.T, series any) {
	var write func()
	var parts int
	switch series := series.(type) {
	case prometheus.Observer:
		parts = 1
		write = func() { series.Observe(1) }
	case prometheus.Counter:
		parts = 2 // whole numbers, and fractions
		write = func() {
			series.Inc()
			series.Add(0.5)
		}
	}
	isOurs := reflect.TypeOf(series).Elem().PkgPath() == reflect.TypeFor[promfast.CounterVec]().PkgPath()
	if isOurs {
		testkit.SetProcs(t, 2) // with few Ps, a histogram soon pays for its cells
		h.writes = testkit.HeatUntil(func() bool { return testkit.HotParts(series) == parts }, write)
		return
	}
	for range h.writes {
		write()
	}
}

// play returns the log of a game, with the pages that were gathered along the way. One series
// turns hot just before a page, and so is on it whatever the game deletes later.
func play[M, V any](t *testing.T, seed uint64, h *heater, v vector[M, V], write func(*rand.Rand, M)) []string {
	registry := prometheus.NewPedanticRegistry()
	prometheus.WrapRegistererWith(prometheus.Labels{"wrapped": "yes"}, prometheus.WrapRegistererWithPrefix("p_", registry)).MustRegister(v)
	p := &player[M, V]{Rand: rand.New(rand.NewPCG(seed, 0)), write: write, views: []view[M, V]{{v, names}}}
	for step := range 1000 {
		p.step()
		if step == 299 && h != nil {
			series := v.WithLabelValues("x", "x", "x")
			h.heat(t, series)
			for range 100 {
				p.writeTo(series)
			}
		}
		if step%100 == 99 {
			p.log = append(p.log, pages(t, registry)...)
		}
	}
	return p.log
}

// pages returns a registry's content in each format. Timestamps must be there or not
// alike, and are then made equal.
func pages(t *testing.T, registry *prometheus.Registry) (lines []string) {
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, family := range families {
		family = proto.Clone(family).(*dto.MetricFamily)
		for _, m := range family.Metric {
			stamps := []*timestamppb.Timestamp{m.Counter.GetCreatedTimestamp(), m.Histogram.GetCreatedTimestamp(), m.Counter.GetExemplar().GetTimestamp()}
			for _, bucket := range m.Histogram.GetBucket() {
				stamps = append(stamps, bucket.Exemplar.GetTimestamp())
			}
			for _, exemplar := range m.Histogram.GetExemplars() {
				stamps = append(stamps, exemplar.Timestamp)
			}
			for _, stamp := range stamps {
				if stamp != nil {
					stamp.Seconds = min(stamp.Seconds, 1)
					stamp.Nanos = 0
				}
			}
		}
		expfmt.MetricFamilyToText(&text, family)
		expfmt.MetricFamilyToOpenMetrics(&text, family, expfmt.WithCreatedLines())
		expfmt.NewEncoder(&text, expfmt.NewFormat(expfmt.TypeProtoText)).Encode(family)
	}
	return strings.Split(text.String(), "\n")
}

func compare(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("after %q,\n got %q,\nwant %q", want[max(0, i-3):i], got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%d lines, want %d", len(got), len(want))
	}
}

func exemplar(random *rand.Rand) prometheus.Labels {
	return pick(random, nil, prometheus.Labels{}, prometheus.Labels{"trace": fmt.Sprint(random.IntN(99))},
		prometheus.Labels{"trace": strings.Repeat("x", 200)})
}

// The values are such that their sums are exact, in any order.
func add(random *rand.Rand, c prometheus.Counter) {
	v := pick(random, 0, 1, 3, 0.25, 1<<40, -1)
	switch random.IntN(100) {
	case 0:
		c.Add(pick(random, math.Inf(1), math.NaN()))
	default:
		pick(random, c.Inc, func() { c.Add(v) }, func() { c.(prometheus.ExemplarAdder).AddWithExemplar(v, exemplar(random)) })()
	}
}

func observe(random *rand.Rand, h prometheus.Observer) {
	v := math.Ldexp(float64(random.IntN(40)-8), random.IntN(16)-10)
	switch n := random.IntN(100); {
	case n == 0:
		h.Observe(pick(random, math.Inf(1), math.Inf(-1), math.NaN()))
	case n == 1:
		for range 1000 {
			h.Observe(v)
		}
	case n < 30:
		h.(prometheus.ExemplarObserver).ObserveWithExemplar(v, exemplar(random))
	default:
		h.Observe(v)
	}
}

func TestCountersMatchTheClient(t *testing.T) {
	opts := prometheus.CounterOpts{Namespace: "n", Name: "c_total", Help: "Help.", ConstLabels: prometheus.Labels{"k": "v"}}
	for seed := range uint64(20) {
		h := new(heater)
		compare(t, play(t, seed, h, promfast.NewCounterVec(opts, names), add), play(t, seed, h, prometheus.NewCounterVec(opts, names), add))
	}
}

func set(random *rand.Rand, g prometheus.Gauge) {
	v := pick(random, 0, 1, -3, 0.25, 1e6, 1<<40, math.Copysign(0, -1), math.Inf(-1))
	pick(random, g.Inc, g.Dec, func() { g.Set(v) }, func() { g.Add(v) }, func() { g.Sub(v) })()
}

func TestGaugesMatchTheClient(t *testing.T) {
	opts := prometheus.GaugeOpts{Name: "g", ConstLabels: prometheus.Labels{"k": "v"}}
	for seed := range uint64(10) {
		compare(t, play(t, seed, nil, promfast.NewGaugeVec(opts, names), set), play(t, seed, nil, prometheus.NewGaugeVec(opts, names), set))
	}
	compare(t,
		playAlone(t, nil, func() prometheus.Gauge { return promfast.NewGauge(opts) }, set),
		playAlone(t, nil, func() prometheus.Gauge { return prometheus.NewGauge(opts) }, set))
}

var histogramKinds = map[string]prometheus.HistogramOpts{
	"default buckets": {},
	"own buckets":     {Buckets: []float64{-1, 0, 0.5, 8, math.Inf(1)}},
	"only +Inf":       {Buckets: []float64{math.Inf(1)}},
	"-Inf":            {Buckets: []float64{math.Inf(-1), 1}},
	"unsorted":        {Buckets: []float64{2, 1}},
	"le":              {ConstLabels: prometheus.Labels{"le": "1"}},
	"native":          {NativeHistogramBucketFactor: 1.1},
	"finest":          {NativeHistogramBucketFactor: 1.0001, NativeHistogramMaxExemplars: -1},
	"coarse":          {NativeHistogramBucketFactor: 20, NativeHistogramZeroThreshold: -1},
	"zero threshold":  {NativeHistogramBucketFactor: 1.5, NativeHistogramZeroThreshold: 0.3},
	"three exemplars": {NativeHistogramBucketFactor: 1.1, NativeHistogramMaxExemplars: 3},
	"one exemplar":    {NativeHistogramBucketFactor: 1.1, NativeHistogramMaxExemplars: 1},
	"NaN":             {Buckets: []float64{1, math.NaN()}},
	"both kinds":      {NativeHistogramBucketFactor: 1.1, Buckets: []float64{1, 2}},
}

// heaterFor returns nil for the kinds that the client refuses, and those that we leave to it.
func heaterFor(kind string) *heater {
	switch kind {
	case "unsorted", "le", "-Inf", "NaN":
		return nil
	}
	return new(heater)
}

func TestHistogramsMatchTheClient(t *testing.T) {
	for name, opts := range histogramKinds {
		opts.Name = "h"
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				h := heaterFor(name)
				compare(t, play(t, seed, h, promfast.NewHistogramVec(opts, names), observe), play(t, seed, h, prometheus.NewHistogramVec(opts, names), observe))
			}
		})
	}
}

// playAlone is play for a metric with no labels. It is cold for half of the game.
func playAlone[M prometheus.Collector](t *testing.T, h *heater, create func() M, write func(*rand.Rand, M)) (log []string) {
	try := func(f func()) (ok bool) {
		defer func() { log = append(log, fmt.Sprint(recover())) }()
		f()
		return true
	}
	var metric M
	registry, random := prometheus.NewPedanticRegistry(), rand.New(rand.NewPCG(1, 2))
	registered := try(func() {
		metric = create()
		registry.MustRegister(metric)
	})
	if !registered {
		return log
	}
	for round := range 20 {
		if round == 10 && h != nil {
			h.heat(t, metric)
		}
		log = append(log, pages(t, registry)...)
		for range 10 {
			try(func() { write(random, metric) })
		}
	}
	return log
}

func TestSingleMetricsMatchTheClient(t *testing.T) {
	for _, opts := range []prometheus.CounterOpts{{Name: "c"}, {Name: "c", ConstLabels: prometheus.Labels{"k": "v"}}, {}} {
		h := new(heater)
		compare(t,
			playAlone(t, h, func() prometheus.Counter { return promfast.NewCounter(opts) }, add),
			playAlone(t, h, func() prometheus.Counter { return prometheus.NewCounter(opts) }, add))
	}
	write := func(random *rand.Rand, h prometheus.Histogram) { observe(random, h) }
	for name, opts := range histogramKinds {
		opts.Name = "h"
		h := heaterFor(name)
		compare(t,
			playAlone(t, h, func() prometheus.Histogram { return promfast.NewHistogram(opts) }, write),
			playAlone(t, h, func() prometheus.Histogram { return prometheus.NewHistogram(opts) }, write))
	}
}

// The client halves its resolution once in an observation, so it needs a few more to settle.
func TestBucketLimitEndsAtTheClientsResolution(t *testing.T) {
	opts := prometheus.HistogramOpts{Name: "h", NativeHistogramBucketFactor: 1.01, NativeHistogramMaxBucketNumber: 12}
	write := func(random *rand.Rand, h prometheus.Histogram) {
		v := float64(random.IntN(100_000))
		for range 12 {
			h.Observe(v)
		}
	}
	h := new(heater)
	compare(t,
		playAlone(t, h, func() prometheus.Histogram { return promfast.NewHistogram(opts) }, write),
		playAlone(t, h, func() prometheus.Histogram { return prometheus.NewHistogram(opts) }, write))
}
