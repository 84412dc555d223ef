package promfast

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// NewGauge is prometheus.NewGauge. Unlike promauto's, it does not register the gauge.
func NewGauge(opts prometheus.GaugeOpts) prometheus.Gauge {
	return newGauge(&naming{desc: prometheus.NewGauge(opts).Desc()}, nil).Value.metric
}

func newGauge(n *naming, key []byte) *entry[prometheus.Gauge] {
	g, ownKey := withKey[gauge](key)
	return g.init(n, ownKey, g)
}

type gauge struct {
	series[prometheus.Gauge]
	bits atomic.Uint64
}

func (g *gauge) Set(v float64)     { g.bits.Store(math.Float64bits(v)) }
func (g *gauge) SetToCurrentTime() { g.Set(float64(time.Now().UnixNano()) / 1e9) }
func (g *gauge) Inc()              { g.Add(1) }
func (g *gauge) Dec()              { g.Add(-1) }
func (g *gauge) Sub(v float64)     { g.Add(-v) }

func (g *gauge) Add(v float64) {
	for {
		old := g.bits.Load()
		if g.bits.CompareAndSwap(old, math.Float64bits(math.Float64frombits(old)+v)) {
			return
		}
	}
}

func (g *gauge) read() float64 { return math.Float64frombits(g.bits.Load()) }

func (g *gauge) Write(out *dto.Metric) error {
	own := &struct { // one allocation for all that the message needs
		message dto.Gauge
		value   float64
	}{value: g.read()}
	own.message.Value = &own.value
	out.Label = g.written().labels
	out.Gauge = &own.message
	return nil
}
