package bench

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
)

// These have the abilities of the writers of echo v4.16.6, of chi v5.5.0's middleware over HTTP/1.1,
// and of gin v1.13.0. The benchmark calls none of them.
type (
	echoWriter struct {
		*discard
		http.Flusher
		http.Hijacker
	}
	chiWriter struct {
		echoWriter
		io.ReaderFrom
	}
	ginWriter struct{ echoWriter }
)

func (*ginWriter) CloseNotify() <-chan bool { return nil }

var routerWriters = []struct {
	name   string
	create func() http.ResponseWriter
}{
	{"echo", func() http.ResponseWriter { return &echoWriter{discard: newDiscard()} }},
	{"chi", func() http.ResponseWriter { return &chiWriter{echoWriter: echoWriter{discard: newDiscard()}} }},
	{"gin", func() http.ResponseWriter { return &ginWriter{echoWriter{discard: newDiscard()}} }},
}

func serving(handler http.Handler, request *http.Request, newWriter func() http.ResponseWriter) loop {
	return warm(benchkit.HotAfter, func(n int) {
		w := newWriter()
		benchkit.Repeat(n, func() { handler.ServeHTTP(w, request) })
	})
}

type (
	routeKey struct{}
	traceKey struct{}
)

// fromContext has the three wrappers take the route and an exemplar from each request's context.
func fromContext(c client) http.Handler {
	opts := []promhttp.Option{
		c.withLabel("route", func(ctx context.Context) string { return ctx.Value(routeKey{}).(string) }),
		c.withExemplar(func(ctx context.Context) prometheus.Labels {
			return prometheus.Labels{"trace_id": ctx.Value(traceKey{}).(string)}
		}),
	}
	sized := c.sized(c.histograms(classicOpts, threeLabels), noReply, opts...)
	timed := c.timed(c.histograms(classicOpts, threeLabels), sized, opts...)
	return c.counted(c.counters(counterOpts, threeLabels), nil, timed, opts...)
}

func BenchmarkRouters(b *testing.B) {
	ctx := context.WithValue(b.Context(), routeKey{}, "/api/v1/items")
	traced := getRequest.WithContext(context.WithValue(ctx, traceKey{}, traceLabels["trace_id"]))
	for _, goroutines := range []int{1, 16} {
		for _, router := range routerWriters {
			compare(b, fmt.Sprint(router.name, "/goroutines=", goroutines), goroutines,
				both(func(c client) loop { return serving(newService(c, 3, noReply).routes[0], getRequest, router.create) })...)
		}
		compare(b, fmt.Sprint("label-and-exemplar/goroutines=", goroutines), goroutines,
			both(func(c client) loop { return serving(fromContext(c), traced, routerWriters[0].create) })...)
	}
}
