package promfast

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/promcounter/internal/page"
)

// Handler is promhttp.Handler, with the page of [HandlerFor]. It serves the default registry.
func Handler() http.Handler {
	return promhttp.InstrumentMetricHandler(prometheus.DefaultRegisterer, HandlerFor(prometheus.DefaultGatherer, promhttp.HandlerOpts{}))
}

// HandlerFor is promhttp.HandlerFor, for any gatherer. It serves the same page, and is faster at
// writing and compressing it. If g is a [Registry], it also builds no messages for the series of
// this package's vectors.
func HandlerFor(g prometheus.Gatherer, opts promhttp.HandlerOpts) http.Handler {
	if r, ok := g.(*Registry); ok {
		r.made()
	}
	h := &handler{gatherer: g, opts: opts, negotiator: newNegotiator(opts)}
	if opts.MaxRequestsInFlight > 0 {
		h.inFlight = make(chan struct{}, opts.MaxRequestsInFlight)
	}
	coalesce := reflect.ValueOf(opts).FieldByName("CoalesceGather") // only newer clients have it
	h.coalesces = coalesce.IsValid() && coalesce.Bool()

	inner := opts
	inner.MaxRequestsInFlight = 0 // the limit and the timeout go around both kinds of page
	inner.Timeout = 0
	if opts.Registry != nil {
		h.errors.Registerer = opts.Registry
		inner.Registry = &h.errors
	}
	asMessages := func() ([]*dto.MetricFamily, error) { return h.gather().asGathered() }
	h.promhttp = promhttp.HandlerFor(prometheus.GathererFunc(asMessages), inner)

	if opts.Timeout > 0 {
		return http.TimeoutHandler(h, opts.Timeout, fmt.Sprintf("Exceeded configured timeout of %v.\n", opts.Timeout))
	}
	return h
}

type handler struct {
	gatherer   prometheus.Gatherer
	opts       promhttp.HandlerOpts
	negotiator negotiator
	promhttp   http.Handler // for a format that we do not write
	errors     errorCounter
	inFlight   chan struct{} // nil for no limit

	coalesces bool
	gathering atomic.Pointer[sharedGather] // for scrapes that coalesce; nil unless one is gathering
}

// An errorCounter is promhttp's counter of errors, which we learn when promhttp registers it.
type errorCounter struct {
	prometheus.Registerer
	byCause *prometheus.CounterVec // nil if the user wants none
}

func (e *errorCounter) Register(c prometheus.Collector) error {
	err := e.Registerer.Register(c)
	var already prometheus.AlreadyRegisteredError
	if errors.As(err, &already) {
		c = already.ExistingCollector
	}
	e.byCause, _ = c.(*prometheus.CounterVec)
	return err
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if start := h.opts.ProcessStartTime; !start.IsZero() {
		w.Header().Set("Process-Start-Time-Unix", strconv.FormatInt(start.Unix(), 10))
	}
	if h.inFlight != nil {
		select {
		case h.inFlight <- struct{}{}:
			defer func() { <-h.inFlight }()
		default:
			message := fmt.Sprintf("Limit of concurrent requests reached (%d), try again later.", cap(h.inFlight))
			http.Error(w, message, http.StatusServiceUnavailable)
			return
		}
	}
	t := h.negotiator.termsFor(r)
	if !t.supported {
		h.promhttp.ServeHTTP(w, r)
		return
	}

	gathered := h.gather()
	if err := gathered.errs.MaybeUnwrap(); err != nil {
		goesOn := h.report("gathering", "error gathering metrics:", err)
		if !goesOn || gathered.isEmpty() {
			w.Header().Del("Content-Encoding")
			http.Error(w, "An error has occurred while serving metrics:\n\n"+err.Error(), http.StatusInternalServerError)
			return
		}
	}

	t.setHeader(w.Header())
	var body io.Writer = w
	if t.compress != nil {
		compressor := t.compress(w)
		defer compressor.Close()
		body = compressor
	}
	encoder := page.NewEncoder(body, t.format, h.opts.EnableOpenMetricsTextCreatedSamples)
	defer encoder.Release()
	h.write(encoder, gathered, wantedNames(r))
}

func (h *handler) gather() *harvest {
	if !h.coalesces {
		return harvestOf(h.gatherer)
	}
	own := &sharedGather{done: make(chan struct{})}
	for {
		leads := h.gathering.CompareAndSwap(nil, own)
		if leads {
			break
		}
		if shared := h.gathering.Load(); shared != nil {
			<-shared.done
			return shared.harvest
		}
	}
	defer close(own.done)
	defer h.gathering.Store(nil)
	own.harvest = &harvest{errs: prometheus.MultiError{errors.New("coalesced gather panicked")}} // unless it returns
	own.harvest = harvestOf(h.gatherer)
	return own.harvest
}

// A sharedGather is one that other scrapes may wait for.
type sharedGather struct {
	done    chan struct{}
	harvest *harvest
}

// write merges both lists of families by name. It leaves out those that are not among names, if there are any.
func (h *handler) write(encoder page.Encoder, gathered *harvest, names []string) {
	const encodingFailed = "error encoding and sending metric family:"
	isWanted := func(name string) bool {
		_, found := slices.BinarySearch(names, name)
		return found || len(names) == 0
	}
	to := exposition{Encoder: encoder}
	messages, own := gathered.messages, gathered.own
	for len(messages)+len(own) > 0 {
		var err error
		if len(own) == 0 || len(messages) > 0 && messages[0].GetName() < own[0].name() {
			if isWanted(messages[0].GetName()) {
				err = to.Message(messages[0])
			}
			messages = messages[1:]
		} else {
			if isWanted(own[0].name()) {
				err = own[0].expose(&to)
			}
			own = own[1:]
		}
		if err != nil && !h.report("encoding", encodingFailed, err) {
			return
		}
	}
	err := to.Finish()
	if err != nil {
		h.report("encoding", encodingFailed, err)
	}
}

// report logs and counts an error as promhttp does, and returns whether the scrape may go on.
func (h *handler) report(cause, message string, err error) (goesOn bool) {
	if h.opts.ErrorLog != nil {
		h.opts.ErrorLog.Println(message, err)
	}
	if h.errors.byCause != nil {
		h.errors.byCause.WithLabelValues(cause).Inc()
	}
	if h.opts.ErrorHandling == promhttp.PanicOnError {
		panic(err)
	}
	return h.opts.ErrorHandling != promhttp.HTTPErrorOnError
}
