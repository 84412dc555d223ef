package promcounter

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
)

// A family is the options of one metric name.
type family struct {
	prometheus.Opts
	kind      prometheus.ValueType      // UntypedValue for a histogram
	histogram *prometheus.HistogramOpts // nil for any other kind
}

// describe copies the options by name, since which there are depends on the
// version of the user's client.
func describe[O VecOpts](opts O) family {
	f := family{kind: prometheus.UntypedValue}
	switch opts := any(opts).(type) {
	case prometheus.HistogramOpts:
		f.histogram = &opts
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
	return invalid{f.wrap(err)}
}

// orInvalid returns the collector, unless there is an error.
func (f family) orInvalid(c prometheus.Collector, err error) prometheus.Collector {
	if err != nil {
		return f.invalid(err)
	}
	return c
}

type invalid struct{ err error }

func (c invalid) Describe(ch chan<- *prometheus.Desc) { ch <- prometheus.NewInvalidDesc(c.err) }

func (c invalid) Collect(ch chan<- prometheus.Metric) {
	ch <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(c.err), c.err)
}
