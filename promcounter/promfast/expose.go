package promfast

import (
	"reflect"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/promcounter/internal/page"
)

// An exposable is a family of ours, of any kind.
type exposable interface {
	name() string
	size() int
	collect(chan<- prometheus.Metric)

	// A family that expose cannot write whole is left to the client, for good.
	leaveToClient()
	isLeftToClient() bool
	expose(to *exposition) error
}

// A heading is what a page says of a family. A Desc has the same, and does not show it.
type heading struct {
	fullName, help, unit string
	kind                 dto.MetricType
}

// headingOf takes the options of any kind of vector, whose fields have the same names.
func headingOf(opts any, kind dto.MetricType) heading {
	text := func(name string) string {
		field := reflect.ValueOf(opts).FieldByName(name)
		if !field.IsValid() { // only newer clients have a unit
			return ""
		}
		return field.String()
	}
	return heading{prometheus.BuildFQName(text("Namespace"), text("Subsystem"), text("Name")), text("Help"), text("Unit"), kind}
}

func (h *heading) name() string { return h.fullName }

func (f *family[M]) size() int { return f.series.Len() }

func (f *family[M]) leaveToClient() { f.labels.leftToClient.Store(true) }

func (f *family[M]) isLeftToClient() bool { return f.labels.leftToClient.Load() }

// hasPlainNames reports whether a page shows the family's names as they are.
func (f *family[M]) hasPlainNames() bool {
	for _, pair := range f.labels.layout.All {
		if !page.IsPlainName(pair.GetName()) {
			return false
		}
	}
	return page.IsPlainMetricName(f.fullName)
}

// An exposition is the writing of one page, with the memory that its families share.
type exposition struct {
	page.Encoder
	heading dto.MetricFamily
	labels  []page.Label
	values  []string
	reading reading
}

// expose writes the family, unless it has no series. It holds no lock while the page is written.
func (f *family[M]) expose(to *exposition) error {
	all := f.beginCollection()
	if f.isLeftToClient() { // that has changed during this scrape, and the next will leave it to the client
		all = slices.DeleteFunc(slices.Clone(all), isUnwritable)
	}
	if len(all) == 0 {
		return nil
	}
	to.begin(&f.heading, f.labels)
	for i := 0; i < len(all) && to.Err() == nil; i++ {
		to.values = appendValues(to.values[:0], all[i].Key)
		to.series(all[i].Value.metric)
	}
	return to.End()
}

func isUnwritable[M any](e *entry[M]) bool {
	_, isClients := any(e.Value.metric).(*clientsHistogram)
	return isClients || slices.ContainsFunc(appendValues(nil, e.Key), invalid)
}

func (to *exposition) begin(h *heading, labels *labelling) {
	to.heading = dto.MetricFamily{Name: &h.fullName, Help: &h.help, Type: &h.kind}
	if h.unit != "" {
		to.heading.Unit = &h.unit
	}
	to.labels = to.labels[:0]
	for index, pair := range labels.layout.All {
		to.labels = append(to.labels, page.Label{Name: pair.GetName(), Value: pair.GetValue(), Index: index})
	}
	to.Begin(&to.heading, to.labels)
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
