package promfast

import (
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// HandlerFor is promhttp.HandlerFor. If g is a [Registry], it writes this package's series
// straight to the response, in the text, OpenMetrics and protobuf formats, plain or with gzip.
// Each family is what promhttp would serve, but they come in another order.
func HandlerFor(g prometheus.Gatherer, opts promhttp.HandlerOpts) http.Handler {
	registry, ok := g.(*Registry)
	if !ok || sharesGathers(opts) {
		return promhttp.HandlerFor(g, opts)
	}
	h := &handler{registry: registry.mustBeMade(), opts: opts, negotiator: newNegotiator(opts)}
	if opts.MaxRequestsInFlight > 0 {
		h.inFlight = make(chan struct{}, opts.MaxRequestsInFlight)
	}

	h.opts.MaxRequestsInFlight = 0 // the limit and the timeout go around promhttp's handlers
	h.opts.Timeout = 0
	h.complete = promhttp.HandlerFor(registry, h.opts)
	h.spare.Store(newSplice(registry, h.opts))

	if opts.Timeout > 0 {
		return http.TimeoutHandler(h, opts.Timeout, fmt.Sprintf("Exceeded configured timeout of %v.\n", opts.Timeout))
	}
	return h
}

// sharesGathers reports whether newer clients' CoalesceGather is set. Scrapes then share one
// collection's messages, which we never build.
func sharesGathers(opts promhttp.HandlerOpts) bool {
	field := reflect.ValueOf(opts).FieldByName("CoalesceGather")
	return field.IsValid() && field.Bool()
}

// A handler has promhttp serve the families that are not ours, into a [splice] that adds ours.
// So promhttp still gathers, and still handles and counts every error.
type handler struct {
	registry   *Registry
	opts       promhttp.HandlerOpts
	negotiator *negotiator
	inFlight   chan struct{} // nil for no limit

	complete http.Handler // promhttp's, for a request that we cannot answer ourselves

	// A splice's compressor takes most of a megabyte. A sync.Pool would lose it between two scrapes.
	spare atomic.Pointer[splice]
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
	if !terms.supported || filtered {
		h.complete.ServeHTTP(w, r)
		return
	}

	s := h.spare.Swap(nil)
	if s == nil {
		s = newSplice(h.registry, h.opts)
	}
	s.serve(w, r, terms)
	h.spare.Store(s)
}

// refuse answers as promhttp does when it is past its limit.
func (h *handler) refuse(w http.ResponseWriter) {
	if start := h.opts.ProcessStartTime; !start.IsZero() {
		w.Header().Set("Process-Start-Time-Unix", strconv.FormatInt(start.Unix(), 10))
	}
	message := fmt.Sprintf("Limit of concurrent requests reached (%d), try again later.", cap(h.inFlight))
	http.Error(w, message, http.StatusServiceUnavailable)
}
