package promfast

import (
	"math"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

// NewCounter is prometheus.NewCounter. Unlike promauto's, it does not register the counter. The
// result is also a prometheus.ExemplarAdder.
func NewCounter(opts prometheus.CounterOpts) prometheus.Counter {
	return newCounter(&naming{desc: prometheus.NewCounter(opts).Desc()}, nil).Value.metric
}

func newCounter(n *naming, key []byte) *entry[prometheus.Counter] {
	c, ownKey := withKey[counter](key)
	return c.init(n, ownKey, c)
}

// Like the client's, a counter keeps whole numbers apart, so that they stay exact.
type counter struct {
	series[prometheus.Counter]
	whole atomiccounter.Int64 // a uint64
	rare  lazy[rareCounts]
}

// rareCounts is what most counters never need.
type rareCounts struct {
	fractions striped.Float64
	exemplar  exemplarSlot
}

// clientsCounter returns a counter whose only use is to panic in the client's words.
func clientsCounter() prometheus.Counter {
	return prometheus.NewCounter(prometheus.CounterOpts{Name: "unused"})
}

func (c *counter) Inc() {
	isLive := c.entry.Value.life.noteWrite()
	if isLive {
		c.whole.Inc()
	} else {
		c.successor().Inc()
	}
}

func (c *counter) Add(v float64) { c.AddWithExemplar(v, nil) }

func (c *counter) AddWithExemplar(v float64, labels prometheus.Labels) {
	if v < 0 {
		clientsCounter().Add(v)
	}
	isLive := c.entry.Value.life.noteWrite()
	if !isLive {
		c.successor().(*counter).AddWithExemplar(v, labels)
		return
	}
	if whole := uint64(v); float64(whole) == v {
		c.whole.Add(int64(whole))
	} else {
		c.rare.get().fractions.Add(v)
	}
	if labels != nil {
		c.keepExemplar(v, labels)
	}
}

func (c *counter) keepExemplar(v float64, labels prometheus.Labels) {
	var buffer [exemplarOnStack]byte
	c.rare.get().exemplar.store(v, packExemplar(buffer[:0], labels))
}

func (c *counter) read() (value float64, exemplar *dto.Exemplar) {
	if rare := c.rare.Load(); rare != nil {
		exemplar = rare.exemplar.load() // first, so that the value includes its add
		value = rare.fractions.Read()
	}
	return value + float64(uint64(c.whole.Read())), exemplar
}

func (c *counter) fingerprint() uint64 {
	value, _ := c.read()
	return math.Float64bits(value)
}

func (c *counter) writeOwn(out *dto.Metric) error {
	own := new(struct { // one allocation for all that the message needs
		message dto.Counter
		value   float64
	})
	own.value, own.message.Exemplar = c.read()
	own.message.Value = &own.value
	extras := c.extras()
	own.message.CreatedTimestamp = &extras.created
	out.Label = extras.labels
	out.Counter = &own.message
	return nil
}
