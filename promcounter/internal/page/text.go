package page

import (
	"math"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
)

// A textEncoder writes the text format or OpenMetrics.
type textEncoder struct {
	output
	format       Format
	createdLines bool

	family *Family
	labels []byte   // the series's, without braces
	prefix []byte   // of a histogram's bucket lines, up to the bound
	bounds []string // each of the family's, and the rest of its line up to the count
}

func (e *textEncoder) Begin(f *Family) {
	e.family = f
	e.bounds = e.bounds[:0]
	e.buffer = append(e.buffer, f.headings[e.format]...)
}

func (e *textEncoder) End() {}

func (e *textEncoder) Gauge(values []string, value float64) {
	e.beginSeries(values)
	e.beginLine(e.family.name, "")
	e.buffer = e.appendFloat(e.buffer, value)
	e.endLine(nil)
}

func (e *textEncoder) Counter(values []string, value float64, exemplar *dto.Exemplar, created int64) {
	e.beginSeries(values)
	e.beginLine(e.family.name, "")
	e.buffer = e.appendFloat(e.buffer, value)
	e.endLine(exemplar)
	e.createdLine(strings.TrimSuffix(e.family.name, "_total"), created)
}

func (e *textEncoder) Histogram(values []string, h *encode.Histogram, created int64) {
	e.beginSeries(values)
	e.bucketLines(h)
	e.beginLine(e.family.name, "_sum")
	e.buffer = e.appendFloat(e.buffer, h.Sum)
	e.endLine(nil)
	e.beginLine(e.family.name, "_count")
	e.appendCount(h.Count)
	e.endLine(nil)
	e.createdLine(e.family.name, created)
}

func (e *textEncoder) bucketLines(h *encode.Histogram) {
	if len(e.bounds) == 0 {
		for _, bound := range append(h.Bounds[:len(h.Bounds):len(h.Bounds)], math.Inf(1)) {
			e.bounds = append(e.bounds, string(e.appendFloat(nil, bound))+`"} `)
		}
	}
	e.prefix = append(e.prefix[:0], e.family.name...)
	e.prefix = append(e.prefix, "_bucket{"...)
	e.prefix = append(e.prefix, e.labels...)
	if len(e.labels) > 0 {
		e.prefix = append(e.prefix, ',')
	}
	e.prefix = append(e.prefix, `le="`...)

	var count uint64
	for i, bound := range e.bounds {
		if i < len(h.Bounds) {
			count += h.Buckets[i]
		} else {
			count = h.Count
		}
		e.buffer = append(e.buffer, e.prefix...)
		e.buffer = append(e.buffer, bound...)
		e.appendCount(count)
		e.endLine(h.Exemplar(i))
	}
}

func (e *textEncoder) createdLine(name string, created int64) {
	if e.createdLines {
		e.beginLine(name, "_created")
		e.buffer = e.appendFloat(e.buffer, float64(created)/1e9)
		e.endLine(nil)
	}
}

func (e *textEncoder) beginSeries(values []string) {
	e.flushIfFull()
	e.labels = e.labels[:0]
	for i := range e.family.labels {
		label := &e.family.labels[i]
		if i > 0 {
			e.labels = append(e.labels, ',')
		}
		e.labels = append(e.labels, label.Name...)
		e.labels = append(e.labels, '=')
		e.labels = appendQuoted(e.labels, label.valueIn(values))
	}
}

// beginLine writes a line up to its value.
func (e *textEncoder) beginLine(name, suffix string) {
	b := append(e.buffer, name...)
	b = append(b, suffix...)
	if len(e.labels) > 0 {
		b = append(b, '{')
		b = append(b, e.labels...)
		b = append(b, '}')
	}
	e.buffer = append(b, ' ')
}

func (e *textEncoder) endLine(exemplar *dto.Exemplar) {
	if exemplar != nil && e.format == OpenMetrics && len(exemplar.Label) > 0 {
		e.appendExemplar(exemplar)
	}
	e.buffer = append(e.buffer, '\n')
}

func (e *textEncoder) appendExemplar(exemplar *dto.Exemplar) {
	b := append(e.buffer, " # {"...)
	for i, pair := range exemplar.Label {
		if i > 0 {
			b = append(b, ',')
		}
		if IsPlainMetricName(pair.GetName()) { // expfmt applies that rule to labels here
			b = append(b, pair.GetName()...)
		} else {
			b = appendQuoted(b, pair.GetName())
		}
		b = append(b, '=')
		b = appendQuoted(b, pair.GetValue())
	}
	b = append(b, "} "...)
	b = e.appendFloat(b, exemplar.GetValue())
	b = append(b, ' ')
	e.buffer = e.appendFloat(b, float64(exemplar.Timestamp.AsTime().UnixNano())/1e9)
}

// appendCount writes an integer in OpenMetrics, and a float in the text format.
func (e *textEncoder) appendCount(count uint64) {
	if e.format == OpenMetrics || count < firstWithExponent {
		e.buffer = strconv.AppendUint(e.buffer, count, 10)
	} else {
		e.buffer = e.appendFloat(e.buffer, float64(count))
	}
}

// Whole numbers from this one up are written as 1e+06 is.
const firstWithExponent = 1_000_000

func (e *textEncoder) appendFloat(b []byte, x float64) []byte {
	whole := int64(x)
	if float64(whole) != x || whole <= -firstWithExponent || whole >= firstWithExponent {
		return strconv.AppendFloat(b, x, 'g', -1, 64)
	}
	b = strconv.AppendInt(b, whole, 10) // faster, and writes -0 as 0
	if e.format == OpenMetrics {
		b = append(b, ".0"...)
	}
	return b
}

func appendQuoted(b []byte, text string) []byte {
	b = append(b, '"')
	start := 0
	for i := range len(text) {
		c := text[i]
		if c != '"' && c != '\\' && c != '\n' {
			continue
		}
		if c == '\n' {
			c = 'n'
		}
		b = append(b, text[start:i]...)
		b = append(b, '\\', c)
		start = i + 1
	}
	b = append(b, text[start:]...)
	return append(b, '"')
}

// IsPlainName reports whether every version of the client takes a label's name, and writes it as
// it is in every format.
func IsPlainName(name string) bool {
	for i := range len(name) {
		c := name[i]
		isLetter := 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_'
		if !isLetter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}

// IsPlainMetricName is IsPlainName for the name of a metric, which may have colons.
func IsPlainMetricName(name string) bool { return IsPlainName(strings.ReplaceAll(name, ":", "_")) }
