// Package promcounter exports atomiccounter's types to Prometheus.
//
// Each function returns a collector to register. Whatever is wrong with its
// arguments is the error of Register. A scrape only reads, so any number of
// scrapers see the same totals, provided that the program does not Set, Swap,
// Drain or Delete what it has declared a counter.
package promcounter

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Opts is the options of a value that can fall. Their type says what it is: a
// gauge, or with CounterOpts a counter, which the program promises only rises.
type Opts interface {
	prometheus.GaugeOpts | prometheus.CounterOpts
}

// Int64 exports c. Prometheus's values are float64s, and exact up to 2^53.
func Int64[O Opts](c *atomiccounter.Int64, opts O) prometheus.Collector {
	return single(c, describe(opts), always(c.Read))
}

// Float64 exports f.
func Float64[O Opts](f *striped.Float64, opts O) prometheus.Collector {
	return single(f, describe(opts), always(f.Read))
}

// Approx exports a's exact value.
func Approx[O Opts](a *striped.Approx, opts O) prometheus.Collector {
	return single(a, describe(opts), always(a.Read))
}

// InFlight exports g as a gauge.
func InFlight(g *striped.InFlight, opts prometheus.GaugeOpts) prometheus.Collector {
	return single(g, describe(opts), always(g.Read))
}

// Max exports m as a gauge, which is absent while m has observed nothing.
func Max(m *striped.Max, opts prometheus.GaugeOpts) prometheus.Collector {
	return single(m, describe(opts), m.Read)
}

// Min exports m as a gauge, which is absent while m has observed nothing.
func Min(m *striped.Min, opts prometheus.GaugeOpts) prometheus.Collector {
	return single(m, describe(opts), m.Read)
}

// Quota exports q as two gauges, whose names end in _used and _limit.
func Quota(q *striped.Quota, opts prometheus.GaugeOpts) prometheus.Collector {
	f := describe(opts)
	return pair{single(q, f.with("_used"), always(q.Used)), single(q, f.with("_limit"), always(q.Limit))}
}

func always[N int64 | float64](read func() N) func() (N, bool) {
	return func() (N, bool) { return read(), true }
}

// single exports one series, when read has a value.
func single[T any, N int64 | float64](source *T, f family, read func() (N, bool)) prometheus.Collector {
	if source == nil {
		return f.invalid(errNil)
	}
	read() // misuse should panic here, not in a scrape
	desc := f.desc(nil)
	return &collector{desc, func(ch chan<- prometheus.Metric) {
		if value, ok := read(); ok {
			ch <- prometheus.MustNewConstMetric(desc, f.kind, float64(value))
		}
	}}
}
