package promfast

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/atomiccounter/atomiccounter/promcounter/internal/page"
)

// terms are what promhttp chooses for a request.
type terms struct {
	supported bool // we can write that format and encoding
	format    page.Format
	compress  func(io.Writer) io.WriteCloser // nil for no compression
	header    http.Header                    // of the response
}

// setHeader sets a response's header as promhttp would.
func (t terms) setHeader(header http.Header) {
	for name, values := range t.header {
		if name != "Vary" {
			header.Del(name)
		}
		header[name] = append(header[name], values...)
	}
}

// A negotiator learns the terms by having promhttp serve an empty page. So every option and
// header has its usual effect, in any version of the client.
type negotiator struct {
	opts promhttp.HandlerOpts
	id   string // the same for all negotiators with the same options
}

func newNegotiator(opts promhttp.HandlerOpts) negotiator {
	opts.ErrorLog = nil
	opts.Registry = nil
	opts.MaxRequestsInFlight = 0
	opts.Timeout = 0
	opts.ProcessStartTime = time.Time{}
	return negotiator{opts, fmt.Sprint(opts)}
}

type termsKey struct {
	negotiator, accept, acceptEncoding string
	defaultEscaping                    model.EscapingScheme
}

// knownTerms is for the process, since some exporters make a handler for each request.
var knownTerms = struct {
	sync.Mutex
	byKey map[termsKey]terms
}{byKey: map[termsKey]terms{}}

// A service has few kinds of scraper. These limits keep other callers from filling its memory.
const (
	maxKnownTerms = 64
	longestHeader = 2048
)

func (n *negotiator) termsFor(r *http.Request) terms {
	key := termsKey{n.id, strings.Join(r.Header["Accept"], "\n"), strings.Join(r.Header["Accept-Encoding"], "\n"), model.NameEscapingScheme}
	knownTerms.Lock()
	t, ok := knownTerms.byKey[key]
	knownTerms.Unlock()
	if ok {
		return t
	}

	t = n.ask(r)
	knownTerms.Lock()
	defer knownTerms.Unlock()
	if len(knownTerms.byKey) >= maxKnownTerms {
		clear(knownTerms.byKey)
	}
	if len(key.accept)+len(key.acceptEncoding) <= longestHeader {
		knownTerms.byKey[key] = t
	}
	return t
}

// A probe is the writer and the logger of a page that nobody reads.
type probe struct {
	header        http.Header
	wrote, logged bool
}

func (p *probe) Header() http.Header { return p.header }
func (p *probe) WriteHeader(int)     {}
func (p *probe) Println(...any)      { p.logged = true }

func (p *probe) Write(b []byte) (int, error) {
	p.wrote = true
	return len(b), nil
}

func (n *negotiator) ask(r *http.Request) terms {
	p := &probe{header: http.Header{}}
	opts := n.opts
	opts.ErrorLog = p
	promhttp.HandlerFor(prometheus.Gatherers{}, opts).ServeHTTP(p, r)

	encoding := p.header.Get("Content-Encoding")
	format, known := page.FormatOf(expfmt.Format(p.header.Get("Content-Type")))
	t := terms{format: format, compress: page.Compressors[encoding], header: p.header}
	t.supported = known && !p.logged && (t.compress != nil || encoding == "")
	return t
}

// wantedNames returns the families that a request asks for, sorted, or none for all.
func wantedNames(r *http.Request) []string {
	if r.URL == nil || r.URL.RawQuery == "" || !promhttpFilters() {
		return nil
	}
	return slices.Sorted(slices.Values(r.URL.Query()["name[]"]))
}

// promhttpFilters reports whether this version of the client heeds the parameter name[].
var promhttpFilters = sync.OnceValue(func() bool {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.NewGauge(prometheus.GaugeOpts{Name: "unwanted"}))
	p := &probe{header: http.Header{}}
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(p, &http.Request{URL: &url.URL{RawQuery: "name[]=wanted"}})
	return !p.wrote
})
