package promfast

import (
	"cmp"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// Each function here first builds promhttp's wrapper, which refuses a wrong vector in its own
// words. That wrapper also does the work if an option is promhttp's own.

// InstrumentHandlerCounter is promhttp's function of that name, for our vector.
//
// Like the other wrappers here, it differs from promhttp's in two ways. It does not take an interim
// status, such as 103 Early Hints, for the final one. And it never changes the response, where
// promhttp's can send a 200 that the handler did not. With an option that is not from this package,
// promhttp's wrapper does the work.
func InstrumentHandlerCounter(counter *CounterVec, next http.Handler, opts ...promhttp.Option) http.HandlerFunc {
	fallback := promhttp.InstrumentHandlerCounter(counter.asClients(), next, opts...)
	by := countersFor(counter, opts)
	if by == nil {
		return fallback
	}
	return func(w http.ResponseWriter, r *http.Request) {
		status := serve(next, w, r, by.code >= 0)
		by.count(by.find(r.Context(), r, status), r)
	}
}

// serve calls next. It returns 0 for the status unless that is needed.
func serve(next http.Handler, w http.ResponseWriter, r *http.Request, needsStatus bool) (status int) {
	if !needsStatus {
		next.ServeHTTP(w, r)
		return 0
	}
	rec, recording := sharedRecorder(w)
	next.ServeHTTP(recording, r)
	return rec.status
}

// InstrumentHandlerDuration is promhttp's function of that name.
func InstrumentHandlerDuration(obs prometheus.ObserverVec, next http.Handler, opts ...promhttp.Option) http.HandlerFunc {
	fallback := promhttp.InstrumentHandlerDuration(obs, next, opts...)
	by := observersFor(obs, opts)
	if by == nil {
		return fallback
	}
	return func(w http.ResponseWriter, r *http.Request) {
		start := cell.Clock()
		status := serve(next, w, r, by.code >= 0)
		by.observe(by.find(r.Context(), r, status), secondsSince(start), r)
	}
}

// InstrumentHandlerRequestSize is promhttp's function of that name.
func InstrumentHandlerRequestSize(obs prometheus.ObserverVec, next http.Handler, opts ...promhttp.Option) http.HandlerFunc {
	fallback := promhttp.InstrumentHandlerRequestSize(obs, next, opts...)
	by := observersFor(obs, opts)
	if by == nil {
		return fallback
	}
	return func(w http.ResponseWriter, r *http.Request) {
		status := serve(next, w, r, by.code >= 0)
		by.observe(by.find(r.Context(), r, status), float64(requestSize(r)), r)
	}
}

// InstrumentHandlerResponseSize is promhttp's function of that name.
func InstrumentHandlerResponseSize(obs prometheus.ObserverVec, next http.Handler, opts ...promhttp.Option) http.Handler {
	fallback := promhttp.InstrumentHandlerResponseSize(obs, next, opts...)
	by := observersFor(obs, opts)
	if by == nil {
		return fallback
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rec, recording := sharedRecorder(w)
		next.ServeHTTP(recording, r)
		by.observe(by.find(r.Context(), r, rec.status), float64(rec.written), r)
	})
}

// InstrumentHandlerTimeToWriteHeader is promhttp's function of that name.
func InstrumentHandlerTimeToWriteHeader(obs prometheus.ObserverVec, next http.Handler, opts ...promhttp.Option) http.HandlerFunc {
	fallback := promhttp.InstrumentHandlerTimeToWriteHeader(obs, next, opts...)
	by := observersFor(obs, opts)
	if by == nil {
		return fallback
	}
	return func(w http.ResponseWriter, r *http.Request) {
		start := cell.Clock()
		rec, recording := newRecorder(w) // not shared, or it would see what outer handlers write
		rec.header = &headerWatch{sent: func(status int, at time.Duration) {
			by.observe(by.find(r.Context(), r, status), (at - start).Seconds(), r)
		}}
		defer rec.endWatch()
		next.ServeHTTP(recording, r)
	}
}

// InstrumentHandlerInFlight is promhttp's function of that name, which looks nothing up.
func InstrumentHandlerInFlight(g prometheus.Gauge, next http.Handler) http.Handler {
	return promhttp.InstrumentHandlerInFlight(g, next)
}

// InstrumentRoundTripperCounter is promhttp's function of that name, for our vector.
func InstrumentRoundTripperCounter(counter *CounterVec, next http.RoundTripper, opts ...promhttp.Option) promhttp.RoundTripperFunc {
	fallback := promhttp.InstrumentRoundTripperCounter(counter.asClients(), next, opts...)
	by := countersFor(counter, opts)
	if by == nil {
		return fallback
	}
	return func(r *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(r)
		if err == nil {
			by.count(by.find(cmp.Or(response.Request, r).Context(), r, response.StatusCode), r)
		}
		return response, err
	}
}

// InstrumentRoundTripperDuration is promhttp's function of that name.
func InstrumentRoundTripperDuration(obs prometheus.ObserverVec, next http.RoundTripper, opts ...promhttp.Option) promhttp.RoundTripperFunc {
	fallback := promhttp.InstrumentRoundTripperDuration(obs, next, opts...)
	by := observersFor(obs, opts)
	if by == nil {
		return fallback
	}
	return func(r *http.Request) (*http.Response, error) {
		start := cell.Clock()
		response, err := next.RoundTrip(r)
		if err == nil {
			by.observe(by.find(cmp.Or(response.Request, r).Context(), r, response.StatusCode), secondsSince(start), r)
		}
		return response, err
	}
}
