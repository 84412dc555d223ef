package promfast

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/promcounter/internal/page"
)

// An exposable is a family of ours, of any kind.
type exposable interface {
	heading() *page.Family
	isWritable() bool
	size() int
	expose(to *exposition, heading *page.Family)
}

// familyOf returns the family that a collector collects, or nil if it is not ours. The types are
// exact, since a user's type that embeds one of them may collect something else.
func familyOf(c prometheus.Collector) exposable {
	switch c := c.(type) {
	case *CounterVec:
		return c.family
	case *GaugeVec:
		return c.family
	case *HistogramVec:
		return c.family
	case *counter:
		return c.familyIfAlone()
	case *gauge:
		return c.familyIfAlone()
	case *classicHistogram:
		return c.familyIfAlone()
	case *nativeHistogram:
		return c.familyIfAlone()
	}
	return nil
}

// familyIfAlone returns nil for a vector's child, which can be registered without its siblings.
func (s *series[M]) familyIfAlone() exposable { return s.entry.Value.naming.lone }

// heading returns nil if the family has a name that needs escaping.
func (f *family[M]) heading() *page.Family {
	// Only a registry can read a Desc, and which of its fields reach the page depends on the
	// client's version. So a registry gathers one empty metric.
	registry := prometheus.NewRegistry()
	registry.MustRegister(emptyMetric[M]{f.desc})
	message := must(registry.Gather())[0]
	if !page.IsPlainMetricName(message.GetName()) {
		return nil
	}
	var labels []page.Label
	for index, pair := range f.layout.All {
		if !page.IsPlainName(pair.GetName()) {
			return nil
		}
		labels = append(labels, page.Label{Name: pair.GetName(), Value: pair.GetValue(), Index: index})
	}
	return page.NewFamily(message, labels)
}

// An emptyMetric is of the kind that M stands for.
type emptyMetric[M any] struct{ desc *prometheus.Desc }

func (m emptyMetric[M]) Desc() *prometheus.Desc              { return m.desc }
func (m emptyMetric[M]) Describe(ch chan<- *prometheus.Desc) { ch <- m.desc }
func (m emptyMetric[M]) Collect(ch chan<- prometheus.Metric) { ch <- m }

func (m emptyMetric[M]) Write(out *dto.Metric) error {
	switch any((*M)(nil)).(type) {
	case *prometheus.Counter:
		out.Counter = new(dto.Counter)
	case *prometheus.Gauge:
		out.Gauge = new(dto.Gauge)
	default:
		out.Histogram = new(dto.Histogram)
	}
	return nil
}

func (f *family[M]) isWritable() bool { return !f.needsClient.Load() }

func (f *family[M]) size() int { return f.series.Len() }

// An exposition is the writing of one page, with the memory that its series share.
type exposition struct {
	page.Encoder
	values  []string
	reading reading
}

// expose writes the family, unless it has no series. It holds no lock while the page is written.
func (f *family[M]) expose(to *exposition, heading *page.Family) {
	all := f.sorted()
	if !f.isWritable() { // that has changed during this scrape, and the next will leave it to the client
		all = slices.DeleteFunc(slices.Clone(all), needsClient)
	}
	if len(all) == 0 {
		return
	}
	to.Begin(heading)
	for i := 0; i < len(all) && to.Err() == nil; i++ {
		to.values = appendValues(to.values[:0], all[i].Key)
		to.series(all[i].Value.metric)
	}
	to.End()
}

func needsClient[M any](e *entry[M]) bool {
	_, isClients := any(e.Value.metric).(*clientsHistogram)
	return isClients || slices.ContainsFunc(appendValues(nil, e.Key), invalid)
}

func (to *exposition) series(metric any) {
	switch m := metric.(type) {
	case *counter:
		value, exemplar := m.read()
		to.Counter(to.values, value, exemplar, m.entry.Value.created)
	case *gauge:
		to.Gauge(to.values, m.read())
	case readable:
		m.read(&to.reading)
		to.Histogram(to.values, &to.reading.Histogram, to.reading.created)
	}
}
