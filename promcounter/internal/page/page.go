// Package page writes series in Prometheus's exposition formats, as expfmt would, but without
// building their messages first. It exists only for speed, so it takes only names that need no
// escaping, and leaves each family's heading to expfmt.
package page

import (
	"bytes"
	"io"
	"sync"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"google.golang.org/protobuf/proto"

	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
)

// A Format is one that this package writes.
type Format int

// The formats.
const (
	Text        Format = iota
	OpenMetrics        // up to version 1.0.0
	Protobuf           // delimited
	formats
)

// A Label is one of a family's labels.
type Label struct {
	Name  string
	Value string // of a constant label
	Index int    // of a variable one among a series's values; otherwise -1
}

func (l *Label) valueIn(values []string) string {
	if l.Index < 0 {
		return l.Value
	}
	return values[l.Index]
}

// A Family is what the series of one name share.
type Family struct {
	name     string
	labels   []Label // sorted by name
	headings [formats][]byte
}

// NewFamily returns the family of a message that has one metric, whose content does not matter.
func NewFamily(message *dto.MetricFamily, labels []Label) *Family {
	f := &Family{name: message.GetName(), labels: labels}
	var text, openMetrics bytes.Buffer
	// None of these can fail for a message from a registry.
	_, _ = expfmt.MetricFamilyToText(&text, message)
	_, _ = expfmt.MetricFamilyToOpenMetrics(&openMetrics, message)
	f.headings[Text] = comments(text.Bytes())
	f.headings[OpenMetrics] = comments(openMetrics.Bytes())
	f.headings[Protobuf], _ = proto.Marshal(&dto.MetricFamily{Name: message.Name, Help: message.Help, Type: message.Type, Unit: message.Unit})
	return f
}

// Name returns the family's name.
func (f *Family) Name() string { return f.name }

func comments(text []byte) (lines []byte) {
	for line := range bytes.Lines(text) {
		if line[0] == '#' {
			lines = append(lines, line...)
		}
	}
	return lines
}

// An Encoder writes a page. A family is a Begin, one or more series, and an End. A series is
// given by its label values. created is in Unix nanoseconds.
type Encoder interface {
	Begin(*Family)
	Counter(values []string, value float64, exemplar *dto.Exemplar, created int64)
	Gauge(values []string, value float64)
	Histogram(values []string, h *encode.Histogram, created int64)
	End()

	// Err returns the first error from the writer. Nothing is written after that.
	Err() error

	// Close writes what is buffered, and returns Err. The encoder may not be used again.
	Close() error
}

// NewEncoder returns an encoder that writes to w. createdLines is for OpenMetrics.
func NewEncoder(w io.Writer, format Format, createdLines bool) Encoder {
	out := output{w: w, pooled: buffers.Get().(*[]byte)}
	out.buffer = (*out.pooled)[:0]
	if format == Protobuf {
		return &protoEncoder{output: out}
	}
	return &textEncoder{output: out, format: format, createdLines: createdLines && format == OpenMetrics}
}

// flushAt is how much an output gathers before it writes.
const flushAt = 32 << 10

var buffers = sync.Pool{New: func() any {
	buffer := make([]byte, 0, 2*flushAt)
	return &buffer
}}

// An output buffers a page.
type output struct {
	w      io.Writer
	buffer []byte
	pooled *[]byte
	err    error
}

func (o *output) write(p []byte) {
	if o.err == nil && len(p) > 0 {
		_, o.err = o.w.Write(p)
	}
}

func (o *output) flush() {
	o.write(o.buffer)
	o.buffer = o.buffer[:0]
}

func (o *output) flushIfFull() {
	if len(o.buffer) >= flushAt {
		o.flush()
	}
}

func (o *output) Err() error { return o.err }

func (o *output) Close() error {
	o.flush()
	*o.pooled = o.buffer
	buffers.Put(o.pooled)
	return o.err
}
