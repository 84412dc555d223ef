package promfast

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
)

// HandlerFor is promhttp.HandlerFor. If g is a [Registry], it writes this package's series
// straight to the response, in the text, OpenMetrics and protobuf formats, plain or with gzip.
// Each family is what promhttp would serve, but they come in another order.
func HandlerFor(g prometheus.Gatherer, opts promhttp.HandlerOpts) http.Handler {
	registry, ok := g.(*Registry)
	if !ok {
		return promhttp.HandlerFor(g, opts)
	}
	h := &handler{registry: registry, opts: opts, negotiator: newNegotiator(opts)}
	if opts.MaxRequestsInFlight > 0 {
		h.inFlight = make(chan struct{}, opts.MaxRequestsInFlight)
	}

	inner := opts // the limit and the timeout go around both of promhttp's handlers
	inner.MaxRequestsInFlight = 0
	inner.Timeout = 0
	h.complete = promhttp.HandlerFor(registry.checked(), inner)
	inner.DisableCompression = true
	h.rest = promhttp.HandlerFor(prometheus.GathererFunc(h.gatherRest), inner)

	if opts.Timeout > 0 {
		return http.TimeoutHandler(h, opts.Timeout, fmt.Sprintf("Exceeded configured timeout of %v.\n", opts.Timeout))
	}
	return h
}

// A handler has promhttp serve the families that are not ours, into a [splice] that adds ours.
// So promhttp still gathers, and still handles and counts every error.
type handler struct {
	registry   *Registry
	opts       promhttp.HandlerOpts
	negotiator *negotiator
	inFlight   chan struct{} // nil for no limit

	// A compressor takes most of a megabyte. A sync.Pool would lose it between two scrapes.
	spareGzip atomic.Pointer[gzip.Writer]

	rest     http.Handler // never compresses
	complete http.Handler // for any request that is unusual
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.inFlight != nil {
		select {
		case h.inFlight <- struct{}{}:
			defer func() { <-h.inFlight }()
		default:
			h.refuse(w)
			return
		}
	}
	terms := h.negotiator.termsFor(r)
	filtered := r.URL != nil && r.URL.Query().Has("name[]")
	if !terms.usual || filtered {
		h.complete.ServeHTTP(w, r)
		return
	}

	s := newSplice(w, h, terms)
	defer s.close()
	h.rest.ServeHTTP(s, r)
	if s.state == abandoned {
		h.complete.ServeHTTP(w, r)
	}
}

// refuse answers as promhttp does when it is past its limit.
func (h *handler) refuse(w http.ResponseWriter) {
	if start := h.opts.ProcessStartTime; !start.IsZero() {
		w.Header().Set("Process-Start-Time-Unix", strconv.FormatInt(start.Unix(), 10))
	}
	message := fmt.Sprintf("Limit of concurrent requests reached (%d), try again later.", cap(h.inFlight))
	http.Error(w, message, http.StatusServiceUnavailable)
}

// gatherRest puts the placeholder first. With it, promhttp always has something to write, so the
// splice always gets its turn and a way to report a failed write. Nor does promhttp take a
// page with only our families for one on which every collector has failed.
func (h *handler) gatherRest() ([]*dto.MetricFamily, error) {
	families, err := h.registry.gatherRest()
	if err != nil && len(families) == 0 && !h.registry.hasOwnSeries() {
		return nil, err
	}
	return append([]*dto.MetricFamily{placeholder}, families...), err
}
