package promfast

import (
	"io"
	"net/http"

	"github.com/klauspost/compress/gzip"

	"github.com/atomiccounter/atomiccounter/promcounter/internal/page"
)

// A splice is the writer that promhttp serves the rest of the page into. It puts our families in
// place of the placeholder that comes first, and compresses the whole.
type splice struct {
	response http.ResponseWriter
	handler  *handler
	terms    terms
	families []*ownFamily
	moves    uint64 // the registry's, when families was taken

	state  spliceState
	header http.Header // what promhttp sets, which matters only for an error
	toDrop int         // bytes of the placeholder
	body   io.Writer   // the response, or gzip
	gzip   *gzip.Writer
}

type spliceState int

const (
	waiting   spliceState = iota // nothing has been sent
	writing                      // the page has begun
	failing                      // promhttp is sending an error in its place
	abandoned                    // nothing will be sent, and the caller must serve the page anew
)

func newSplice(w http.ResponseWriter, h *handler, t terms) *splice {
	s := &splice{response: w, handler: h, terms: t, header: http.Header{}, toDrop: t.placeholderSize, body: w}
	s.families, s.moves = h.registry.ownFamilies()
	return s
}

func (s *splice) Header() http.Header { return s.header }

// WriteHeader is called only for an error in gathering, and before any Write.
func (s *splice) WriteHeader(status int) {
	s.state = failing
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
	if s.state == waiting {
		err := s.begin()
		if err != nil {
			return 0, err
		}
	}
	switch s.state {
	case abandoned:
		return len(p), nil
	case failing:
		return s.response.Write(p)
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
	if s.handler.registry.moves.Load() != s.moves {
		s.state = abandoned
		return nil
	}
	s.state = writing
	addHeader(s.response, s.terms.header)
	if s.terms.gzip {
		s.gzip = s.handler.spareGzip.Swap(nil)
		if s.gzip == nil {
			s.gzip = must(gzip.NewWriterLevel(nil, gzipLevel))
		}
		s.gzip.Reset(s.response)
		s.body = s.gzip
	}

	to := exposition{Encoder: page.NewEncoder(s.body, s.terms.format, s.handler.opts.EnableOpenMetricsTextCreatedSamples)}
	for i := 0; i < len(s.families) && to.Err() == nil; i++ {
		s.families[i].expose(&to, s.families[i].heading)
	}
	return to.Close()
}

// Lower levels make a page more than a tenth larger than promhttp's. The next takes half as long again.
const gzipLevel = 6

func (s *splice) close() {
	if s.gzip != nil {
		_ = s.gzip.Close() // as in promhttp, it is too late for an error
		s.gzip.Reset(io.Discard)
		s.handler.spareGzip.Store(s.gzip)
	}
}
