package promfast_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/model"
	"google.golang.org/protobuf/encoding/protodelim"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

const acceptProtobuf = "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited"

var accepts = []string{
	"",
	"nonsense",
	"text/plain;version=0.0.4",
	"text/plain;version=1.0.0;escaping=allow-utf-8",
	"text/plain;version=0.0.4;escaping=dots",
	"text/plain;version=0.0.4;escaping=values",
	"application/openmetrics-text;version=0.0.1",
	"application/openmetrics-text;version=1.0.0",
	"application/openmetrics-text;version=1.0.0;escaping=allow-utf-8",
	"application/openmetrics-text;version=1.0.0;escaping=dots",
	"application/openmetrics-text;version=2.0.0",
	acceptProtobuf,
	acceptProtobuf + ";escaping=dots",
	strings.Replace(acceptProtobuf, "delimited", "text", 1),
}

func scrapeRequest(query, accept, encoding string) *http.Request {
	r := httptest.NewRequest("GET", "/metrics"+query, nil)
	r.Header.Set("Accept", accept)
	r.Header.Set("Accept-Encoding", encoding)
	return r
}

// answer returns a handler's status and header, and then its page's lines.
func answer(t *testing.T, handler http.Handler, r *http.Request) []string {
	reply := httptest.NewRecorder()
	cause := outcome(func() { handler.ServeHTTP(reply, r) })
	head := fmt.Sprint(r.Header, cause, reply.Code, reply.Header())
	body := reply.Body.Bytes()
	if reply.Header().Get("Content-Encoding") == "gzip" {
		reader, err := gzip.NewReader(reply.Body)
		testkit.Equal(t, "gzip's error", err, nil)
		body, err = io.ReadAll(reader)
		testkit.Equal(t, "gzip's error", err, nil)
	}
	text := string(body)
	if strings.Contains(reply.Header().Get("Content-Type"), "delimited") {
		text = strings.Join(splitProtobuf(body), "\n")
	}
	return append([]string{head}, strings.Split(text, "\n")...)
}

func splitProtobuf(body []byte) (families []string) {
	for reader := bytes.NewReader(body); reader.Len() > 0; {
		family := new(dto.MetricFamily)
		err := protodelim.UnmarshalFrom(reader, family)
		if err != nil {
			return append(families, err.Error())
		}
		families = append(families, strings.ReplaceAll(family.String(), "metric:", "\nmetric:"))
	}
	return families
}

// comparePages compares our handler with promhttp's, for each kind of request.
func comparePages(t *testing.T, g prometheus.Gatherer, opts promhttp.HandlerOpts) {
	t.Helper()
	var ourLog, theirLog logLines
	opts.ErrorLog = &ourLog
	ours := promfast.HandlerFor(g, opts)
	opts.ErrorLog = &theirLog
	theirs := promhttp.HandlerFor(g, opts)
	defer func() { compare(t, ourLog, theirLog) }()
	for i, accept := range accepts {
		for _, encoding := range []string{"", []string{"gzip", "br, gzip;q=0.5", "identity"}[i%3]} {
			r := scrapeRequest("", accept, encoding)
			compare(t, answer(t, ours, r), answer(t, theirs, r))
		}
	}
	r := scrapeRequest("?name[]=m1_total&name[]=m&name[]=m2", "", "")
	compare(t, answer(t, ours, r), answer(t, theirs, r))
}

func hasField[T any](name string) bool {
	_, found := reflect.TypeFor[T]().FieldByName(name)
	return found
}

// withUnit sets the unit, in the versions of the client that have one.
func withUnit[Opts any](opts Opts, unit string) Opts {
	if field := reflect.ValueOf(&opts).Elem().FieldByName("Unit"); field.IsValid() {
		field.SetString(unit)
	}
	return opts
}

func anyNumber(random *rand.Rand) float64 {
	return pick(random, 0, 1, 999_999, 1e6, 1234567, 1e21, 0.1, 1e-7, random.Float64(), float64(random.IntN(1000)))
}

// fill registers a family of a random kind, and writes some series.
func fill(random *rand.Rand, registerer prometheus.Registerer, id int) {
	factory := promfast.With(registerer)
	name := fmt.Sprintf(pick(random, "m%d", "m%d_total", "m%d_bytes", "m%d_bytes_total", "a:m%d"), id)
	help := pick(random, "", "Help.", "Two\nlines, a \\ and \"quotes\".")
	constant := pick(random, nil, prometheus.Labels{"c": "\"\n"})
	unit := pick(random, "", "", "bytes")
	labels := names[:random.IntN(len(names)+1)]

	var write func(values []string)
	switch random.IntN(3) {
	case 0:
		v := factory.NewCounterVec(withUnit(prometheus.CounterOpts{Name: name, Help: help, ConstLabels: constant}, unit), labels)
		write = func(values []string) {
			v.WithLabelValues(values...).Add(anyNumber(random))
			add(random, v.WithLabelValues(values...))
		}
	case 1:
		v := factory.NewGaugeVec(withUnit(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: constant}, unit), labels)
		write = func(values []string) {
			v.WithLabelValues(values...).Set(pick(random, 1, -1, math.Inf(1)) * anyNumber(random))
		}
	default:
		opts := histogramKinds[pick(random, "default buckets", "own buckets", "only +Inf", "-Inf", "native", "coarse", "both kinds")]
		opts.Name, opts.Help, opts.ConstLabels = name, help, constant
		v := factory.NewHistogramVec(withUnit(opts, unit), labels)
		write = func(values []string) { observe(random, v.WithLabelValues(values...)) }
	}
	for range random.IntN(40) {
		values := make([]string, len(labels))
		for i := range values {
			values[i] = pick(random, "", "x", "\"} 1\n# EOF\\", strings.Repeat("é", 100))
		}
		outcome(func() { write(values) })
	}
}

func filledRegistry(seed uint64) *promfast.Registry {
	registry := promfast.NewRegistry()
	random := rand.New(rand.NewPCG(seed, 0))
	for id := range random.IntN(8) {
		fill(random, registry, id)
	}
	return registry
}

func TestPageIsPromhttps(t *testing.T) {
	for seed := range uint64(30) {
		registry := filledRegistry(seed)
		if seed%3 == 0 {
			promfast.With(registry).NewSummary(prometheus.SummaryOpts{Name: "summary"}).Observe(1)
			promfast.With(registry).NewCounter(prometheus.CounterOpts{Name: "lone_total"}).Inc()
			fill(rand.New(rand.NewPCG(seed, 1)), prometheus.WrapRegistererWithPrefix("wrapped_", registry), 0)
		}
		opts := promhttp.HandlerOpts{EnableOpenMetrics: true, EnableOpenMetricsTextCreatedSamples: seed%2 == 0}
		comparePages(t, registry, opts)
		if seed%5 == 0 {
			clients := prometheus.NewRegistry()
			clients.MustRegister(registry)
			comparePages(t, clients, opts)
		}
	}
}

func TestLargePageIsPromhttps(t *testing.T) {
	registry := promfast.NewRegistry()
	v := promfast.With(registry).NewCounterVec(counterOpts, []string{"k"})
	for i := range 1000 {
		v.WithLabelValues(strconv.Itoa(i) + strings.Repeat("x", i%300)).Inc()
	}
	v.WithLabelValues(strings.Repeat("long", 30_000)).Inc()
	comparePages(t, registry, promhttp.HandlerOpts{EnableOpenMetrics: true})
}

func TestRareLinesArePromhttps(t *testing.T) {
	registry := promfast.NewRegistry()
	factory := promfast.With(registry)
	factory.NewHistogram(prometheus.HistogramOpts{Name: "empty", NativeHistogramBucketFactor: 2, NativeHistogramZeroThreshold: -1})
	factory.NewGauge(prometheus.GaugeOpts{Name: "now"}).SetToCurrentTime()
	busy := factory.NewHistogram(prometheus.HistogramOpts{Name: "busy"})
	for range 1_000_001 { // the text format writes such a count with an exponent
		busy.Observe(1)
	}
	outcome(func() { // only newer clients take this name
		busy.(prometheus.ExemplarObserver).ObserveWithExemplar(1, prometheus.Labels{"trace.id": "x"})
	})
	comparePages(t, registry, promhttp.HandlerOpts{EnableOpenMetrics: true})
}

func TestOptionsHaveTheirUsualEffect(t *testing.T) {
	for _, opts := range []promhttp.HandlerOpts{
		{},
		{DisableCompression: true},
		{OfferedCompressions: []promhttp.Compression{promhttp.Identity}},
		{OfferedCompressions: []promhttp.Compression{"br"}},
		{ProcessStartTime: time.Unix(1e9, 0)},
		{Timeout: time.Minute, MaxRequestsInFlight: 1},
	} {
		comparePages(t, filledRegistry(1), opts)
	}
	registry := filledRegistry(1)
	comparePages(t, registry, promhttp.HandlerOpts{Registry: registry})
	comparePages(t, registry, promhttp.HandlerOpts{Registry: prometheus.WrapRegistererWithPrefix("p_", registry)})
}

// An unchecked is a collector that does not describe its metrics.
type unchecked func(chan<- prometheus.Metric)

func (u unchecked) Describe(chan<- *prometheus.Desc)    {}
func (u unchecked) Collect(ch chan<- prometheus.Metric) { u(ch) }

var failing = unchecked(func(ch chan<- prometheus.Metric) {
	ch <- prometheus.NewInvalidMetric(prometheus.NewDesc("broken", "", nil, nil), errors.New("it broke"))
})

type logLines []string

func (l *logLines) Println(values ...any) { *l = append(*l, fmt.Sprint(values...)) }

func TestErrorsAreHandledAsPromhttpDoes(t *testing.T) {
	for _, handling := range []promhttp.HandlerErrorHandling{promhttp.HTTPErrorOnError, promhttp.ContinueOnError, promhttp.PanicOnError} {
		for _, registry := range []*promfast.Registry{promfast.NewRegistry(), filledRegistry(1)} {
			registry.MustRegister(failing)
			play := func(handlerFor func(prometheus.Gatherer, promhttp.HandlerOpts) http.Handler) []string {
				var log logLines
				errorCounts := prometheus.NewRegistry()
				handler := handlerFor(registry, promhttp.HandlerOpts{ErrorHandling: handling, ErrorLog: &log, Registry: errorCounts})
				page := answer(t, handler, scrapeRequest("", "", "gzip"))
				return slices.Concat(page, log, pages(t, errorCounts))
			}
			compare(t, play(promfast.HandlerFor), play(promhttp.HandlerFor))
		}
	}
}

// A gone is a scraper that has left before the page is written.
type gone struct{ http.ResponseWriter }

func (gone) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestFailedWritesAreHandledAsPromhttpDoes(t *testing.T) {
	for _, handling := range []promhttp.HandlerErrorHandling{promhttp.HTTPErrorOnError, promhttp.ContinueOnError, promhttp.PanicOnError} {
		for i, accept := range accepts {
			registry := filledRegistry(1)
			promfast.With(registry).NewGauge(prometheus.GaugeOpts{Name: "lone"})
			play := func(handlerFor func(prometheus.Gatherer, promhttp.HandlerOpts) http.Handler) []string {
				var log logLines
				errorCounts := prometheus.NewRegistry()
				handler := handlerFor(registry, promhttp.HandlerOpts{EnableOpenMetrics: true, ErrorHandling: handling, ErrorLog: &log, Registry: errorCounts})
				cause := outcome(func() {
					handler.ServeHTTP(gone{httptest.NewRecorder()}, scrapeRequest("", accept, []string{"", "gzip"}[i%2]))
				})
				return slices.Concat([]string{fmt.Sprint(cause)}, log, pages(t, errorCounts))
			}
			compare(t, play(promfast.HandlerFor), play(promhttp.HandlerFor))
		}
	}
}

type countingRegisterer struct {
	prometheus.Registerer
	calls int
}

func (r *countingRegisterer) Register(c prometheus.Collector) error {
	r.calls++
	return r.Registerer.Register(c)
}

func TestErrorCounterIsRegisteredOnce(t *testing.T) {
	registry := promfast.NewRegistry()
	counting := &countingRegisterer{Registerer: registry}
	pageOf(promfast.HandlerFor(registry, promhttp.HandlerOpts{Registry: counting}))
	testkit.Equal(t, "calls of Register", counting.calls, 1)
}

func TestHandlerServesTheDefaultRegistry(t *testing.T) {
	text := pageOf(promfast.Handler())
	for _, line := range []string{"\ngo_goroutines ", "\npromhttp_metric_handler_requests_in_flight 1\n"} {
		testkit.Equal(t, "it has "+line, strings.Contains(text, line), true)
	}
}

func TestUnusualFamiliesAreLeftToTheClient(t *testing.T) {
	counter := func(r prometheus.Registerer, name, owner string) {
		promfast.With(r).NewCounterVec(prometheus.CounterOpts{Name: name, ConstLabels: prometheus.Labels{"owner": owner}}, nil).WithLabelValues().Inc()
	}
	for name, register := range map[string]func(*promfast.Registry){
		"a shared name":              func(r *promfast.Registry) { counter(r, "c_total", "second") },
		"a name that needs escaping": func(r *promfast.Registry) { outcome(func() { counter(r, "dotted.name", "") }) },
		"a shared name, the client's": func(r *promfast.Registry) {
			r.MustRegister(prometheus.NewCounter(prometheus.CounterOpts{Name: "c_total", ConstLabels: prometheus.Labels{"owner": "client"}}))
		},
		"a shared name, unchecked": func(r *promfast.Registry) {
			gauge := prometheus.NewGauge(prometheus.GaugeOpts{Name: "c_total"})
			r.MustRegister(unchecked(gauge.Collect))
		},
		"a histogram's suffix": func(r *promfast.Registry) {
			promfast.With(r).NewHistogram(prometheus.HistogramOpts{Name: "h"})
			counter(r, "h_count", "")
		},
		"an invalid curried value": func(r *promfast.Registry) {
			promfast.With(r).NewGaugeVec(prometheus.GaugeOpts{Name: "g"}, []string{"k"}).MustCurryWith(prometheus.Labels{"k": "\xff"}).WithLabelValues()
		},
		"a vector's child": func(r *promfast.Registry) {
			v := promfast.NewGaugeVec(prometheus.GaugeOpts{Name: "g"}, []string{"k"})
			v.WithLabelValues("unregistered")
			r.MustRegister(v.WithLabelValues("registered"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			registry := promfast.NewRegistry()
			counter(registry, "c_total", "first")
			register(registry)
			r := scrapeRequest("", "", "")
			got := answer(t, promfast.HandlerFor(registry, promhttp.HandlerOpts{}), r)
			want := answer(t, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), r)
			if strings.Contains(want[0], "500") { // which of two clashing families the error names is chance
				got, want = got[:1], want[:1]
			}
			compare(t, got, want)
		})
	}
}

func TestRegistryChecksAsTheClientsDoes(t *testing.T) {
	type registry interface {
		prometheus.Registerer
		prometheus.Gatherer
	}
	play := func(r registry, handlerFor func(prometheus.Gatherer, promhttp.HandlerOpts) http.Handler) (log []string) {
		handler := handlerFor(r, promhttp.HandlerOpts{})
		random := rand.New(rand.NewPCG(1, 2))
		for step := range 500 {
			name := pick(random, "a", "b", "c", "")
			opts := prometheus.GaugeOpts{Name: name, Help: pick(random, "", "", "", "Other."), ConstLabels: prometheus.Labels{"k": pick(random, "1", "1", "2")}}
			var gauge prometheus.Collector
			if random.IntN(2) == 0 {
				gauge = pick(random, promfast.NewGauge, prometheus.NewGauge)(opts)
				gauge.(prometheus.Gauge).Set(float64(step))
			} else {
				gauge = promfast.NewGaugeVec(opts, nil)
				gauge.(*promfast.GaugeVec).WithLabelValues().Set(float64(step))
			}
			if random.IntN(2) == 0 {
				log = append(log, fmt.Sprint(r.Register(gauge)))
			} else {
				log = append(log, fmt.Sprint(r.Unregister(gauge)))
			}
			log = append(log, answer(t, handler, scrapeRequest("", "", ""))...)
		}
		return log
	}
	compare(t, play(promfast.NewRegistry(), promfast.HandlerFor), play(prometheus.NewRegistry(), promhttp.HandlerFor))
	testkit.Panics(t, "promfast: a Registry must be made by NewRegistry", func() { new(promfast.Registry).Gather() })
}

// A stalled is a scraper that stops reading at the first write, and then vanishes.
type stalled struct {
	http.ResponseWriter
	reached, vanish chan struct{}
	writes          int
}

func (s *stalled) Write([]byte) (int, error) {
	s.writes++
	if s.writes == 1 {
		close(s.reached)
	}
	<-s.vanish
	return 0, io.ErrClosedPipe
}

func TestStalledScraperHoldsNothingUp(t *testing.T) {
	for _, accept := range []string{"", acceptProtobuf} {
		registry := promfast.NewRegistry()
		v := promfast.With(registry).NewHistogramVec(prometheus.HistogramOpts{Name: "h", Buckets: prometheus.DefBuckets, NativeHistogramBucketFactor: 1.1}, []string{"k"})
		for i := range 1000 {
			v.WithLabelValues(strconv.Itoa(i)).Observe(1)
		}
		var log logLines
		handler := promfast.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 2, ErrorLog: &log})
		stall := func() (s *stalled, returned chan struct{}) {
			s = &stalled{ResponseWriter: httptest.NewRecorder(), reached: make(chan struct{}), vanish: make(chan struct{})}
			returned = make(chan struct{})
			go func() {
				defer close(returned)
				handler.ServeHTTP(s, scrapeRequest("", accept, ""))
			}()
			<-s.reached
			return s, returned
		}
		status := func() int {
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, scrapeRequest("", accept, "gzip"))
			return reply.Code
		}

		first, firstReturned := stall()
		v.WithLabelValues("new").Observe(1)
		v.DeleteLabelValues("0")
		promfast.With(registry).NewCounter(counterOpts)
		testkit.Equal(t, "another scrape", status(), http.StatusOK)
		testkit.Equal(t, "series", testutil.CollectAndCount(registry), 1001)
		second, secondReturned := stall()
		testkit.Equal(t, "a scrape past the limit", status(), http.StatusServiceUnavailable)

		close(first.vanish)
		<-firstReturned
		close(second.vanish)
		<-secondReturned
		testkit.Equal(t, "writes after the failure", first.writes, 1)
		testkit.Equal(t, "errors logged", len(log), 2)
		testkit.Equal(t, "a later scrape", status(), http.StatusOK)
	}
}

func TestTimeoutCoversThePage(t *testing.T) {
	registry := filledRegistry(1)
	registry.MustRegister(unchecked(func(chan<- prometheus.Metric) { <-t.Context().Done() }))
	opts := promhttp.HandlerOpts{Timeout: time.Millisecond}
	r := scrapeRequest("", "", "")
	compare(t, answer(t, promfast.HandlerFor(registry, opts), r), answer(t, promhttp.HandlerFor(registry, opts), r))
}

// owned returns one of several vectors of one name.
func owned(owner string) prometheus.Collector {
	v := promfast.NewCounterVec(withUnit(prometheus.CounterOpts{Name: "c_bytes_total", ConstLabels: prometheus.Labels{"owner": owner}}, "bytes"), nil)
	v.WithLabelValues()
	return v
}

// The second collector makes the first one's family the client's to write, while a scrape runs.
func TestSharedNameIsOnThePageOnce(t *testing.T) {
	testkit.SetProcs(t, 2)
	testkit.For(t, 300*time.Millisecond, func() {
		registry := promfast.NewRegistry()
		registry.MustRegister(owned("first"))
		handler := promfast.HandlerFor(registry, promhttp.HandlerOpts{})
		stop := testkit.InBackground(func() {
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, scrapeRequest("", "", ""))
			testkit.Equal(t, "times on the page", strings.Count(reply.Body.String(), "first"), 1)
		})
		time.Sleep(rand.N(200 * time.Microsecond))
		registry.MustRegister(owned("second"))
		stop()
	})
}

// A counting collector notes how often it is asked.
type counting struct {
	prometheus.Collector
	describes, collects int
}

func (c *counting) Describe(ch chan<- *prometheus.Desc) {
	c.describes++
	c.Collector.Describe(ch)
}

func (c *counting) Collect(ch chan<- prometheus.Metric) {
	c.collects++
	c.Collector.Collect(ch)
}

func TestCollectorIsAskedOnce(t *testing.T) {
	registry := promfast.NewRegistry()
	c := &counting{Collector: owned("a")}
	registry.MustRegister(c, owned("b"), owned("c"))
	answer(t, promfast.HandlerFor(registry, promhttp.HandlerOpts{}), scrapeRequest("", "", ""))
	testkit.Equal(t, "calls of Describe", c.describes, 1)
	testkit.Equal(t, "calls of Collect", c.collects, 1)
	comparePages(t, registry, promhttp.HandlerOpts{EnableOpenMetrics: true})
}

func TestErrorHasTheExistingCollector(t *testing.T) {
	registry := promfast.NewRegistry()
	for _, registerer := range []prometheus.Registerer{registry, prometheus.WrapRegistererWithPrefix("p_", registry)} {
		first := promfast.With(registerer).NewCounterVec(counterOpts, nil)
		err := registerer.Register(promfast.NewCounterVec(counterOpts, nil))
		testkit.Equal(t, "the existing collector", err.(prometheus.AlreadyRegisteredError).ExistingCollector.(*promfast.CounterVec), first)
	}
}

func TestColonIsQuotedUnderZstd(t *testing.T) {
	registry := promfast.NewRegistry()
	v := promfast.With(registry).NewCounterVec(counterOpts, nil)
	v.WithLabelValues().(prometheus.ExemplarAdder).AddWithExemplar(1, prometheus.Labels{"trace:id": "x"})
	reply := httptest.NewRecorder()
	handler := promfast.HandlerFor(registry, promhttp.HandlerOpts{EnableOpenMetrics: true})
	handler.ServeHTTP(reply, scrapeRequest("", "application/openmetrics-text;version=1.0.0", "zstd"))
	if reply.Header().Get("Content-Encoding") != "zstd" {
		t.Skip("this client does not offer zstd")
	}
	reader, err := zstd.NewReader(reply.Body)
	testkit.Equal(t, "zstd's error", err, nil)
	defer reader.Close()
	text, err := io.ReadAll(reader)
	testkit.Equal(t, "zstd's error", err, nil)
	testkit.Equal(t, "it is quoted in "+string(text), strings.Contains(string(text), `{"trace:id"="x"}`), true)
}

func TestNewHandlerHeedsTheDefaultEscaping(t *testing.T) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.NewGauge(prometheus.GaugeOpts{Name: "dotted.name"}))
	pageOf(promfast.HandlerFor(prometheus.NewRegistry(), promhttp.HandlerOpts{}))
	defer func(old model.EscapingScheme) { model.NameEscapingScheme = old }(model.NameEscapingScheme)
	model.NameEscapingScheme = model.DotsEscaping
	r := scrapeRequest("", "", "")
	compare(t, answer(t, promfast.HandlerFor(registry, promhttp.HandlerOpts{}), r), answer(t, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), r))
}

func TestScrapesOfAnyFormatCoalesce(t *testing.T) {
	var opts promhttp.HandlerOpts
	if !hasField[promhttp.HandlerOpts]("CoalesceGather") {
		t.Skip("this client does not coalesce")
	}
	reflect.ValueOf(&opts).Elem().FieldByName("CoalesceGather").SetBool(true)
	gathersOf := func(handlerFor func(prometheus.Gatherer, promhttp.HandlerOpts) http.Handler) int32 {
		var gathers atomic.Int32
		handler := handlerFor(prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
			gathers.Add(1)
			time.Sleep(300 * time.Millisecond)
			return nil, nil
		}), opts)
		var scrapes sync.WaitGroup
		for _, accept := range []string{"", strings.Replace(acceptProtobuf, "delimited", "text", 1)} {
			scrapes.Add(1)
			go func() {
				defer scrapes.Done()
				handler.ServeHTTP(httptest.NewRecorder(), scrapeRequest("", accept, ""))
			}()
		}
		scrapes.Wait()
		return gathers.Load()
	}
	testkit.Equal(t, "gathers", gathersOf(promfast.HandlerFor), gathersOf(promhttp.HandlerFor))
}
