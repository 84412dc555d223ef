package promfast

//go:generate go run -C ../../gen ./writers

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// A recorder stands between a handler and its writer, and notes the status and the size of the
// response. It passes each call on, and makes none of its own, so the response is the same without it.
//
// Nested wrappers share one. It is not pooled, since a handler may keep its writer.
type recorder struct {
	http.ResponseWriter
	status  int // the last that was not interim; 0 for none
	written int64
	header  *headerWatch // nil unless someone times the header
}

// A headerWatch hears of the first status that is not interim.
type headerWatch struct {
	sent func(status int, at time.Duration) // the time is by cell.Clock

	// The first call of ReadFrom counts as a 200 at that time, unless it has no bytes and another
	// status follows.
	firstCopyAt time.Duration
	hasCopied   bool
}

// abilities are the optional interfaces that a writer has. writers.go has a type for each set.
type abilities uint8

const (
	flushes abilities = 1 << iota
	notifies
	hijacks
	readsFrom
	pushes
)

// A closeNotifier is the deprecated http.CloseNotifier, which handlers may still ask for.
type closeNotifier interface{ CloseNotify() <-chan bool }

func abilitiesOf(w http.ResponseWriter) (set abilities) {
	if _, ok := w.(http.Flusher); ok {
		set |= flushes
	}
	if _, ok := w.(closeNotifier); ok {
		set |= notifies
	}
	if _, ok := w.(http.Hijacker); ok {
		set |= hijacks
	}
	if _, ok := w.(io.ReaderFrom); ok {
		set |= readsFrom
	}
	if _, ok := w.(http.Pusher); ok {
		set |= pushes
	}
	return set
}

// newRecorder returns a recorder, and the same as a writer with just the abilities of w.
func newRecorder(w http.ResponseWriter) (*recorder, http.ResponseWriter) {
	r := &recorder{ResponseWriter: w}
	return r, r.with(abilitiesOf(w))
}

// sharedRecorder is newRecorder, unless w is a recorder that has seen nothing yet. A user's wrapper
// around a recorder does not pass for one: it can embed only an interface that lacks self.
func sharedRecorder(w http.ResponseWriter) (*recorder, http.ResponseWriter) {
	if ours, ok := w.(interface{ self() *recorder }); ok {
		if r := ours.self(); r.status == 0 {
			return r, w
		}
	}
	return newRecorder(w)
}

func (r *recorder) self() *recorder { return r }

func (r *recorder) WriteHeader(status int) {
	isInterim := 100 <= status && status <= 199 && status != http.StatusSwitchingProtocols
	if !isInterim {
		r.noteStatus(status)
	}
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) noteStatus(status int) {
	if r.status == 0 && r.header != nil {
		r.header.sent(status, cell.Clock())
	}
	r.status = status
}

// noteBody notes the status that net/http sends before a body, if the handler has sent none.
func (r *recorder) noteBody() {
	if r.status == 0 {
		r.noteStatus(http.StatusOK)
	}
}

func (r *recorder) Write(p []byte) (int, error) {
	r.noteBody()
	n, err := r.ResponseWriter.Write(p)
	r.written += int64(n)
	return n, err
}

// Unwrap is for http.ResponseController.
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// Status and Written are here because promhttp's writer has them.
func (r *recorder) Status() int    { return r.status }
func (r *recorder) Written() int64 { return r.written }

// The methods below are exported by the writers that have each ability.

func (r *recorder) flush() {
	r.noteBody()
	r.ResponseWriter.(http.Flusher).Flush()
}

// flushError is what http.ResponseController prefers to Flush, which would hide its error.
func (r *recorder) flushError() error {
	r.noteBody()
	return http.NewResponseController(r.ResponseWriter).Flush()
}

func (r *recorder) closeNotify() <-chan bool { return r.ResponseWriter.(closeNotifier).CloseNotify() }

func (r *recorder) hijack() (net.Conn, *bufio.ReadWriter, error) {
	return r.ResponseWriter.(http.Hijacker).Hijack()
}

func (r *recorder) push(target string, opts *http.PushOptions) error {
	return r.ResponseWriter.(http.Pusher).Push(target, opts)
}

// readFrom notes a 200 only once a byte has come, since net/http sends no header before that.
func (r *recorder) readFrom(from io.Reader) (int64, error) {
	if r.header != nil && r.status == 0 {
		from = r.watchCopy(from)
	}
	n, err := r.ResponseWriter.(io.ReaderFrom).ReadFrom(from)
	r.written += n
	inner, hasStatus := r.ResponseWriter.(interface{ Status() int })
	if n > 0 || hasStatus && inner.Status() == http.StatusOK { // chi's writer sends it even so
		r.noteCopy()
	}
	return n, err
}

// noteCopy is noteBody for a copy. As in promhttp, the header's time is that of the first call.
func (r *recorder) noteCopy() {
	if r.status != 0 {
		return
	}
	r.status = http.StatusOK
	if r.header != nil {
		r.header.sent(r.status, r.header.firstCopyAt)
	}
}

// watchCopy returns a reader that notes its first byte, since a stream may last for hours. It leaves
// a file or a connection as it is, for the kernel to copy.
func (r *recorder) watchCopy(from io.Reader) io.Reader {
	if !r.header.hasCopied {
		r.header.firstCopyAt = cell.Clock()
		r.header.hasCopied = true
	}
	source := from
	if limited, ok := from.(*io.LimitedReader); ok {
		source = limited.R
	}
	if _, isFile := source.(syscall.Conn); isFile {
		return from
	}
	return watchedReader{from, r}
}

type watchedReader struct {
	io.Reader
	recorder *recorder
}

func (w watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if n > 0 {
		w.recorder.noteCopy()
	}
	return n, err
}

// endWatch is for the end of the handler. An empty copy that no status has followed was a 200 after all.
func (r *recorder) endWatch() {
	if r.header.hasCopied {
		r.noteCopy()
	}
}
