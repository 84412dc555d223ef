package promfast

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

// An ableWriter has every ability, and notes those that are used.
type ableWriter struct {
	http.ResponseWriter
	used abilities
}

func (w *ableWriter) use(ability abilities) error {
	w.used |= ability
	return nil
}

func (w *ableWriter) Flush()                                       { w.used |= flushes }
func (w *ableWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) { return nil, nil, w.use(hijacks) }
func (w *ableWriter) ReadFrom(io.Reader) (int64, error)            { return 0, w.use(readsFrom) }
func (w *ableWriter) Push(string, *http.PushOptions) error         { return w.use(pushes) }

func (w *ableWriter) CloseNotify() <-chan bool {
	w.used |= notifies
	return nil
}

func TestEachSetOfAbilitiesIsKeptExactly(t *testing.T) {
	for set := range 2 * pushes {
		inner := new(ableWriter)
		_, w := newRecorder((&recorder{ResponseWriter: inner}).with(set))
		if flusher, ok := w.(http.Flusher); ok {
			flusher.Flush()
		}
		if notifier, ok := w.(closeNotifier); ok {
			notifier.CloseNotify()
		}
		if hijacker, ok := w.(http.Hijacker); ok {
			hijacker.Hijack()
		}
		if reader, ok := w.(io.ReaderFrom); ok {
			reader.ReadFrom(nil)
		}
		if pusher, ok := w.(http.Pusher); ok {
			pusher.Push("", nil)
		}
		testkit.Equal(t, "the abilities that reached the writer", inner.used, set)
		_, hasFlushError := w.(interface{ FlushError() error })
		testkit.Equal(t, "it has FlushError", hasFlushError, set&flushes != 0)
	}
}
