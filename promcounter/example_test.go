package promcounter_test

import (
	"fmt"
	"net/http/httptest"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/promcounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

func Example() {
	type reply struct {
		route string
		code  int
	}
	var hits atomiccounter.Int64
	replies := striped.NewMap[reply](1000)

	registry := prometheus.NewRegistry()
	registry.MustRegister(
		promcounter.Int64(&hits, prometheus.CounterOpts{Name: "hits_total", Help: "Cache hits."}),
		promcounter.Map(replies, prometheus.CounterOpts{Name: "replies_total", Help: "Replies."},
			[]string{"route", "code"}, func(r reply) []string { return []string{r.route, strconv.Itoa(r.code)} }),
	)
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})

	hits.Inc()
	replies.Add(reply{"/users", 200}, 1)

	page := httptest.NewRecorder()
	handler.ServeHTTP(page, httptest.NewRequest("GET", "/metrics", nil))
	fmt.Print(page.Body)
	// Output:
	// # HELP hits_total Cache hits.
	// # TYPE hits_total counter
	// hits_total 1
	// # HELP replies_overflow_total The part of replies_total that no label value took.
	// # TYPE replies_overflow_total counter
	// replies_overflow_total 0
	// # HELP replies_total Replies.
	// # TYPE replies_total counter
	// replies_total{code="200",route="/users"} 1
}

func ExampleOpts() {
	var queued atomiccounter.Int64
	registry := prometheus.NewRegistry()
	registry.MustRegister(promcounter.Int64(&queued, prometheus.GaugeOpts{Name: "queued"}))

	families, err := registry.Gather()
	fmt.Println(families[0].GetType(), err)
	// Output: GAUGE <nil>
}

// One lookup serves all of a tenant's metrics, and one call exports each.
func ExampleField() {
	type usage struct {
		requests atomiccounter.Int64
		latency  striped.Sketch
	}
	var tenants striped.Vec[string, usage]
	labels := []string{"tenant"}
	values := func(tenant string) []string { return []string{tenant} }

	registry := prometheus.NewRegistry()
	registry.MustRegister(
		promcounter.Field(&tenants, func(u *usage) *atomiccounter.Int64 { return &u.requests },
			prometheus.CounterOpts{Name: "requests_total", Help: "Requests."}, labels, values),
		promcounter.Field(&tenants, func(u *usage) *striped.Sketch { return &u.latency },
			prometheus.HistogramOpts{Name: "latency_seconds", Help: "Latency."}, labels, values),
	)

	ada := tenants.Get("ada")
	ada.requests.Inc()
	ada.latency.Observe(0.25)

	page := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest("GET", "/metrics", nil))
	fmt.Print(page.Body)
	// Output:
	// # HELP latency_seconds Latency.
	// # TYPE latency_seconds histogram
	// latency_seconds_bucket{tenant="ada",le="+Inf"} 1
	// latency_seconds_sum{tenant="ada"} 0.25
	// latency_seconds_count{tenant="ada"} 1
	// # HELP requests_total Requests.
	// # TYPE requests_total counter
	// requests_total{tenant="ada"} 1
}

func ExampleMetric() {
	peaks := striped.NewVec[string, striped.Max](100, nil)
	peaks.Get("upload").Observe(512)
	collector := promcounter.Vec(peaks, prometheus.GaugeOpts{Name: "largest_body_bytes"},
		[]string{"route"}, func(route string) []string { return []string{route} })
	fmt.Println(testutil.ToFloat64(collector))
	// Output: 512
}

func ExampleVecOpts() {
	var latency striped.Vec[string, striped.Sketch]
	collector := promcounter.Vec(&latency, prometheus.GaugeOpts{Name: "latency_seconds"},
		[]string{"route"}, func(route string) []string { return []string{route} })
	fmt.Println(prometheus.NewRegistry().Register(collector) != nil) // a Sketch takes HistogramOpts
	// Output: true
}
