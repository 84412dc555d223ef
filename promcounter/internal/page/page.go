// Package page writes Prometheus's exposition formats as expfmt would, only faster. It takes
// gathered messages, and also series for which no message has been built.
package page

import (
	"io"
	"mime"
	"sync"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
)

// A Format is one that this package writes: text, OpenMetrics up to 1.0.0, or delimited protobuf.
type Format struct {
	contentType expfmt.Format
	kind        expfmt.FormatType
	escaping    model.EscapingScheme
}

// FormatOf returns false for a format that this package does not write.
func FormatOf(contentType expfmt.Format) (f Format, known bool) {
	f = Format{contentType, contentType.FormatType(), contentType.ToEscapingScheme()}
	if f.kind == expfmt.TypeOpenMetrics {
		_, parameters, _ := mime.ParseMediaType(string(contentType))
		return f, parameters["version"] == "0.0.1" || parameters["version"] == "1.0.0"
	}
	return f, f.kind == expfmt.TypeTextPlain || f.kind == expfmt.TypeProtoDelim
}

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

// An Encoder writes a page. It sends each family to its writer as soon as that is complete. After
// an error from the writer it sends nothing, and returns that error for each family.
type Encoder interface {
	// Message writes a gathered family, and does not change it.
	Message(*dto.MetricFamily) error

	// A family with no message is a Begin, one or more series, and an End. The heading has no
	// metrics, the labels are sorted, and every name is plain. A series is given by its label
	// values. created is in Unix nanoseconds.
	Begin(heading *dto.MetricFamily, labels []Label)
	Counter(values []string, value float64, exemplar *dto.Exemplar, created int64)
	Gauge(values []string, value float64)
	Histogram(values []string, h *encode.Histogram, created int64)
	End() error

	// Err returns the first error from the writer.
	Err() error

	// Finish writes whatever follows the last family.
	Finish() error

	// Release gives the encoder's memory back. It may not be used again.
	Release()
}

// NewEncoder returns an encoder that writes to w. createdLines is for OpenMetrics.
func NewEncoder(w io.Writer, format Format, createdLines bool) Encoder {
	out := output{w: w, pooled: buffers.Get().(*[]byte)}
	out.buffer = (*out.pooled)[:0]
	if format.kind == expfmt.TypeProtoDelim {
		return &protoEncoder{output: out, format: format}
	}
	return &textEncoder{output: out, format: format, createdLines: createdLines && format.kind == expfmt.TypeOpenMetrics}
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

func (o *output) flush() error {
	o.write(o.buffer)
	o.buffer = o.buffer[:0]
	return o.err
}

func (o *output) flushIfFull() {
	if len(o.buffer) >= flushAt {
		_ = o.flush() // the error is kept
	}
}

func (o *output) Err() error { return o.err }

func (o *output) Release() {
	*o.pooled = o.buffer
	buffers.Put(o.pooled)
}
