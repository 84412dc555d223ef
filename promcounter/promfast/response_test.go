package promfast_test

import (
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

// These servers have no TLS under HTTP/1.1, since only then does net/http's ReadFrom use the connection's.
func eachProtocol(t *testing.T, test func(t *testing.T, start func(http.Handler) *httptest.Server)) {
	for _, protocol := range []string{"HTTP/1.1", "HTTP/2.0"} {
		t.Run(protocol, func(t *testing.T) {
			test(t, func(handler http.Handler) *httptest.Server {
				server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					testkit.Equal(t, "the protocol", r.Proto, protocol)
					handler.ServeHTTP(w, r)
				}))
				server.Config.ErrorLog = log.New(io.Discard, "", 0)
				server.EnableHTTP2 = protocol == "HTTP/2.0"
				if server.EnableHTTP2 {
					server.StartTLS()
				} else {
					server.Start()
				}
				t.Cleanup(server.Close)
				return server
			})
		})
	}
}

func responseTo(t *testing.T, server *httptest.Server, script string) string {
	response, err := server.Client().Get(server.URL + "/?" + script)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	response.Header.Del("Date")
	return fmt.Sprint(response.StatusCode, response.Header, response.TransferEncoding, string(body), err)
}

func TestWrappersNeverChangeTheResponse(t *testing.T) {
	eachProtocol(t, func(t *testing.T, start func(http.Handler) *httptest.Server) {
		bare := start(scripted)
		wrapped := start(wrapping{labels: []string{"code"}}.ours(scripted, replying))
		random := rand.New(rand.NewPCG(1, 2))
		for range 300 {
			steps := make([]string, random.IntN(5))
			for at := range steps {
				steps[at] = pick(random, "103", "200", "204", "502", "write", "copy", "empty", "header", "flush")
			}
			script := strings.Join(steps, "+")
			testkit.Equal(t, script, responseTo(t, wrapped, script), responseTo(t, bare, script))
		}
	})
}

func TestStatusAfterAFailedCopyIsRecorded(t *testing.T) {
	for script, want := range map[string]string{"empty+502": "502", "empty": "200", "empty+copy": "200"} {
		in := wrapping{labels: []string{"code"}}.ours(scripted, replying)
		status, _ := serve(t, in, false)("/?" + script)
		testkit.Equal(t, "the status sent", fmt.Sprint(status), want)
		for _, name := range []string{"served", "header_seconds_count"} {
			line := fmt.Sprintf(`%s{code="%s",route="/"} 1`, name, want)
			isLine := func(got string) bool { return strings.HasPrefix(got, line) }
			testkit.Equal(t, script+" recorded "+line, slices.ContainsFunc(in.recorded(), isLine), true)
		}
	}
}

func TestFlushReturnsItsError(t *testing.T) {
	eachProtocol(t, func(t *testing.T, start func(http.Handler) *httptest.Server) {
		result := make(chan error, 1)
		late := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			controller := http.NewResponseController(w)
			controller.SetWriteDeadline(time.Now().Add(-time.Second))
			var err error
			for try := 0; err == nil && try < 5000; try++ { // HTTP/2 ends the stream on another goroutine
				err = controller.Flush()
				time.Sleep(time.Millisecond)
			}
			result <- err
		})
		server := start(wrapping{labels: []string{"code"}}.ours(late, replying))
		response, err := server.Client().Get(server.URL)
		if err == nil {
			response.Body.Close()
		}
		if <-result == nil {
			t.Error("Flush returned nil past the write deadline")
		}
	})
}

type timeToHeader func(prometheus.ObserverVec, http.Handler, ...promhttp.Option) http.HandlerFunc

// eachTimeToHeader compares what a scenario sees with promhttp's wrapper and with ours.
func eachTimeToHeader(t *testing.T, scenario func(timeToHeader, *promfast.HistogramVec) string) {
	run := func(wrap timeToHeader) string {
		return scenario(wrap, promfast.NewHistogramVec(prometheus.HistogramOpts{Name: "h"}, []string{"code"}))
	}
	if want, got := run(promhttp.InstrumentHandlerTimeToWriteHeader), run(promfast.InstrumentHandlerTimeToWriteHeader); got != want {
		t.Errorf("got %s; promhttp has %s", got, want)
	}
}

func TestHeaderTimeIsRecordedWhileACopyStreams(t *testing.T) {
	eachTimeToHeader(t, func(wrap timeToHeader, v *promfast.HistogramVec) string {
		stream, feed := io.Pipe()
		server := httptest.NewServer(wrap(v, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.Copy(w, stream) })))
		defer server.Close()
		defer feed.Close()
		go feed.Write(make([]byte, 8192))
		response, err := server.Client().Get(server.URL)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return fmt.Sprintf("%d series once the caller has its header", testutil.CollectAndCount(v))
	})
}

// An eagerCopier sends its header before a copy, as chi's writer does.
type eagerCopier struct{ *httptest.ResponseRecorder }

func (w eagerCopier) Status() int { return w.Code }

func (w eagerCopier) ReadFrom(from io.Reader) (int64, error) {
	w.WriteHeader(http.StatusOK)
	return io.Copy(w.ResponseRecorder, from)
}

func TestHeaderTimeHasTheStatusThatARouterSentForACopy(t *testing.T) {
	eachTimeToHeader(t, func(wrap timeToHeader, v *promfast.HistogramVec) string {
		w := eagerCopier{httptest.NewRecorder()}
		wrap(v, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			io.Copy(w, iotest.ErrReader(io.ErrUnexpectedEOF))
			w.WriteHeader(http.StatusBadGateway)
		}))(w, httptest.NewRequest("GET", "/", nil))
		return fmt.Sprintf("sent %d, recorded 200: %v", w.Code, v.DeleteLabelValues("200"))
	})
}
