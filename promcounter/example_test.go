package promcounter_test

import (
	"fmt"
	"net/http/httptest"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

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
