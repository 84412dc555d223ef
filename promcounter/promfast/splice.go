package promfast

import (
	"io"
	"net/http"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/promcounter/internal/page"
)

// A splice serves one scrape at a time. It is both the gatherer and the response writer of one of
// promhttp's handlers. It writes our families in place of the placeholder that promhttp writes
// first, and compresses the whole.
type splice struct {
	registry     *Registry
	createdLines bool
	rest         http.Handler // never compresses
	gzip         *gzip.Writer // nil until a scrape wants it

	scrape
}

// A scrape is a splice's state for one request.
type scrape struct {
	response http.ResponseWriter
	terms    terms
	families []*ownFamily // set by Gather

	header http.Header // what promhttp sets, which matters only for an error
	body   io.Writer   // the response, or gzip; nil until something is sent
	toDrop int         // bytes of the placeholder
}

func newSplice(registry *Registry, opts promhttp.HandlerOpts) *splice {
	s := &splice{registry: registry, createdLines: opts.EnableOpenMetricsTextCreatedSamples}
	opts.DisableCompression = true
	s.rest = promhttp.HandlerFor(s, opts)
	return s
}

func (s *splice) serve(w http.ResponseWriter, r *http.Request, t terms) {
	s.scrape = scrape{response: w, terms: t, header: http.Header{}}
	defer s.close()
	s.rest.ServeHTTP(s, r)
}

// Gather puts the placeholder first. With it, promhttp always has something to write, so the
// splice always gets its turn and a way to report a failed write. Nor does promhttp take a
// page with only our families for one on which every collector has failed.
func (s *splice) Gather() (gathered []*dto.MetricFamily, err error) {
	s.families, gathered, err = s.registry.divide()
	hasSeries := func(f *ownFamily) bool { return f.size() > 0 }
	if err != nil && len(gathered) == 0 && !slices.ContainsFunc(s.families, hasSeries) {
		return nil, err
	}
	return append([]*dto.MetricFamily{placeholder}, gathered...), err
}

func (s *splice) Header() http.Header { return s.header }

// WriteHeader is called only for an error in gathering, and before any Write.
func (s *splice) WriteHeader(status int) {
	s.body = s.response
	s.response.Header().Del("Content-Encoding") // as promhttp has done to our header
	s.response.Header().Del("Content-Length")
	addHeader(s.response, s.header)
	s.response.WriteHeader(status)
}

// addHeader sets a response's header as promhttp would have.
func addHeader(w http.ResponseWriter, header http.Header) {
	for name, values := range header {
		if name != "Vary" {
			w.Header().Del(name)
		}
		for _, value := range values {
			w.Header().Add(name, value)
		}
	}
}

func (s *splice) Write(p []byte) (int, error) {
	if s.body == nil {
		err := s.begin()
		if err != nil {
			return 0, err
		}
	}
	dropped := min(s.toDrop, len(p))
	s.toDrop -= dropped
	if dropped == len(p) {
		return dropped, nil
	}
	n, err := s.body.Write(p[dropped:])
	return dropped + n, err
}

// begin writes our families, now that promhttp has gathered the others.
func (s *splice) begin() error {
	s.toDrop = s.terms.placeholderSize
	s.body = s.response
	addHeader(s.response, s.terms.header)
	if s.terms.gzip {
		if s.gzip == nil {
			s.gzip = must(gzip.NewWriterLevel(nil, gzipLevel))
		}
		s.gzip.Reset(s.response)
		s.body = s.gzip
	}

	to := exposition{Encoder: page.NewEncoder(s.body, s.terms.format, s.createdLines)}
	for i := 0; i < len(s.families) && to.Err() == nil; i++ {
		s.families[i].expose(&to, s.families[i].heading)
	}
	return to.Close()
}

// Lower levels make a page more than a tenth larger than promhttp's. The next takes half as long again.
const gzipLevel = 6

// close ends the page, and lets go of the response.
func (s *splice) close() {
	if compressor, ok := s.body.(*gzip.Writer); ok {
		_ = compressor.Close() // as in promhttp, it is too late for an error
		compressor.Reset(io.Discard)
	}
	s.scrape = scrape{}
}
