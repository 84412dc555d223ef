package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

// A service counts, times and sizes the requests to each of its routes, in three series for each.
// Its histograms have both kinds of bucket.
type service struct {
	routes []http.Handler
	page   http.Handler
}

// A middleware wraps the handler of one route.
type middleware func(c client, m serviceMetrics, route string, handler http.Handler) http.Handler

type serviceMetrics struct {
	requests         counterVector
	durations, sizes histogramVector
}

// clientsMiddleware is the three wrappers of promhttp or promfast.
func clientsMiddleware(c client, m serviceMetrics, route string, handler http.Handler) http.Handler {
	curry := prometheus.Labels{"route": route}
	sized := c.sized(m.sizes.MustCurryWith(curry), handler)
	return c.counted(m.requests, curry, c.timed(m.durations.MustCurryWith(curry), sized))
}

// ownMiddleware is what many services write for themselves: one wrapper, and three lookups by value.
func ownMiddleware(_ client, m serviceMetrics, route string, handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		reply := &ownRecorder{ResponseWriter: w, status: http.StatusOK}
		handler.ServeHTTP(reply, r)
		values := []string{r.Method, route, strconv.Itoa(reply.status)}
		m.requests.WithLabelValues(values...).Inc()
		m.durations.WithLabelValues(values...).Observe(time.Since(start).Seconds())
		m.sizes.WithLabelValues(values...).Observe(float64(reply.length))
	})
}

type ownRecorder struct {
	http.ResponseWriter
	status, length int
}

func (r *ownRecorder) Write(p []byte) (int, error) {
	r.length += len(p)
	return r.ResponseWriter.Write(p)
}

func newService(c client, series int, handler http.Handler) *service {
	return newServiceWith(clientsMiddleware, c, series, handler)
}

func newServiceWith(wrap middleware, c client, series int, handler http.Handler) *service {
	sizeOpts := bothKinds
	sizeOpts.Name = "response_bytes"
	sizeOpts.Buckets = prometheus.ExponentialBuckets(100, 10, 6)
	requests := c.counters(counterOpts, threeLabels)
	durations := c.histograms(bothKinds, threeLabels)
	sizes := c.histograms(sizeOpts, threeLabels)
	registry := c.registry()
	registry.MustRegister(requests, durations, sizes)

	s := &service{page: c.handlerFor(registry, promhttp.HandlerOpts{EnableOpenMetrics: true})}
	for _, route := range benchkit.Routes(series / 3) {
		s.routes = append(s.routes, wrap(c, serviceMetrics{requests, durations, sizes}, route, handler))
	}
	return s
}

// newBareService has the same routes, and no metrics.
func newBareService(series int) *service {
	return &service{routes: many(series/3, func() http.Handler { return someReply }), page: noReply}
}

// serve makes n requests, to routes at random.
func (s *service) serve(n int) {
	response := newDiscard()
	benchkit.Scatter(n, len(s.routes), seed(), func(i int) { s.routes[i].ServeHTTP(response, getRequest) })
}

var getRequest = httptest.NewRequest("GET", "/", nil)

// A discard is a response that keeps only its length.
type discard struct {
	header http.Header
	length int
}

func newDiscard() *discard { return &discard{header: http.Header{}} }

func (d *discard) Header() http.Header { return d.header }
func (d *discard) WriteHeader(int)     {}

func (d *discard) Write(p []byte) (int, error) {
	d.length += len(p)
	return len(p), nil
}

var (
	noReply = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	text    = make([]byte, 4096)

	// someReply writes up to 4 kB.
	someReply = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Write(text[:seed()%4096]) })
)

var formats = []struct{ name, accept string }{
	{"text", "text/plain;version=0.0.4"},
	{"OpenMetrics", "application/openmetrics-text;version=1.0.0"},
	{"protobuf", "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited"},
}

// scrape returns the length of the page, with gzip.
func scrape(page http.Handler, accept string) int {
	request := httptest.NewRequest("GET", "/metrics", nil)
	request.Header.Set("Accept", accept)
	request.Header.Set("Accept-Encoding", "gzip")
	response := newDiscard()
	page.ServeHTTP(response, request)
	return response.length
}

func BenchmarkMiddleware(b *testing.B) {
	impls := both(func(c client) loop { return warm(benchkit.HotAfter, newService(c, 3, noReply).serve) })
	for _, goroutines := range []int{1, 16} {
		compare(b, fmt.Sprint("goroutines=", goroutines), goroutines, impls...)
	}
	compareAt(b, 64, "goroutines=2000/procs=64", 2000, impls...)
}

// BenchmarkOverhead gives what metrics add to a service of 10,000 series, for 100,000 requests and one
// scrape. With one P, the time that passes is the CPU time, the collector's included.
func BenchmarkOverhead(b *testing.B) {
	for _, c := range clients {
		for _, format := range formats {
			runAs(b, format.name+"/impl="+c.name, func(b *testing.B) { measureOverhead(b, clientsMiddleware, c, format.accept) })
		}
		runAs(b, "own-middleware/impl="+c.name, func(b *testing.B) { measureOverhead(b, ownMiddleware, c, formats[1].accept) })
	}
}

func measureOverhead(b *testing.B, wrap middleware, c client, accept string) {
	const series, requests = 10_000, 100_000
	testkit.SetProcs(b, 1)
	before := testkit.LiveHeap()
	s := newServiceWith(wrap, c, series, someReply)
	s.serve(5 * requests)
	scrape(s.page, accept)
	bare := newBareService(series)
	start := time.Now()
	bare.serve(requests)
	withoutMetrics := time.Since(start)

	for b.Loop() {
		s.serve(requests)
		scrape(s.page, accept)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)-float64(withoutMetrics), "ns/op")
	b.ReportMetric(float64(testkit.LiveHeap()-before), "B/each")
	runtime.KeepAlive(s)
}
