package promfast

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// Each function here first builds promhttp's wrapper, which refuses a wrong vector in its own
// words. That wrapper also does the work if there are options, which are opaque to us, if the
// vector is not ours, or if a request's writer is of an unusual kind.

// InstrumentHandlerCounter is promhttp's function of that name, for our vector.
//
// Like the other wrappers here, it differs from promhttp's in one way. It does not take an interim
// status, such as 103 Early Hints, for the final one.
func InstrumentHandlerCounter(counter *CounterVec, next http.Handler, opts ...promhttp.Option) http.HandlerFunc {
	fallback := promhttp.InstrumentHandlerCounter(counter.asClients(), next, opts...)
	if len(opts) > 0 {
		return fallback
	}
	by := newByRequest(&counter.vector)
	return func(w http.ResponseWriter, r *http.Request) {
		status, served := tryToServe(next, w, r, by.code >= 0)
		if served {
			by.find(r, status).Inc()
		} else {
			fallback(w, r)
		}
	}
}

// tryToServe calls next, unless the status is needed and w is of an unusual kind. The caller must
// then use its fallback.
func tryToServe(next http.Handler, w http.ResponseWriter, r *http.Request, needed bool) (status int, served bool) {
	if !needed {
		next.ServeHTTP(w, r)
		return 0, true
	}
	rec, w := sharedRecorder(w)
	if rec == nil {
		return 0, false
	}
	next.ServeHTTP(w, r)
	return rec.status, true
}

// ourObservers returns false if promhttp must do the work.
func ourObservers(obs prometheus.ObserverVec, opts []promhttp.Option) (*byRequest[prometheus.Observer], bool) {
	v, ok := obs.(*HistogramVec)
	if !ok || len(opts) > 0 {
		return nil, false
	}
	return newByRequest(&v.vector), true
}

// InstrumentHandlerDuration is promhttp's function of that name.
func InstrumentHandlerDuration(obs prometheus.ObserverVec, next http.Handler, opts ...promhttp.Option) http.HandlerFunc {
	fallback := promhttp.InstrumentHandlerDuration(obs, next, opts...)
	by, ok := ourObservers(obs, opts)
	if !ok {
		return fallback
	}
	return func(w http.ResponseWriter, r *http.Request) {
		start := cell.Clock()
		status, served := tryToServe(next, w, r, by.code >= 0)
		if served {
			by.find(r, status).Observe(secondsSince(start))
		} else {
			fallback(w, r)
		}
	}
}

// InstrumentHandlerRequestSize is promhttp's function of that name.
func InstrumentHandlerRequestSize(obs prometheus.ObserverVec, next http.Handler, opts ...promhttp.Option) http.HandlerFunc {
	fallback := promhttp.InstrumentHandlerRequestSize(obs, next, opts...)
	by, ok := ourObservers(obs, opts)
	if !ok {
		return fallback
	}
	return func(w http.ResponseWriter, r *http.Request) {
		status, served := tryToServe(next, w, r, by.code >= 0)
		if served {
			by.find(r, status).Observe(float64(requestSize(r)))
		} else {
			fallback(w, r)
		}
	}
}

// InstrumentHandlerResponseSize is promhttp's function of that name.
func InstrumentHandlerResponseSize(obs prometheus.ObserverVec, next http.Handler, opts ...promhttp.Option) http.Handler {
	fallback := promhttp.InstrumentHandlerResponseSize(obs, next, opts...)
	by, ok := ourObservers(obs, opts)
	if !ok {
		return fallback
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rec, recording := sharedRecorder(w)
		if rec == nil {
			fallback.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(recording, r)
		by.find(r, rec.status).Observe(float64(rec.written))
	})
}

// InstrumentHandlerTimeToWriteHeader is promhttp's function of that name.
func InstrumentHandlerTimeToWriteHeader(obs prometheus.ObserverVec, next http.Handler, opts ...promhttp.Option) http.HandlerFunc {
	fallback := promhttp.InstrumentHandlerTimeToWriteHeader(obs, next, opts...)
	by, ok := ourObservers(obs, opts)
	if !ok {
		return fallback
	}
	return func(w http.ResponseWriter, r *http.Request) {
		start := cell.Clock()
		rec, recording := newRecorder(w) // not shared, or it would see what outer handlers write
		if rec == nil {
			fallback(w, r)
			return
		}
		rec.onHeader = func(status int) { by.find(r, status).Observe(secondsSince(start)) }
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
	if len(opts) > 0 {
		return fallback
	}
	by := newByRequest(&counter.vector)
	return func(r *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(r)
		if err == nil {
			by.find(r, response.StatusCode).Inc()
		}
		return response, err
	}
}

// InstrumentRoundTripperDuration is promhttp's function of that name.
func InstrumentRoundTripperDuration(obs prometheus.ObserverVec, next http.RoundTripper, opts ...promhttp.Option) promhttp.RoundTripperFunc {
	fallback := promhttp.InstrumentRoundTripperDuration(obs, next, opts...)
	by, ok := ourObservers(obs, opts)
	if !ok {
		return fallback
	}
	return func(r *http.Request) (*http.Response, error) {
		start := cell.Clock()
		response, err := next.RoundTrip(r)
		if err == nil {
			by.find(r, response.StatusCode).Observe(secondsSince(start))
		}
		return response, err
	}
}
