package promfast_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

// An instrumented is a handler inside every wrapper of one package, and a transport likewise.
type instrumented struct {
	http.Handler
	transport http.RoundTripper
	registry  *prometheus.Registry
}

// A wrapping says which labels the vectors have. The label "route" is curried.
type wrapping struct {
	labels  []string
	options []promhttp.Option

	hasClientsHistograms bool // inside our wrappers
}

type tenantKey struct{}

var route = prometheus.Labels{"route": "/"}

func (w wrapping) names() []string { return append([]string{"route"}, w.labels...) }

// The one bucket keeps times off the page, but for their sum.
func timeOpts(name string) prometheus.HistogramOpts {
	return prometheus.HistogramOpts{Name: name + "_seconds", Buckets: []float64{1000}}
}

func (w wrapping) ours(next http.Handler, base http.RoundTripper) instrumented {
	registry := prometheus.NewRegistry()
	factory := promfast.With(registry)
	counter := func(name string) *promfast.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name}, w.names()).MustCurryWith(route)
	}
	histogram := func(opts prometheus.HistogramOpts) prometheus.ObserverVec {
		if w.hasClientsHistograms {
			return promauto.With(registry).NewHistogramVec(opts, w.names()).MustCurryWith(route)
		}
		return factory.NewHistogramVec(opts, w.names()).MustCurryWith(route)
	}
	next = promfast.InstrumentHandlerResponseSize(histogram(prometheus.HistogramOpts{Name: "response"}), next, w.options...)
	next = promfast.InstrumentHandlerTimeToWriteHeader(histogram(timeOpts("header")), next, w.options...)
	next = promfast.InstrumentHandlerRequestSize(histogram(prometheus.HistogramOpts{Name: "request"}), next, w.options...)
	next = promfast.InstrumentHandlerDuration(histogram(timeOpts("served")), next, w.options...)
	next = promfast.InstrumentHandlerCounter(counter("served"), next, w.options...)
	next = promfast.InstrumentHandlerInFlight(factory.NewGauge(prometheus.GaugeOpts{Name: "in_flight"}), next)
	base = promfast.InstrumentRoundTripperDuration(histogram(timeOpts("sent")), base, w.options...)
	return instrumented{next, promfast.InstrumentRoundTripperCounter(counter("sent"), base, w.options...), registry}
}

func (w wrapping) theirs(next http.Handler, base http.RoundTripper) instrumented {
	registry := prometheus.NewRegistry()
	factory := promauto.With(registry)
	counter := func(name string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name}, w.names()).MustCurryWith(route)
	}
	histogram := func(opts prometheus.HistogramOpts) prometheus.ObserverVec {
		return factory.NewHistogramVec(opts, w.names()).MustCurryWith(route)
	}
	next = promhttp.InstrumentHandlerResponseSize(histogram(prometheus.HistogramOpts{Name: "response"}), next, w.options...)
	next = promhttp.InstrumentHandlerTimeToWriteHeader(histogram(timeOpts("header")), next, w.options...)
	next = promhttp.InstrumentHandlerRequestSize(histogram(prometheus.HistogramOpts{Name: "request"}), next, w.options...)
	next = promhttp.InstrumentHandlerDuration(histogram(timeOpts("served")), next, w.options...)
	next = promhttp.InstrumentHandlerCounter(counter("served"), next, w.options...)
	next = promhttp.InstrumentHandlerInFlight(factory.NewGauge(prometheus.GaugeOpts{Name: "in_flight"}), next)
	base = promhttp.InstrumentRoundTripperDuration(histogram(timeOpts("sent")), base, w.options...)
	return instrumented{next, promhttp.InstrumentRoundTripperCounter(counter("sent"), base, w.options...), registry}
}

// recorded returns the page, without times.
func (in instrumented) recorded() (lines []string) {
	page := httptest.NewRecorder()
	handler := promhttp.HandlerFor(in.registry, promhttp.HandlerOpts{EnableOpenMetrics: true})
	handler.ServeHTTP(page, scrapeRequest("", "application/openmetrics-text", ""))
	for line := range strings.Lines(page.Body.String()) {
		if !strings.Contains(line, "_seconds_sum") {
			lines = append(lines, afterExemplarLabels.ReplaceAllString(line, "$1"))
		}
	}
	return lines
}

var afterExemplarLabels = regexp.MustCompile(`( # \{.*\}).*`)

// scripted does what each word of the request's query says.
var scripted = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	for step := range strings.SplitSeq(r.URL.RawQuery, "+") {
		switch status, err := strconv.Atoi(step); {
		case err == nil:
			w.WriteHeader(status)
		case step == "write":
			io.WriteString(w, "body")
		case step == "copy":
			io.Copy(w, io.LimitReader(strings.NewReader("a longer body"), 9))
		case step == "empty":
			io.Copy(w, iotest.ErrReader(io.ErrUnexpectedEOF))
		case step == "header":
			w.Header().Set("Late", "yes")
		case step == "flush":
			http.NewResponseController(w).Flush()
		case step == "panic":
			panic(http.ErrAbortHandler)
		}
	}
})

// replying answers with the status that the query starts with, or fails.
var replying = promhttp.RoundTripperFunc(func(r *http.Request) (*http.Response, error) {
	first, _, _ := strings.Cut(r.URL.RawQuery, "+")
	status, err := strconv.Atoi(first)
	return &http.Response{StatusCode: status, Request: r}, err
})

func outcome(f func()) (cause string) {
	defer func() { cause = fmt.Sprint(recover()) }()
	f()
	return ""
}

// These writers have no ability, and an unusual set of them.
type (
	plainWriter struct{ http.ResponseWriter }
	oddWriter   struct {
		http.ResponseWriter
		http.Pusher
	}
)

func TestMiddlewareRecordsWhatPromhttpDoes(t *testing.T) {
	fromContext := func(ctx context.Context) string { return ctx.Value(tenantKey{}).(string) }
	constant := func(context.Context) string { return "t" }
	tenant := promfast.WithLabelFromCtx("tenant", fromContext)
	exemplars := promfast.WithExemplarFromContext(func(ctx context.Context) prometheus.Labels {
		return map[string]prometheus.Labels{"a": route, "b": {"__bad": "name"}}[fromContext(ctx)]
	})
	options := func(all ...promhttp.Option) []promhttp.Option { return all }
	for _, w := range []wrapping{
		{},
		{labels: []string{"code"}},
		{labels: []string{"method"}},
		{labels: []string{"method", "code"}},
		{labels: []string{"code", "method"}, options: options(promhttp.WithExtraMethods("BREW"))},
		{labels: []string{"code", "method"}, options: options(promfast.WithExtraMethods("PUT"), promfast.WithExtraMethods("brew", "GET"))},
		{labels: []string{"tenant", "code"}, options: options(tenant)},
		{labels: []string{"tenant", "code"}, options: options(tenant, promhttp.WithExtraMethods("BREW"))},
		{labels: []string{"tenant", "method"}, options: options(tenant, promfast.WithLabelFromCtx("tenant", constant))},
		{labels: []string{"code", "method"}, options: options(promfast.WithLabelFromCtx("code", fromContext))},
		{labels: []string{"code", "tenant"}},
		{labels: []string{"code"}, options: options(tenant)},
		{labels: []string{"code"}, options: options(exemplars)},
		{labels: []string{"code", "tenant", "method"}, options: options(tenant, exemplars), hasClientsHistograms: true},
	} {
		play := func(wrap func(http.Handler, http.RoundTripper) instrumented) (log []string) {
			var in instrumented
			log = append(log, outcome(func() { in = wrap(scripted, replying) }))
			random := rand.New(rand.NewPCG(1, 2))
			for i := 0; i < 1000 && in.Handler != nil; i++ {
				steps := make([]string, random.IntN(4))
				for at := range steps {
					steps[at] = pick(random, "200", "101", "204", "404", "599", "600", "999", "write", "copy", "flush", "panic")
				}
				request := httptest.NewRequest(pick(random, "GET", "POST", "get", "Get", "PUT", "NOTIFY", "BREW"), "/?"+strings.Join(steps, "+"), strings.NewReader("text"))
				request.Header.Set("Accept", "anything")
				request = request.WithContext(context.WithValue(t.Context(), tenantKey{}, pick(random, "a", "a", "b", "c", "\xff")))
				reply := httptest.NewRecorder()
				writer := pick[http.ResponseWriter](random, reply, plainWriter{reply}, oddWriter{ResponseWriter: reply})
				log = append(log, outcome(func() { in.ServeHTTP(writer, request) }), fmt.Sprint(reply.Code, reply.Flushed, reply.Body))
				log = append(log, outcome(func() { in.transport.RoundTrip(request) }))
				if i%100 == 99 {
					log = append(log, in.recorded()...)
				}
			}
			return log
		}
		compare(t, play(w.ours), play(w.theirs))
	}
}

// serve starts a real server, and returns a function that gets a path's status.
func serve(t *testing.T, handler http.Handler, http2 bool) (get func(path string) (status int, body string)) {
	finished := make(chan struct{}, 1)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() { finished <- struct{}{} }()
		handler.ServeHTTP(w, r)
	}))
	server.EnableHTTP2 = http2
	server.StartTLS()
	t.Cleanup(server.Close)
	return func(path string) (int, string) {
		response, err := server.Client().Get(server.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		<-finished
		return response.StatusCode, string(body)
	}
}

// showingAbilities uses each ability that its writer has, and says what came of it.
var showingAbilities = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/hijack" {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err == nil {
			io.WriteString(conn, "HTTP/1.1 418 Hijacked\r\nConnection: close\r\n\r\n")
			conn.Close()
		}
		return
	}
	_, hijacks := w.(http.Hijacker)
	_, writesStrings := w.(io.StringWriter)
	fmt.Fprintln(w, r.Proto, hijacks, writesStrings, http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Minute)))
	if flusher, ok := w.(http.Flusher); ok {
		flusher.Flush()
		fmt.Fprintln(w, "flushed")
	}
	if pusher, ok := w.(http.Pusher); ok {
		fmt.Fprintln(w, "pushed", errors.Is(pusher.Push("/other", nil), http.ErrNotSupported))
	}
	if from, ok := w.(io.ReaderFrom); ok {
		from.ReadFrom(strings.NewReader("read from\n"))
	}
	if notifier, ok := w.(interface{ CloseNotify() <-chan bool }); ok {
		fmt.Fprintln(w, "notifies", notifier.CloseNotify() != nil)
	}
})

func TestWriterKeepsItsAbilities(t *testing.T) {
	w := wrapping{labels: []string{"code"}}
	for _, http2 := range []bool{false, true} {
		play := func(in instrumented) []string {
			get := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				r.Host = "" // its port would change the request's size
				in.ServeHTTP(w, r)
			}), http2)
			return append([]string{fmt.Sprint(get("/")), fmt.Sprint(get("/hijack"))}, in.recorded()...)
		}
		ours := play(w.ours(showingAbilities, replying))
		compare(t, ours, play(w.theirs(showingAbilities, replying)))
		testkit.Equal(t, "it used HTTP/2", strings.Contains(ours[0], "HTTP/2"), http2)
	}
}

func TestInterimStatusIsNotTheFinalOne(t *testing.T) {
	for script, want := range map[string]int{"103+write": 200, "103": 200, "102+103+404": 404} {
		in := wrapping{labels: []string{"code"}}.ours(scripted, replying)
		status, _ := serve(t, in, false)("/?" + script)
		testkit.Equal(t, "the status sent", status, want)
		for _, line := range in.recorded() {
			if strings.Contains(line, "code=") && !strings.Contains(line, fmt.Sprintf(`code="%d"`, want)) {
				t.Errorf("%s recorded %s", script, line)
			}
		}
	}
}

func TestMiddlewareLosesNoCountAfterADelete(t *testing.T) {
	for _, options := range [][]promhttp.Option{nil, {promhttp.WithExtraMethods("BREW")}} {
		labels := []string{"code", "route"}
		requests := promfast.NewCounterVec(counterOpts, labels)
		times := promfast.NewHistogramVec(prometheus.HistogramOpts{Name: "h"}, labels)
		timed := promfast.InstrumentHandlerDuration(times.MustCurryWith(route), scripted, options...)
		handler := promfast.InstrumentHandlerCounter(requests.MustCurryWith(route), timed, options...)
		for range 3 {
			handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("GET", "/", nil))
			handler.ServeHTTP(oddWriter{ResponseWriter: httptest.NewRecorder()}, httptest.NewRequest("GET", "/", nil))
			testkit.Equal(t, "requests", testutil.ToFloat64(requests), 2)
			testkit.Equal(t, "observations", countOf(times.WithLabelValues("200", "/")), 2)
			requests.DeleteLabelValues("200", "/")
			times.Reset()
		}
	}
}

func TestMiddlewareTakesTheClientsVectors(t *testing.T) {
	times := prometheus.NewSummaryVec(prometheus.SummaryOpts{Name: "s"}, []string{"code"})
	promfast.InstrumentHandlerDuration(times, scripted).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("GET", "/?404", nil))
	testkit.Equal(t, "observations", written(times.WithLabelValues("404")).Summary.GetSampleCount(), 1)
}

func TestNestedWrappersAllocateOnce(t *testing.T) {
	labels := []string{"code", "method"}
	histograms := promfast.NewHistogramVec(prometheus.HistogramOpts{Name: "h"}, labels)
	handler := promfast.InstrumentHandlerResponseSize(histograms, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	handler = promfast.InstrumentHandlerDuration(histograms, handler)
	handler = promfast.InstrumentHandlerCounter(promfast.NewCounterVec(counterOpts, labels), handler)
	request := httptest.NewRequest("PUT", "/", nil)
	for _, writer := range []http.ResponseWriter{httptest.NewRecorder(), oddWriter{ResponseWriter: httptest.NewRecorder()}} {
		testkit.Equal(t, "allocations", testing.AllocsPerRun(100, func() { handler.ServeHTTP(writer, request) }), 1)
	}
}
