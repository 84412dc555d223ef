package promfast

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/atomiccounter/atomiccounter/internal/index"
)

// A byRequest finds the series for a request, in a vector that promhttp has accepted. So its free
// labels are those from the context, and perhaps code and method.
type byRequest[M any] struct {
	options
	vector *vector[M]                // nil unless the vector is ours
	with   func(prometheus.Labels) M // the vector's method

	names       []string // of the free labels; in the vector's order if it is ours
	code        int      // the place of that label among the names, or -1
	method      int
	fromContext []contextLabel

	// kept has the series for a GET and for a POST that succeed. With many routes, a lookup's
	// cache misses would cost more than all the rest of a request's metrics.
	kept [2]atomic.Pointer[index.Entry[string, member[M]]]
}

type contextLabel struct {
	place int
	value promhttp.LabelValueFromCtx
}

// countersFor returns nil if promhttp must do the work.
func countersFor(v *CounterVec, opts []promhttp.Option) *byRequest[prometheus.Counter] {
	all, ok := readOptions(opts)
	if !ok {
		return nil
	}
	return newByRequest(all, &v.vector, v.With, v.freeNames())
}

// observersFor returns nil if promhttp must do the work.
func observersFor(obs prometheus.ObserverVec, opts []promhttp.Option) *byRequest[prometheus.Observer] {
	all, ok := readOptions(opts)
	if !ok {
		return nil
	}
	if v, isOurs := obs.(*HistogramVec); isOurs {
		return newByRequest(all, &v.vector, v.With, v.freeNames())
	}
	names := slices.Collect(maps.Keys(all.labels))
	for _, name := range []string{"code", "method"} {
		_, err := obs.CurryWith(prometheus.Labels{name: ""}) // which works only for a free label
		if err == nil && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return newByRequest(all, nil, obs.With, names)
}

func newByRequest[M any](opts options, v *vector[M], with func(prometheus.Labels) M, names []string) *byRequest[M] {
	b := &byRequest[M]{options: opts, vector: v, with: with, names: names, code: -1, method: -1}
	for place, name := range names {
		value, isFromContext := opts.labels[name]
		switch {
		case isFromContext:
			b.fromContext = append(b.fromContext, contextLabel{place, value})
		case name == "code":
			b.code = place
		case name == "method":
			b.method = place
		}
	}
	b.labels = nil // a service may have thousands of wrappers
	return b
}

// find returns the series for r. ctx gives the labels that the options name.
func (b *byRequest[M]) find(ctx context.Context, r *http.Request, status int) M {
	var slot *atomic.Pointer[entry[M]]
	switch {
	case b.vector == nil || b.fromContext != nil || b.code >= 0 && status != 0 && status != http.StatusOK: // nothing is kept
	case b.method < 0 || r.Method == http.MethodGet:
		slot = &b.kept[0]
	case r.Method == http.MethodPost:
		slot = &b.kept[1]
	}
	if slot != nil {
		if e := slot.Load(); e != nil && !e.Removed() {
			return e.Value.metric
		}
	}

	var buffer [valuesOnStack]string
	values := slices.Grow(buffer[:0], len(b.names))[:len(b.names)]
	if b.code >= 0 {
		values[b.code] = codeLabel(status)
	}
	if b.method >= 0 {
		values[b.method] = b.methodLabel(r.Method)
	}
	for _, label := range b.fromContext {
		values[label.place] = label.value(ctx)
	}
	if b.vector == nil {
		return b.withValues(values)
	}
	e, err := b.vector.entryFor(values)
	if err != nil {
		return b.withValues(values) // which panics as promhttp would
	}
	if slot != nil {
		slot.Store(e)
	}
	return e.Value.metric
}

func (b *byRequest[M]) withValues(values []string) M {
	labels := make(prometheus.Labels, len(values))
	for place, value := range values {
		labels[b.names[place]] = value
	}
	return b.with(labels)
}

func (o *options) methodLabel(method string) string {
	if method == http.MethodGet {
		return "get"
	}
	if label, isKnown := methodLabels[method]; isKnown {
		return label
	}
	if slices.ContainsFunc(o.extraMethods, func(extra string) bool { return strings.EqualFold(method, extra) }) {
		return strings.ToLower(method)
	}
	return unknown
}

// count counts a request, with its exemplar if it has one.
func (o *options) count(c prometheus.Counter, r *http.Request) {
	if o.exemplar == nil {
		c.Inc()
	} else {
		c.(*counter).AddWithExemplar(1, o.exemplar(r.Context()))
	}
}

// observe is count for an observation. A summary takes no exemplar.
func (o *options) observe(obs prometheus.Observer, v float64, r *http.Request) {
	if o.exemplar != nil {
		labels := o.exemplar(r.Context())
		if withExemplar, ok := obs.(prometheus.ExemplarObserver); ok && labels != nil {
			withExemplar.ObserveWithExemplar(v, labels)
			return
		}
	}
	obs.Observe(v)
}

// As in promhttp, odd statuses and methods share one label, so that callers cannot add series.
const unknown = "unknown"

var codeLabels = func() (labels [600]string) {
	for status := range labels {
		labels[status] = unknown
		if status >= 100 {
			labels[status] = strconv.Itoa(status)
		}
	}
	labels[0] = labels[http.StatusOK] // the handler wrote nothing
	return labels
}()

func codeLabel(status int) string {
	if status < 0 || status >= len(codeLabels) {
		return unknown
	}
	return codeLabels[status]
}

// methodLabels has each method that promhttp knows, in upper and in lower case.
var methodLabels = func() map[string]string {
	labels := map[string]string{}
	for method := range strings.FieldsSeq("connect delete get head notify options patch post put trace") {
		labels[method] = method
		labels[strings.ToUpper(method)] = method
	}
	return labels
}()

// requestSize is promhttp's estimate: the text of the request line and headers, and the
// declared length of the body.
func requestSize(r *http.Request) int {
	size := len(r.Method) + len(r.Proto) + len(r.Host)
	if r.URL != nil {
		size += len(r.URL.String())
	}
	for name, values := range r.Header {
		size += len(name)
		for _, value := range values {
			size += len(value)
		}
	}
	if r.ContentLength != -1 {
		size += int(r.ContentLength)
	}
	return size
}
