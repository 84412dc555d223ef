package promcounter

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
)

var errNil = errors.New("the metric is nil")

// A family is the options of one metric name.
type family struct {
	prometheus.Opts
	kind prometheus.ValueType // UntypedValue for a histogram
}

// describe copies the options by name, since which there are depends on the
// version of the user's client.
func describe[O prometheus.GaugeOpts | prometheus.CounterOpts | prometheus.HistogramOpts](opts O) family {
	f := family{kind: prometheus.UntypedValue}
	switch any(opts).(type) {
	case prometheus.CounterOpts:
		f.kind = prometheus.CounterValue
	case prometheus.GaugeOpts:
		f.kind = prometheus.GaugeValue
	}
	from := reflect.ValueOf(opts)
	to := reflect.ValueOf(&f.Opts).Elem()
	for _, field := range reflect.VisibleFields(to.Type()) {
		if value := from.FieldByName(field.Name); field.IsExported() && value.IsValid() {
			to.FieldByIndex(field.Index).Set(value)
		}
	}
	return f
}

// with extends the name, before the _total of a counter.
func (f family) with(suffix string) family {
	if base, ok := strings.CutSuffix(f.Name, "_total"); ok {
		f.Name = base + suffix + "_total"
	} else if f.Name != "" {
		f.Name += suffix
	}
	return f
}

func (f family) name() string { return prometheus.BuildFQName(f.Namespace, f.Subsystem, f.Name) }

// desc has the client's own constructor make the description, so that it carries
// every option that this version of the client has.
func (f family) desc(labels []string) *prometheus.Desc {
	f.Help = export.Valid(f.Help)
	f.dropUnitUnlessInName()
	return encode.DescOf(prometheus.NewGaugeVec(prometheus.GaugeOpts(f.Opts), slices.Clone(labels)))
}

// dropUnitUnlessInName protects the page: an OpenMetrics parser refuses all of it
// if any family has a unit that its name does not end in.
func (f *family) dropUnitUnlessInName() {
	unit := reflect.ValueOf(&f.Opts).Elem().FieldByName("Unit")
	if !unit.IsValid() {
		return
	}
	name := f.name()
	if f.kind == prometheus.CounterValue {
		name = strings.TrimSuffix(name, "_total")
	}
	if !strings.HasSuffix(name, "_"+unit.String()) {
		unit.SetString("")
	}
}

func (f family) wrap(err error) error { return fmt.Errorf("promcounter: %s: %w", f.name(), err) }

// invalid returns a collector that Register refuses with err.
func (f family) invalid(err error) prometheus.Collector {
	err = f.wrap(err)
	desc := prometheus.NewInvalidDesc(err)
	return &collector{[]*prometheus.Desc{desc}, func(ch chan<- prometheus.Metric) {
		ch <- prometheus.NewInvalidMetric(desc, err)
	}}
}

type collector struct {
	descs   []*prometheus.Desc
	collect func(chan<- prometheus.Metric)
}

func (c *collector) Describe(ch chan<- *prometheus.Desc) {
	for _, desc := range c.descs {
		ch <- desc
	}
}

func (c *collector) Collect(ch chan<- prometheus.Metric) { c.collect(ch) }
