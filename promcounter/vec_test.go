package promcounter_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

type histogram = prometheus.HistogramOpts

type tenant struct {
	count     atomiccounter.Int64
	cost      striped.Float64
	active    striped.InFlight
	high      striped.Max
	low       striped.Min
	sketch    striped.Sketch
	window    striped.Window
	approx    *striped.Approx
	quota     *striped.Quota
	histogram *striped.Histogram
}

func newTenant() *tenant {
	return &tenant{approx: striped.NewApprox(8), quota: striped.NewQuota(10), histogram: striped.MustHistogram([]float64{2})}
}

func (m *tenant) use(n int64) {
	m.count.Add(n)
	m.cost.Add(float64(n) / 2)
	m.active.Inc()
	m.high.Observe(n)
	m.low.Observe(n)
	m.sketch.Observe(float64(n))
	m.window.Observe(float64(n))
	m.approx.Add(n)
	m.quota.TryAcquire(n)
	m.histogram.Observe(float64(n))
}

func lowerCase(key string) []string { return []string{strings.ToLower(key)} }

// Two keys share a series, one has come and gone, and one has overflowed.
func TestEachTypeInAVec(t *testing.T) {
	v, k := striped.NewVec[string](2, newTenant), []string{"k"}
	registry := register(
		promcounter.Field(v, func(m *tenant) *atomiccounter.Int64 { return &m.count }, counter{Name: "a_total"}, k, lowerCase),
		promcounter.Field(v, func(m *tenant) *striped.Float64 { return &m.cost }, counter{Name: "b_total"}, k, lowerCase),
		promcounter.Field(v, func(m *tenant) *striped.InFlight { return &m.active }, gauge{Name: "c"}, k, lowerCase),
		promcounter.Field(v, func(m *tenant) *striped.Max { return &m.high }, gauge{Name: "d"}, k, lowerCase),
		promcounter.Field(v, func(m *tenant) *striped.Min { return &m.low }, gauge{Name: "e"}, k, lowerCase),
		promcounter.Field(v, func(m *tenant) *striped.Sketch { return &m.sketch }, histogram{Name: "f"}, k, lowerCase),
		promcounter.Field(v, func(m *tenant) *striped.Approx { return m.approx }, gauge{Name: "g"}, k, lowerCase),
		promcounter.Field(v, func(m *tenant) *striped.Quota { return m.quota }, gauge{Name: "h"}, k, lowerCase),
		promcounter.Field(v, func(m *tenant) *striped.Histogram { return m.histogram }, histogram{Name: "i"}, k, lowerCase),
	)
	v.Get("gone").use(9)
	page, _ := scrape(registry)
	testkit.Equal(t, "series of the first key", strings.Count(page, `k="gone"`), 15)
	v.Delete("gone")
	v.Get("x").use(1)
	v.Get("X").use(3)
	v.Get("extra").use(5)

	page, err := scrape(registry)
	testkit.Equal(t, "the error", err, nil)
	var samples []string
	for line := range strings.Lines(page) {
		if line[0] != '#' {
			samples = append(samples, strings.TrimSpace(line))
		}
	}
	testkit.Equal(t, "the samples", strings.Join(samples, "; "), `a_overflow_total 5; a_total{k="x"} 4; `+
		`b_overflow_total 2.5; b_total{k="x"} 2; c{k="x"} 2; c_overflow 1; d{k="x"} 3; d_overflow 5; e{k="x"} 1; e_overflow 5; `+
		`f_bucket{k="x",le="+Inf"} 2; f_sum{k="x"} 4; f_count{k="x"} 2; f_overflow_bucket{le="+Inf"} 1; f_overflow_sum 5; f_overflow_count 1; `+
		`g{k="x"} 4; g_overflow 5; h_limit{k="x"} 20; h_limit_overflow 10; h_used{k="x"} 4; h_used_overflow 5; `+
		`i_bucket{k="x",le="2"} 1; i_bucket{k="x",le="+Inf"} 2; i_sum{k="x"} 4; i_count{k="x"} 2; `+
		`i_overflow_bucket{le="2"} 0; i_overflow_bucket{le="+Inf"} 1; i_overflow_sum 5; i_overflow_count 1`)

	v.Delete("X") // the shared series must not fall, or Prometheus would count x again
	page, _ = scrape(registry)
	for _, kept := range []string{`a_total{k="x"} 4`, `f_count{k="x"} 2`, `i_count{k="x"} 2`, `c{k="x"} 1`} {
		testkit.Equal(t, kept, strings.Contains(page, kept+"\n"), true)
	}
}

func TestBadFieldLeavesOutOneKey(t *testing.T) {
	logged := captureLog(t)
	v := striped.NewVec[string](9, newTenant)
	registry := register(promcounter.Field(v, func(m *tenant) *striped.Approx { return m.approx }, gauge{Name: "g"}, []string{"k"}, itself))
	v.Get("bad").approx = nil
	v.Get("good").use(1)
	scrapes(t, registry, "\n# TYPE g gauge\ng{k=\"good\"} 1\n# TYPE g_overflow gauge\ng_overflow 0\n")
	testkit.Equal(t, "reports in "+logged.String(), strings.Count(logged.String(), `key "bad": panic`), 1)
}

func TestRegisterRefusesAVec(t *testing.T) {
	k := []string{"k"}
	var sketches striped.Vec[string, striped.Sketch]
	for cause, collector := range map[string]prometheus.Collector{
		"takes HistogramOpts":  promcounter.Vec(&sketches, gauge{Name: "ok"}, k, itself),
		"no other type does":   promcounter.Vec(new(striped.Vec[string, striped.Max]), histogram{Name: "ok"}, k, itself),
		"cannot be a counter":  promcounter.Vec(new(striped.Vec[string, striped.Max]), counter{Name: "ok"}, k, itself),
		"made by NewHistogram": promcounter.Vec(new(striped.Vec[string, striped.Histogram]), histogram{Name: "ok"}, k, itself),
		`label "le"`:           promcounter.Vec(&sketches, histogram{Name: "ok"}, []string{"le"}, itself),
		"no classic buckets":   promcounter.Sketch(new(striped.Sketch), histogram{Name: "ok", Buckets: []float64{1}}),
		"want 0":               promcounter.Vec(&sketches, histogram{Name: "ok"}, nil, itself),
		"the metric is nil":    promcounter.Vec[string, striped.Sketch](nil, histogram{Name: "ok"}, k, itself),
	} {
		if err := prometheus.NewRegistry().Register(collector); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got error %v, want %q", err, cause)
		}
	}
}

func gathered(t *testing.T, collector prometheus.Collector) *dto.Histogram {
	families, err := register(collector).Gather()
	testkit.Equal(t, "the error", err, nil)
	return families[0].Metric[0].Histogram
}

func buckets(h *dto.Histogram) string {
	return fmt.Sprint(h.GetSchema(), h.GetSampleCount(), h.GetZeroCount(), h.PositiveSpan, h.PositiveDelta, h.NegativeSpan, h.NegativeDelta)
}

// Each boundary, and the floats on both sides of it, in unequal numbers.
func TestSketchHasTheClientsBuckets(t *testing.T) {
	for schema := -4; schema <= 8; schema++ {
		opts := histogram{
			Name: "h", NativeHistogramBucketFactor: math.Exp2(math.Exp2(-float64(schema))) * 1.0001,
			NativeHistogramZeroThreshold: -1, NativeHistogramMaxBucketNumber: 1 << 20,
		}
		ours, client := striped.NewSketch(0.00136), prometheus.NewHistogram(opts)
		finest := ours.Read()
		for _, exponent := range []int{-1060, -1023, -1022, -30, -1, 0, 1, 1023} {
			for index := exponent << 8; index <= (exponent+1)<<8; index++ {
				bound := min(finest.Bound(index), math.Nextafter(math.MaxFloat64, 0))
				for i, v := range []float64{math.Nextafter(bound, 0), bound, math.Nextafter(bound, math.MaxFloat64), -bound, 0} {
					for range 1 + (i+index)&3 {
						ours.Observe(v)
						client.Observe(v)
					}
				}
			}
		}
		want := gathered(t, client)
		testkit.Equal(t, "the schema", int(want.GetSchema()), schema)
		if buckets(gathered(t, promcounter.Sketch(ours, opts))) != buckets(want) {
			t.Errorf("the buckets differ at schema %d", schema)
		}
	}
}

func TestSketchIsMergedDownToTheLimit(t *testing.T) {
	var s striped.Sketch
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		s.Observe(math.Pow(10, 4*random.Float64()))
	}
	for limit, schema := range map[uint32]int32{0: 3, 1000: 5, 20: 0} {
		h := gathered(t, promcounter.Sketch(&s, histogram{Name: "h", NativeHistogramMaxBucketNumber: limit}))
		testkit.Equal(t, "the schema", h.GetSchema(), schema)
		testkit.Equal(t, "the count", h.GetSampleCount(), 10_000)
	}
}
