package promcounter_test

import (
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

type (
	gauge   = prometheus.GaugeOpts
	counter = prometheus.CounterOpts
)

func itself(key string) []string { return []string{key} }

func register(collectors ...prometheus.Collector) *prometheus.Registry {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collectors...)
	return registry
}

var helpLine = regexp.MustCompile(`(?m)^# HELP.*\n`)

// page returns what promhttp serves by default for the given Accept header.
func page(registry *prometheus.Registry, opts promhttp.HandlerOpts, accept string) (string, error) {
	request, reply := httptest.NewRequest("GET", "/metrics", nil), httptest.NewRecorder()
	request.Header.Set("Accept", accept)
	promhttp.HandlerFor(registry, opts).ServeHTTP(reply, request)
	if reply.Code != http.StatusOK {
		return "", errors.New(reply.Body.String())
	}
	return reply.Body.String(), nil
}

// scrape returns the text page without its help, once Prometheus's parser has passed it.
func scrape(registry *prometheus.Registry) (string, error) {
	text, err := page(registry, promhttp.HandlerOpts{}, "text/plain")
	decoder := expfmt.NewDecoder(strings.NewReader(text), expfmt.NewFormat(expfmt.TypeTextPlain))
	for err == nil {
		err = decoder.Decode(new(dto.MetricFamily))
	}
	if err != io.EOF {
		return "", err
	}
	return helpLine.ReplaceAllString(text, ""), nil
}

// scrapes checks two in a row, since the first must not drain anything.
func scrapes(t *testing.T, registry *prometheus.Registry, want string) {
	t.Helper()
	for range 2 {
		got, err := scrape(registry)
		testkit.Equal(t, "the scrape's error", err, nil)
		testkit.Equal(t, "the scrape", "\n"+got, want)
	}
}

func TestEachType(t *testing.T) {
	var (
		c           atomiccounter.Int64
		f           striped.Float64
		g           striped.InFlight
		high, empty striped.Max
		low         striped.Min
	)
	a, q := striped.NewApprox(100), striped.NewQuota(10)
	h, _ := striped.NewHistogram([]float64{1, 2})
	registry := register(
		promcounter.Int64(&c, gauge{Namespace: "a", Subsystem: "b", Name: "int", ConstLabels: prometheus.Labels{"k": "v"}}),
		promcounter.Float64(&f, counter{Name: "float_total"}),
		promcounter.Approx(a, counter{Name: "approx_total"}),
		promcounter.InFlight(&g, gauge{Name: "in_flight"}),
		promcounter.Max(&high, gauge{Name: "max"}),
		promcounter.Max(&empty, gauge{Name: "empty"}),
		promcounter.Min(&low, gauge{Name: "min"}),
		promcounter.Quota(q, gauge{Name: "slots"}),
		promcounter.Histogram(h, prometheus.HistogramOpts{Name: "latency", Buckets: []float64{1, 2, math.Inf(1)}}),
	)
	c.Add(-3)
	f.Add(0.5)
	a.Add(7)
	g.Inc()
	high.Observe(-8)
	low.Observe(9)
	q.TryAcquire(4)
	for _, v := range []float64{1, 2, 2, 5} {
		h.Observe(v)
	}
	scrapes(t, registry, `
# TYPE a_b_int gauge
a_b_int{k="v"} -3
# TYPE approx_total counter
approx_total 7
# TYPE float_total counter
float_total 0.5
# TYPE in_flight gauge
in_flight 1
# TYPE latency histogram
latency_bucket{le="1"} 1
latency_bucket{le="2"} 3
latency_bucket{le="+Inf"} 4
latency_sum 10
latency_count 4
# TYPE max gauge
max -8
# TYPE min gauge
min 9
# TYPE slots_limit gauge
slots_limit 10
# TYPE slots_used gauge
slots_used 4
`)
}

func TestMapKeysStayText(t *testing.T) {
	m := striped.NewMap[string](4)
	shared := make([]string, 2)
	registry := register(promcounter.Map(m, gauge{Name: "m", ConstLabels: prometheus.Labels{"k": "v"}}, []string{"z", "a"},
		func(key string) []string { shared[0], shared[1] = key, "same"; return shared }))
	for i, key := range []string{"x\xff", "x\xfe", "\"} 1\nevil 2", "", "one too many"} {
		m.Add(key, 1<<i)
	}
	scrapes(t, registry, `
# TYPE m gauge
m{a="same",k="v",z=""} 8
m{a="same",k="v",z="\"} 1\nevil 2"} 4
m{a="same",k="v",z="x�"} 3
# TYPE m_overflow gauge
m_overflow{k="v"} 16
`)
}

func TestRegisterRefuses(t *testing.T) {
	var c atomiccounter.Int64
	var empty, used striped.Map[string]
	used.Add("a b", 1)
	h, _ := striped.NewHistogram([]float64{1})
	ok := gauge{Name: "ok"}
	for _, bad := range []struct {
		cause     string
		collector prometheus.Collector
	}{
		{"not a valid metric name", promcounter.Int64(&c, gauge{})},
		{"not a valid metric name", promcounter.Int64(&c, gauge{Name: "\xff"})},
		{"not a valid metric name", promcounter.Quota(striped.NewQuota(1), gauge{})},
		{"not a valid label name", promcounter.Map(&empty, ok, []string{"__reserved"}, itself)},
		{"duplicate label names", promcounter.Map(&empty, gauge{Name: "ok", ConstLabels: prometheus.Labels{"a": "b"}}, []string{"a"}, itself)},
		{`ok: key "" has 1 label values, want 2`, promcounter.Map(&empty, ok, []string{"a", "b"}, itself)},
		{`key "a b" has 2 label values, want 0`, promcounter.Map(&used, ok, nil, strings.Fields)},
		{"label values is nil", promcounter.Map(&empty, ok, []string{"a"}, nil)},
		{"the metric is nil", promcounter.Map(nil, ok, []string{"a"}, itself)},
		{"the metric is nil", promcounter.Int64(nil, ok)},
		{"the metric is nil", promcounter.Histogram(nil, histogram{Name: "ok"})},
		{`label "le"`, promcounter.Histogram(h, histogram{Name: "ok", ConstLabels: prometheus.Labels{"le": "1"}})},
		{"not the histogram's bounds", promcounter.Histogram(h, histogram{Name: "ok", Buckets: []float64{2}})},
		{"native", promcounter.Histogram(h, histogram{Name: "ok", NativeHistogramBucketFactor: 1.1})},
	} {
		if err := prometheus.NewRegistry().Register(bad.collector); err == nil || !strings.Contains(err.Error(), bad.cause) {
			t.Errorf("got error %v, want %q", err, bad.cause)
		}
	}
	testkit.Panics(t, "made by NewQuota", func() { promcounter.Quota(new(striped.Quota), ok) })
}

func TestScrapesBesideWritersAndDeletes(t *testing.T) {
	var m striped.Map[string]
	registry := register(promcounter.Map(&m, counter{Name: "m_total"}, []string{"key"}, itself))
	for range 2 {
		defer testkit.InBackground(func() {
			_, err := registry.Gather()
			testkit.Equal(t, "the scrape's error", err, nil)
		})()
	}
	testkit.Churn(t, 4, 20_000, func(_, round int) {
		key := string(rune('a' + round%26))
		m.Add(key, 1+m.Delete(key))
	})
}
