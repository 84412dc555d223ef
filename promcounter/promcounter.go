// Package promcounter exports atomiccounter's types to Prometheus.
//
// Each function returns a collector to register. Whatever is wrong with its
// arguments is the error of Register. A scrape only reads, so any number of
// scrapers see the same totals.
//
// A counter or a histogram shows all that was ever added, and loses nothing to Set,
// Swap, Drain or Delete: a series stays for a minute after it has counted a deleted key's
// last adds. A gauge shows the value itself.
package promcounter

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Opts is the options of a value that can fall. Their type says what it is: a
// gauge, or with CounterOpts a counter, which the program promises only rises.
type Opts interface {
	prometheus.GaugeOpts | prometheus.CounterOpts
}

// Int64 exports c. Prometheus's values are float64s, and exact up to 2^53.
func Int64[O Opts](c *atomiccounter.Int64, opts O) prometheus.Collector {
	return lone(c, opts)
}

// Float64 exports f.
func Float64[O Opts](f *striped.Float64, opts O) prometheus.Collector {
	return lone(f, opts)
}

// Approx exports a's exact value.
func Approx[O Opts](a *striped.Approx, opts O) prometheus.Collector {
	return lone(a, opts)
}

// InFlight exports g as a gauge.
func InFlight(g *striped.InFlight, opts prometheus.GaugeOpts) prometheus.Collector {
	return lone(g, opts)
}

// Max exports m as a gauge, which is absent while m has observed nothing.
func Max(m *striped.Max, opts prometheus.GaugeOpts) prometheus.Collector {
	return lone(m, opts)
}

// Min exports m as a gauge, which is absent while m has observed nothing.
func Min(m *striped.Min, opts prometheus.GaugeOpts) prometheus.Collector {
	return lone(m, opts)
}

// Quota exports q as two gauges, whose names end in _used and _limit.
func Quota(q *striped.Quota, opts prometheus.GaugeOpts) prometheus.Collector {
	return lone(q, opts)
}

func lone[F Metric, O VecOpts](metric *F, opts O) prometheus.Collector {
	f := describe(opts)
	if metric == nil {
		return f.invalid(export.ErrNil)
	}
	return f.orInvalid(collectorFor(export.Lone(metric), request[struct{}]{family: f, labeller: export.NoLabels[[]string]{}}))
}
