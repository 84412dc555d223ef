package promcounter

import (
	"errors"
	"fmt"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
)

var errNil = errors.New("the metric is nil")

// A family is the options of one metric name.
type family struct {
	prometheus.Opts
	kind prometheus.ValueType
}

func describe[O Opts](opts O) family {
	if _, ok := any(opts).(prometheus.CounterOpts); ok {
		return family{prometheus.Opts(opts), prometheus.CounterValue}
	}
	return family{prometheus.Opts(opts), prometheus.GaugeValue}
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

func (f family) desc(labels []string) *prometheus.Desc {
	return prometheus.V2.NewDesc(f.name(), f.Help, prometheus.UnconstrainedLabels(labels), f.ConstLabels, prometheus.WithUnit(f.Unit))
}

func (f family) wrap(err error) error { return fmt.Errorf("promcounter: %s: %w", f.name(), err) }

// invalid returns a collector that Register refuses with err.
func (f family) invalid(err error) prometheus.Collector {
	return &collector{desc: prometheus.NewInvalidDesc(f.wrap(err))}
}

// A collector has one family.
type collector struct {
	desc    *prometheus.Desc
	collect func(chan<- prometheus.Metric) // called only if desc is valid
}

func (c *collector) Describe(ch chan<- *prometheus.Desc) { ch <- c.desc }

func (c *collector) Collect(ch chan<- prometheus.Metric) {
	if err := c.desc.Err(); err != nil {
		ch <- prometheus.NewInvalidMetric(c.desc, err)
	} else {
		c.collect(ch)
	}
}

// A pair is two collectors that register as one.
type pair [2]prometheus.Collector

func (p pair) Describe(ch chan<- *prometheus.Desc) {
	p[0].Describe(ch)
	p[1].Describe(ch)
}

func (p pair) Collect(ch chan<- prometheus.Metric) {
	p[0].Collect(ch)
	p[1].Collect(ch)
}
