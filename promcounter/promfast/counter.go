package promfast

import (
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
	"github.com/atomiccounter/atomiccounter/striped"
)

// NewCounter is prometheus.NewCounter. The result is also a prometheus.ExemplarAdder.
func NewCounter(opts prometheus.CounterOpts) prometheus.Counter {
	return counterMaker(prometheus.NewCounterVec(opts, nil), nil)().(prometheus.Counter)
}

// counterMaker returns the constructor for the series of a vector like the client's.
func counterMaker(like *prometheus.CounterVec, labelNames []string) func(values ...string) prometheus.Metric {
	desc := encode.DescOf(like)
	layout := encode.NewLayout(desc, labelNames)
	return func(values ...string) prometheus.Metric {
		return &counter{series: newSeries(desc, layout.Pairs(values))}
	}
}

// Like the client's, a counter keeps whole numbers apart, so that they stay exact.
type counter struct {
	whole     atomiccounter.Int64 // a uint64
	fractions lazy[striped.Float64]
	series

	// shadow is one of the client's counters, which checks and keeps exemplars for this one.
	shadow lazy[prometheus.Counter]
}

func newShadowCounter() *prometheus.Counter {
	shadow := prometheus.NewCounter(prometheus.CounterOpts{Name: "shadow"})
	return &shadow
}

func (c *counter) Inc() { c.whole.Inc() }

func (c *counter) Add(v float64) {
	if v < 0 {
		(*newShadowCounter()).Add(v) // this panics, in the client's words
	}
	if whole := uint64(v); float64(whole) == v {
		c.whole.Add(int64(whole))
		return
	}
	fractions := c.fractions.Load()
	if fractions == nil {
		fractions = c.fractions.get(zero)
	}
	fractions.Add(v)
}

func (c *counter) AddWithExemplar(v float64, exemplar prometheus.Labels) {
	c.Add(v)
	if exemplar != nil {
		shadow := *c.shadow.get(newShadowCounter)
		shadow.(prometheus.ExemplarAdder).AddWithExemplar(v, exemplar)
	}
}

func (c *counter) Collect(ch chan<- prometheus.Metric) { ch <- c }

func (c *counter) Write(out *dto.Metric) error {
	out.Label = c.labels
	out.Counter = &dto.Counter{CreatedTimestamp: c.created}
	if shadow := c.shadow.Load(); shadow != nil { // first, so that the value includes its add
		out.Counter.Exemplar = encode.Written(*shadow).Counter.Exemplar
	}
	value := float64(uint64(c.whole.Read()))
	if fractions := c.fractions.Load(); fractions != nil {
		value += fractions.Read()
	}
	out.Counter.Value = &value
	return nil
}
