// Package promcounter exports atomiccounter's types to Prometheus.
//
// Each function returns a collector to register. Whatever is wrong with its
// arguments is the error of Register. A scrape only reads, so any number of
// scrapers see the same totals. If the program resets a counter or a histogram,
// or deletes a key, Prometheus misses only what was added since the last scrape.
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
	return number(c, describe(opts), export.Always(c.Read))
}

// Float64 exports f.
func Float64[O Opts](f *striped.Float64, opts O) prometheus.Collector {
	return number(f, describe(opts), export.Always(f.Read))
}

// Approx exports a's exact value.
func Approx[O Opts](a *striped.Approx, opts O) prometheus.Collector {
	return number(a, describe(opts), export.Always(a.Read))
}

// InFlight exports g as a gauge.
func InFlight(g *striped.InFlight, opts prometheus.GaugeOpts) prometheus.Collector {
	return number(g, describe(opts), export.Always(g.Read))
}

// Max exports m as a gauge, which is absent while m has observed nothing.
func Max(m *striped.Max, opts prometheus.GaugeOpts) prometheus.Collector {
	return number(m, describe(opts), m.Read)
}

// Min exports m as a gauge, which is absent while m has observed nothing.
func Min(m *striped.Min, opts prometheus.GaugeOpts) prometheus.Collector {
	return number(m, describe(opts), m.Read)
}

// Quota exports q as two gauges, whose names end in _used and _limit.
func Quota(q *striped.Quota, opts prometheus.GaugeOpts) prometheus.Collector {
	f := describe(opts)
	read := func() export.QuotaState { return export.ReadQuota(q) }
	return single(q, f, export.Always(read), quotaOutputs(f)...)
}

func number[T any, N export.Number](source *T, f family, read func() (N, bool)) prometheus.Collector {
	return single(source, f, read, numberOutput[N](f))
}

// single exports one series for each output, when read has a value.
func single[T, V any](source *T, f family, read func() (V, bool), outputs ...output[V]) prometheus.Collector {
	if source == nil {
		return f.invalid(errNil)
	}
	read() // misuse should panic here, not in a scrape
	all, err := newVectors(f, "", nil, outputs)
	if err != nil {
		return f.invalid(err)
	}
	return &collector{all.descs(), func(ch chan<- prometheus.Metric) {
		if value, ok := read(); ok {
			all.send(ch, row[V]{value: value})
		}
	}}
}
