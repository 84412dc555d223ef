package page

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
)

// A textEncoder writes the text format or OpenMetrics.
type textEncoder struct {
	output
	format       Format
	createdLines bool

	// These are for the family.
	name       string
	quotesName bool
	ownLabels  []Label
	names      checkedNames
	bounds     []bound // the last in each place

	// These are for the series.
	labels []byte // without braces
	stamp  []byte // the timestamp after each value, with its space; usually empty
	prefix []byte // of its lines for buckets or quantiles, up to the bound
}

// A bound is that of a bucket or a quantile, and the rest of its line up to the value.
type bound struct {
	bits uint64
	text []byte
}

func (e *textEncoder) isOpenMetrics() bool { return e.format.kind == expfmt.TypeOpenMetrics }

func (e *textEncoder) Begin(heading *dto.MetricFamily, labels []Label) {
	e.beginFamily(heading)
	e.ownLabels = labels
	e.stamp = e.stamp[:0]
}

func (e *textEncoder) End() error { return e.flush() }

func (e *textEncoder) Finish() error {
	if !e.isOpenMetrics() {
		return nil
	}
	e.buffer = append(e.buffer, "# EOF\n"...)
	return e.flush()
}

// anyMetric is a series that fits a family of any type.
var anyMetric = []*dto.Metric{{
	Counter: &dto.Counter{}, Gauge: &dto.Gauge{}, Untyped: &dto.Untyped{}, Summary: &dto.Summary{}, Histogram: &dto.Histogram{},
}}

// beginFamily writes a family's comments. They differ between versions of the client, so expfmt
// writes them, for a family of one series.
func (e *textEncoder) beginFamily(family *dto.MetricFamily) {
	e.name = family.GetName()
	e.quotesName = !IsPlainMetricName(e.name)
	text, _ := e.byExpfmt(family, anyMetric) // it fails only for a name or a type that never comes here
	e.buffer = text[:len(e.buffer)+commentsLength(text[len(e.buffer):])]
}

// byExpfmt returns the buffer with a family appended, which has the given series.
func (e *textEncoder) byExpfmt(family *dto.MetricFamily, metrics []*dto.Metric) (text []byte, err error) {
	family = &dto.MetricFamily{Name: family.Name, Help: family.Help, Type: family.Type, Unit: family.Unit, Metric: metrics}
	to := bytes.NewBuffer(e.buffer)
	switch {
	case !e.isOpenMetrics():
		_, err = expfmt.MetricFamilyToText(to, family)
	case e.createdLines:
		_, err = expfmt.MetricFamilyToOpenMetrics(to, family, expfmt.WithCreatedLines())
	default:
		_, err = expfmt.MetricFamilyToOpenMetrics(to, family)
	}
	return to.Bytes(), err
}

// commentsLength returns that of the comments with which text starts.
func commentsLength(text []byte) (length int) {
	for line := range bytes.Lines(text) {
		if line[0] != '#' {
			break
		}
		length += len(line)
	}
	return length
}

func (e *textEncoder) Gauge(values []string, value float64) {
	e.beginOwnSeries(values)
	e.valueLine("", value, nil)
}

func (e *textEncoder) Counter(values []string, value float64, exemplar *dto.Exemplar, created int64) {
	e.beginOwnSeries(values)
	e.valueLine("", value, exemplar)
	e.createdLine(strings.TrimSuffix(e.name, "_total"), created)
}

func (e *textEncoder) Histogram(values []string, h *encode.Histogram, created int64) {
	e.beginOwnSeries(values)
	e.setPrefix("_bucket", "le")
	var count uint64
	for i, bound := range h.Bounds {
		count += h.Buckets[i]
		e.bucketLine(i, bound, count, h.Exemplar(i))
	}
	last := len(h.Bounds)
	e.bucketLine(last, math.Inf(1), h.Count, h.Exemplar(last))
	e.sumAndCountLines(h.Sum, h.Count)
	e.createdLine(e.name, created)
}

func (e *textEncoder) beginOwnSeries(values []string) {
	e.flushIfFull()
	e.labels = e.labels[:0]
	for i := range e.ownLabels {
		label := &e.ownLabels[i]
		e.labels = appendComma(e.labels, 0)
		e.labels = append(e.labels, label.Name...)
		e.labels = append(e.labels, '=')
		e.labels = appendQuoted(e.labels, label.valueIn(values))
	}
}

// appendComma continues a list that begins at start.
func appendComma(b []byte, start int) []byte {
	if len(b) > start {
		return append(b, ',')
	}
	return b
}

// appendOpened appends a line's name, a brace and the series's labels. It also returns where the
// braces' content starts. A name that needs quotes goes inside the braces.
func (e *textEncoder) appendOpened(b []byte, name, suffix string) (_ []byte, inside int) {
	if e.quotesName {
		inside = len(b) + 1
		b = appendQuoted(append(b, '{'), name+suffix)
	} else {
		b = append(b, name...)
		b = append(b, suffix...)
		b = append(b, '{')
		inside = len(b)
	}
	if len(e.labels) > 0 {
		b = append(appendComma(b, inside), e.labels...)
	}
	return b, inside
}

// beginLine writes a line up to its value.
func (e *textEncoder) beginLine(name, suffix string) {
	b, inside := e.appendOpened(e.buffer, name, suffix)
	if len(b) == inside {
		b[inside-1] = ' ' // in place of the brace
		e.buffer = b
	} else {
		e.buffer = append(b, "} "...)
	}
}

func (e *textEncoder) endLine(exemplar *dto.Exemplar) {
	if len(e.stamp) > 0 {
		e.buffer = append(e.buffer, e.stamp...)
	}
	if exemplar != nil && e.isOpenMetrics() && len(exemplar.Label) > 0 {
		e.appendExemplar(exemplar)
	}
	e.buffer = append(e.buffer, '\n')
}

func (e *textEncoder) valueLine(suffix string, value float64, exemplar *dto.Exemplar) {
	e.beginLine(e.name, suffix)
	e.buffer = e.appendFloat(e.buffer, value)
	e.endLine(exemplar)
}

func (e *textEncoder) sumAndCountLines(sum float64, count uint64) {
	e.valueLine("_sum", sum, nil)
	e.beginLine(e.name, "_count")
	e.appendCount(count)
	e.endLine(nil)
}

func (e *textEncoder) createdLine(name string, created int64) {
	if e.createdLines {
		e.beginLine(name, "_created")
		e.buffer = append(e.appendFloat(e.buffer, float64(created)/1e9), '\n')
	}
}

// setPrefix prepares for the series's buckets or quantiles, whose bounds have the given label.
func (e *textEncoder) setPrefix(suffix, label string) {
	b, inside := e.appendOpened(e.prefix[:0], e.name, suffix)
	b = append(appendComma(b, inside), label...)
	e.prefix = append(b, `="`...)
}

// beginBoundLine writes the line of a series's bound up to its value. The series before usually
// had the same bound in that place.
func (e *textEncoder) beginBoundLine(place int, value float64) {
	if place == len(e.bounds) {
		e.bounds = append(e.bounds, bound{})
	}
	known := &e.bounds[place]
	if known.bits != math.Float64bits(value) || known.text == nil {
		known.bits = math.Float64bits(value)
		known.text = append(e.appendFloat(known.text[:0], value), `"} `...)
	}
	e.buffer = append(append(e.buffer, e.prefix...), known.text...)
}

func (e *textEncoder) bucketLine(place int, bound float64, count uint64, exemplar *dto.Exemplar) {
	e.beginBoundLine(place, bound)
	e.appendCount(count)
	e.endLine(exemplar)
}

func (e *textEncoder) appendExemplar(exemplar *dto.Exemplar) {
	b := append(e.buffer, " # {"...)
	inside := len(b)
	for _, pair := range exemplar.Label {
		b = appendLabel(appendComma(b, inside), pair, IsPlainName(pair.GetName()))
	}
	b = append(b, "} "...)
	b = e.appendFloat(b, exemplar.GetValue())
	if exemplar.Timestamp != nil {
		b = e.appendFloat(append(b, ' '), float64(exemplar.Timestamp.AsTime().UnixNano())/1e9)
	}
	e.buffer = b
}

// appendLabel quotes a name that is not plain. Older versions of expfmt leave a colon unquoted, and
// Prometheus then refuses the page.
func appendLabel(b []byte, pair *dto.LabelPair, isPlain bool) []byte {
	if isPlain {
		b = append(b, pair.GetName()...)
	} else {
		b = appendQuoted(b, pair.GetName())
	}
	return appendQuoted(append(b, '='), pair.GetValue())
}

// appendCount writes an integer in OpenMetrics, and a float in the text format.
func (e *textEncoder) appendCount(count uint64) {
	switch {
	case count < 10:
		e.buffer = append(e.buffer, '0'+byte(count))
	case count < firstWithExponent || e.isOpenMetrics():
		e.buffer = strconv.AppendUint(e.buffer, count, 10)
	default:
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
	if e.isOpenMetrics() {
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
