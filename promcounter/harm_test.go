package promcounter_test

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

func captureLog(t *testing.T) *strings.Builder {
	var logged strings.Builder
	log.SetOutput(&logged)
	t.Cleanup(func() { log.SetOutput(os.Stderr) })
	return &logged
}

func TestOverReleasedQuotaIsScraped(t *testing.T) {
	q := striped.NewQuota(1000)
	registry := register(promcounter.Quota(q, gauge{Name: "q"}))
	testkit.OverRelease(q)
	scrapes(t, registry, `
# TYPE q_limit gauge
q_limit 1000
# TYPE q_used gauge
q_used 0
`)
	testkit.Panics(t, "released more than was acquired", func() { q.TryAcquire(1) })
}

func TestBadKeyGoesToOverflow(t *testing.T) {
	for bad, mistake := range map[string]string{"two words": "has 2 label values, want 1", "panic": "panic: no label"} {
		logged := captureLog(t)
		var m striped.Map[string]
		registry := register(promcounter.Map(&m, counter{Name: "m_total"}, []string{"a"}, func(key string) []string {
			if key == "panic" {
				panic("no label")
			}
			return strings.Split(key, " ")
		}))
		m.Add("good", 1)
		m.Add(bad, 5)
		const want = `
# TYPE m_overflow_total counter
m_overflow_total 5
# TYPE m_total counter
m_total{a="good"} 1
`
		scrapes(t, registry, want)
		testkit.Equal(t, "reports in "+logged.String(), strings.Count(logged.String(), mistake), 1)
		m.Delete(bad)
		scrapes(t, registry, want)
	}
}

func TestUnboundedMapHasNoOverflowUntilItIsUsed(t *testing.T) {
	var m striped.Map[float64]
	collector := promcounter.Map(&m, counter{Name: "m_total"}, []string{"a"}, func(x float64) []string { return []string{fmt.Sprint(x)} })
	m.Add(1, 7)
	testkit.Equal(t, "the one series", testutil.ToFloat64(collector), 7)
	var zero float64
	m.Add(zero/zero, 1)
	testkit.Equal(t, "series with a NaN key", testutil.CollectAndCount(collector), 2)
}

// Keys share series and overflow, and are deleted just after a scrape. The sum of
// increases is worked out as Prometheus does it.
func TestIncreasesSumToWhatWasAdded(t *testing.T) {
	captureLog(t)
	m := striped.NewMap[int](40)
	registry := register(promcounter.Map(m, counter{Name: "m_total"}, []string{"a"}, func(key int) []string {
		if key%10 == 9 {
			return nil
		}
		return []string{fmt.Sprint(key / 3)}
	}))
	random := rand.New(rand.NewPCG(1, 2))
	var added, counted float64
	var last map[string]float64
	collect := func() {
		families, err := registry.Gather()
		testkit.Equal(t, "the error", err, nil)
		now := map[string]float64{}
		for _, family := range families {
			for _, metric := range family.Metric {
				id, value := fmt.Sprint(family.GetName(), metric.Label), metric.Counter.GetValue()
				now[id] = value
				counted += value
				if value >= last[id] {
					counted -= last[id]
				}
			}
		}
		last = now
	}
	for range 300 {
		for range 20 {
			m.Add(random.IntN(60), 3)
			added += 3
		}
		collect()
		for range 10 {
			m.Delete(random.IntN(60))
		}
		collect()
	}
	testkit.Equal(t, "the sum of the increases", counted, added)
}

// withUnit sets opts.Unit, and skips the test if the client is too old for that.
func withUnit[O any](t *testing.T, opts O) O {
	unit := reflect.ValueOf(&opts).Elem().FieldByName("Unit")
	if !unit.IsValid() {
		t.Skip("this client has no units")
	}
	unit.SetString("bytes")
	return opts
}

func TestUnitStandsOnlyWhereTheNameEndsInIt(t *testing.T) {
	m := striped.NewMap[string](1)
	m.Add("key", 1)
	h, _ := striped.NewHistogram([]float64{1})
	registry := register(
		promcounter.Map(m, withUnit(t, counter{Name: "sent_bytes_total"}), []string{"a"}, itself),
		promcounter.Quota(striped.NewQuota(1), withUnit(t, gauge{Name: "held_bytes"})),
		promcounter.Histogram(h, withUnit(t, prometheus.HistogramOpts{Name: "size_bytes"})),
		promcounter.InFlight(new(striped.InFlight), withUnit(t, gauge{Name: "pending", Help: "\xff"})),
	)
	text, err := page(registry, promhttp.HandlerOpts{EnableOpenMetrics: true}, "application/openmetrics-text; version=1.0.0")
	testkit.Equal(t, "the error", err, nil)
	var units string
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "# UNIT") {
			units += line
		}
	}
	testkit.Equal(t, "the units", units, "# UNIT sent_bytes bytes\n# UNIT size_bytes bytes\n")
	testkit.Equal(t, "invalid UTF-8 on the page", strings.Contains(text, "\xff"), false)
}

func TestKeyThatKeepsFailingOverflowsOnce(t *testing.T) {
	captureLog(t)
	var m striped.Map[string]
	var labels []string
	registry := register(promcounter.Map(&m, counter{Name: "m_total"}, nil, func(string) []string { return labels }))
	m.Add("key", 100)
	for range 3 {
		labels = []string{"one too many"}
		scrapes(t, registry, "\n# TYPE m_overflow_total counter\nm_overflow_total 100\n")
		labels = nil
		scrapes(t, registry, "\n# TYPE m_overflow_total counter\nm_overflow_total 100\n# TYPE m_total counter\nm_total 0\n")
	}
}

func TestResetsLoseNothing(t *testing.T) {
	v, lone, m, k := striped.NewVec[string](1, newTenant), newTenant(), striped.NewMap[string](1), []string{"k"}
	registry := register(
		promcounter.Int64(&lone.count, counter{Name: "a_total"}),
		promcounter.Int64(&lone.count, gauge{Name: "gauge"}),
		promcounter.Float64(&lone.cost, counter{Name: "b_total"}),
		promcounter.Histogram(lone.histogram, histogram{Name: "c"}),
		promcounter.Sketch(&lone.sketch, histogram{Name: "d"}),
		promcounter.Field(v, func(m *tenant) *striped.Float64 { return &m.cost }, counter{Name: "e_total"}, k, itself),
		promcounter.Field(v, func(m *tenant) *striped.Sketch { return &m.sketch }, histogram{Name: "f"}, k, itself),
		promcounter.Map(m, counter{Name: "g_total"}, k, itself),
		promcounter.Window(&lone.window, histogram{Name: "h"}),
		promcounter.Field(v, func(m *tenant) *striped.Window { return &m.window }, histogram{Name: "i"}, k, itself),
	)
	for round := 1; round <= 3; round++ {
		for _, metrics := range []*tenant{lone, lone, v.Get("x"), v.Get("x"), v.Overflow()} {
			metrics.count.Swap(0)
			metrics.cost.Swap(0)
			metrics.histogram.Drain()
			metrics.sketch.Drain()
			metrics.use(100)
		}
		m.Delete("x")
		m.Add("x", 100)
		m.Add("overflows", 7)
		m.DrainOverflow()
		page, _ := scrape(registry)
		for series, want := range map[string]int{
			"a_total": 200 * round, "gauge": 100, "b_total": 100 * round, "c_count": 2 * round, "c_sum": 200 * round, "d_count": 2 * round,
			`e_total{k="x"}`: 100 * round, "e_overflow_total": 50 * round, `f_sum{k="x"}`: 200 * round, "f_overflow_count": round,
			`g_total{k="x"}`: 100 * round, "g_overflow_total": 7 * round, "h_count": 2 * round, `i_count{k="x"}`: 2 * round,
		} {
			if !strings.Contains(page, fmt.Sprintf("\n%s %d\n", series, want)) {
				t.Fatalf("%s is not %d in:\n%s", series, want, page)
			}
		}
	}
}

func TestOnlyLaterAddsFollowAChangeOfLabels(t *testing.T) {
	captureLog(t)
	var m striped.Map[string]
	labels := map[string][]string{"": {""}, "moves": {"a"}, "stays": {"b"}}
	registry := register(promcounter.Map(&m, counter{Name: "m_total"}, []string{"k"}, func(key string) []string { return labels[key] }))
	m.Add("moves", 1000)
	m.Add("stays", 10)
	scrapes(t, registry, "\n# TYPE m_total counter\nm_total{k=\"a\"} 1000\nm_total{k=\"b\"} 10\n")
	labels["moves"] = []string{"b"}
	m.Add("moves", 1)
	scrapes(t, registry, "\n# TYPE m_total counter\nm_total{k=\"b\"} 11\n")
	labels["moves"] = nil
	m.Add("moves", 2)
	scrapes(t, registry, "\n# TYPE m_overflow_total counter\nm_overflow_total 2\n# TYPE m_total counter\nm_total{k=\"b\"} 11\n")
}
