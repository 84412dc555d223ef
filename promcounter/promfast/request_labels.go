package promfast

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/index"
)

// A byRequest finds the series for a request, in a vector that promhttp has accepted. So its
// free labels are code, method, both or neither.
type byRequest[M any] struct {
	vector *vector[M]
	code   int // the place of that label among the free ones, or -1
	method int

	// kept has the series for a GET and for a POST that succeed. With many routes, a lookup's
	// cache misses would cost more than all the rest of a request's metrics.
	kept [2]atomic.Pointer[index.Entry[string, member[M]]]
}

func newByRequest[M any](v *vector[M]) *byRequest[M] {
	free := v.freeNames()
	return &byRequest[M]{vector: v, code: slices.Index(free, "code"), method: slices.Index(free, "method")}
}

func (b *byRequest[M]) find(r *http.Request, status int) M {
	slot := &b.kept[0]
	switch {
	case b.code >= 0 && status != 0 && status != http.StatusOK:
		return b.lookUp(r, status).Value.metric
	case b.method < 0 || r.Method == http.MethodGet:
	case r.Method == http.MethodPost:
		slot = &b.kept[1]
	default:
		return b.lookUp(r, status).Value.metric
	}
	e := slot.Load()
	if e == nil || e.Removed() {
		e = b.lookUp(r, status)
		slot.Store(e)
	}
	return e.Value.metric
}

func (b *byRequest[M]) lookUp(r *http.Request, status int) *entry[M] {
	var values [2]string
	if b.code >= 0 {
		values[b.code] = codeLabel(status)
	}
	if b.method >= 0 {
		values[b.method] = cmp.Or(methodLabels[r.Method], unknown)
	}
	return must(b.vector.entryFor(values[:b.vector.free]))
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
