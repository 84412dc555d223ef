package promfast

import (
	"bytes"
	"mime"
	"net/http"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"google.golang.org/protobuf/proto"

	"github.com/atomiccounter/atomiccounter/promcounter/internal/page"
)

// terms are what promhttp chooses for a request.
type terms struct {
	supported bool // we can write that format and encoding
	format    page.Format
	gzip      bool
	header    http.Header // of the response

	placeholderSize int // in that format
}

// A negotiator learns the terms by having promhttp serve an empty page. So every option and
// header has its usual effect, in any version of the client.
type negotiator struct {
	opts promhttp.HandlerOpts

	mu    sync.Mutex
	known map[[2]string]terms // by Accept and Accept-Encoding
}

// A service has few kinds of scraper. These limits keep other callers from filling its memory.
const (
	maxKnownTerms = 16
	longestHeader = 2048
)

func newNegotiator(opts promhttp.HandlerOpts) *negotiator {
	opts.MaxRequestsInFlight = 0
	opts.Timeout = 0
	opts.Registry = nil
	return &negotiator{opts: opts, known: map[[2]string]terms{}}
}

func (n *negotiator) termsFor(r *http.Request) terms {
	key := [2]string{strings.Join(r.Header["Accept"], "\n"), strings.Join(r.Header["Accept-Encoding"], "\n")}
	n.mu.Lock()
	t, ok := n.known[key]
	n.mu.Unlock()
	if ok {
		return t
	}

	t = n.ask(r)
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.known) >= maxKnownTerms {
		clear(n.known)
	}
	if len(key[0])+len(key[1]) <= longestHeader {
		n.known[key] = t
	}
	return t
}

// A probe is the writer and the logger of an empty page.
type probe struct {
	header http.Header
	logged bool
}

func (p *probe) Header() http.Header         { return p.header }
func (p *probe) Write(b []byte) (int, error) { return len(b), nil }
func (p *probe) WriteHeader(int)             {}
func (p *probe) Println(...any)              { p.logged = true }

func (n *negotiator) ask(r *http.Request) terms {
	p := &probe{header: http.Header{}}
	opts := n.opts
	opts.ErrorLog = p
	promhttp.HandlerFor(prometheus.Gatherers{}, opts).ServeHTTP(p, r)

	contentType := expfmt.Format(p.header.Get("Content-Type"))
	encoding := p.header.Get("Content-Encoding")
	format, known := formatOf(contentType)
	t := terms{format: format, gzip: encoding == "gzip", header: p.header}
	t.supported = known && !p.logged && (t.gzip || encoding == "")
	if t.supported {
		var encoded bytes.Buffer
		_ = expfmt.NewEncoder(&encoded, contentType).Encode(placeholder) // a buffer takes anything
		t.placeholderSize = encoded.Len()
	}
	return t
}

func formatOf(contentType expfmt.Format) (_ page.Format, known bool) {
	_, parameters, _ := mime.ParseMediaType(string(contentType))
	switch version := parameters["version"]; contentType.FormatType() {
	case expfmt.TypeTextPlain:
		return page.Text, true
	case expfmt.TypeOpenMetrics:
		return page.OpenMetrics, version == "0.0.1" || version == "1.0.0"
	case expfmt.TypeProtoDelim:
		return page.Protobuf, true
	}
	return 0, false
}

// placeholder is a family that promhttp writes first, and the splice drops.
var placeholder = &dto.MetricFamily{
	Name:   proto.String("placeholder"),
	Type:   dto.MetricType_GAUGE.Enum(),
	Metric: []*dto.Metric{{Gauge: &dto.Gauge{Value: proto.Float64(0)}}},
}
