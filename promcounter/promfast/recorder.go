package promfast

import (
	"bufio"
	"io"
	"net"
	"net/http"
)

// A recorder stands between a handler and its writer, and notes the status and the size of the
// response. Nested wrappers share one. It is not pooled, since a handler may keep its writer.
type recorder struct {
	http.ResponseWriter
	status   int // the last that was not interim; 0 for none
	written  int64
	onHeader func(status int) // if set, it is called for the first such status
}

// These are recorders with the abilities of the writers that net/http and httptest have.
// Each is one pointer, so making it an http.ResponseWriter allocates nothing.
type (
	flushing    struct{ *recorder }
	notifying   struct{ flushing }
	http1Writer struct{ notifying }
	http2Writer struct{ notifying }
)

// A closeNotifier is the deprecated http.CloseNotifier, which handlers may still ask for.
type closeNotifier interface{ CloseNotify() <-chan bool }

// sharedRecorder is newRecorder, unless w is a recorder that has seen nothing yet.
func sharedRecorder(w http.ResponseWriter) (*recorder, http.ResponseWriter) {
	var r *recorder
	switch w := w.(type) { // exact types, since a user's wrapper may embed one
	case http1Writer:
		r = w.recorder
	case http2Writer:
		r = w.recorder
	case flushing:
		r = w.recorder
	case *recorder:
		r = w
	}
	if r != nil && r.status == 0 {
		return r, w
	}
	return newRecorder(w)
}

// newRecorder returns a recorder, and the same as a writer with just the abilities of w. It
// returns nil for a writer of an unusual kind.
func newRecorder(w http.ResponseWriter) (*recorder, http.ResponseWriter) {
	type abilities struct{ flushes, notifies, hijacks, readsFrom, pushes bool }
	var has abilities
	_, has.flushes = w.(http.Flusher)
	_, has.notifies = w.(closeNotifier)
	_, has.hijacks = w.(http.Hijacker)
	_, has.readsFrom = w.(io.ReaderFrom)
	_, has.pushes = w.(http.Pusher)

	r := &recorder{ResponseWriter: w}
	switch has {
	case abilities{flushes: true, notifies: true, hijacks: true, readsFrom: true}:
		return r, http1Writer{notifying{flushing{r}}}
	case abilities{flushes: true, notifies: true, pushes: true}:
		return r, http2Writer{notifying{flushing{r}}}
	case abilities{flushes: true}:
		return r, flushing{r}
	case abilities{}:
		return r, r
	}
	return nil, nil
}

func (r *recorder) WriteHeader(status int) {
	interim := 100 <= status && status <= 199 && status != http.StatusSwitchingProtocols
	if !interim {
		if r.status == 0 && r.onHeader != nil {
			r.onHeader(status)
		}
		r.status = status
	}
	r.ResponseWriter.WriteHeader(status)
}

// beginBody sends the status that net/http would, if the handler has sent none.
func (r *recorder) beginBody() {
	if r.status == 0 {
		r.WriteHeader(http.StatusOK)
	}
}

func (r *recorder) Write(p []byte) (int, error) {
	r.beginBody()
	n, err := r.ResponseWriter.Write(p)
	r.written += int64(n)
	return n, err
}

// Unwrap is for http.ResponseController.
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// Status and Written are here because promhttp's writer has them.
func (r *recorder) Status() int    { return r.status }
func (r *recorder) Written() int64 { return r.written }

func (w flushing) Flush() {
	w.beginBody()
	w.ResponseWriter.(http.Flusher).Flush()
}

func (w notifying) CloseNotify() <-chan bool { return w.ResponseWriter.(closeNotifier).CloseNotify() }

func (w http1Writer) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return w.ResponseWriter.(http.Hijacker).Hijack()
}

func (w http1Writer) ReadFrom(from io.Reader) (int64, error) {
	w.beginBody()
	n, err := w.ResponseWriter.(io.ReaderFrom).ReadFrom(from)
	w.written += n
	return n, err
}

func (w http2Writer) Push(target string, opts *http.PushOptions) error {
	return w.ResponseWriter.(http.Pusher).Push(target, opts)
}
