package promfast

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// A Registry is a prometheus.Registry that [HandlerFor] can serve without building a message for
// each series of this package's vectors. It takes any collector, with the client's checks and
// errors, and is itself a prometheus.Collector. Make one with [NewRegistry].
//
// If another registry is registered in it, of either package, that one is gathered as if it were
// served directly.
type Registry struct {
	client *prometheus.Registry // has every collector, or a [proxy] for it

	// While a Gather runs, vectors are collected as usual. That is only slower for a page that overlaps it.
	gathers atomic.Int32

	mu       sync.Mutex
	collects map[chan<- prometheus.Metric]int // how many calls of Collect are using each channel
}

// NewRegistry returns a registry with no collectors, as prometheus.NewRegistry does.
func NewRegistry() *Registry { return &Registry{client: prometheus.NewRegistry()} }

// made returns the client's registry, or panics for a zero Registry.
func (r *Registry) made() *prometheus.Registry {
	if r.client == nil {
		panic("promfast: a Registry must be made by NewRegistry")
	}
	return r.client
}

// Register implements prometheus.Registerer.
func (r *Registry) Register(c prometheus.Collector) error {
	err := r.made().Register(r.proxyFor(c))
	if err == nil {
		return nil
	}
	var already prometheus.AlreadyRegisteredError
	if !errors.As(err, &already) {
		return err
	}
	already.NewCollector = c
	if p, ok := already.ExistingCollector.(*proxy); ok {
		already.ExistingCollector = p.Collector
	}
	return already
}

// MustRegister implements prometheus.Registerer.
func (r *Registry) MustRegister(collectors ...prometheus.Collector) {
	for _, c := range collectors {
		err := r.Register(c)
		if err != nil {
			panic(err)
		}
	}
}

// Unregister implements prometheus.Registerer.
func (r *Registry) Unregister(c prometheus.Collector) bool { return r.made().Unregister(c) }

// Gather implements prometheus.Gatherer.
func (r *Registry) Gather() ([]*dto.MetricFamily, error) {
	r.gathers.Add(1)
	defer r.gathers.Add(-1)
	return harvestOf(r).asGathered()
}

// MustGather is Gather, but panics with the error.
func (r *Registry) MustGather() []*dto.MetricFamily { return must(r.Gather()) }

// Describe implements prometheus.Collector.
func (r *Registry) Describe(ch chan<- *prometheus.Desc) { r.made().Describe(ch) }

// Collect implements prometheus.Collector.
func (r *Registry) Collect(ch chan<- prometheus.Metric) {
	r.countCollects(ch, +1)
	defer r.countCollects(ch, -1)
	r.made().Collect(ch)
}

// countCollects adds n to the calls of Collect that are using ch.
func (r *Registry) countCollects(ch chan<- prometheus.Metric, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.collects == nil {
		r.collects = map[chan<- prometheus.Metric]int{}
	}
	r.collects[ch] += n
	if r.collects[ch] == 0 {
		delete(r.collects, ch)
	}
}

// isCollecting reports whether ch belongs to a call of Collect, and so not to a Gather.
func (r *Registry) isCollecting(ch chan<- prometheus.Metric) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.collects[ch] > 0
}

// A proxy is registered in place of a collector that the client's registry should check, but not
// collect: one of our vectors, or a nested registry.
//
// The client's registry cannot list its collectors, and Gather returns only messages and errors.
// So a proxy reports its [harvest] as an error, which harvestOf takes out again. One Gather then
// gives one consistent view, whatever is registered or unregistered meanwhile.
type proxy struct {
	prometheus.Collector
	registry *Registry
}

// proxyFor returns c itself unless it needs a proxy. The types are exact, since a user's type that
// embeds one of them may collect something else.
func (r *Registry) proxyFor(c prometheus.Collector) prometheus.Collector {
	switch c.(type) {
	case *CounterVec, *GaugeVec, *HistogramVec, *Registry, *prometheus.Registry:
		return &proxy{c, r}
	}
	return c
}

func (p *proxy) Collect(ch chan<- prometheus.Metric) {
	h := p.harvest(ch)
	if h == nil {
		p.Collector.Collect(ch)
	} else {
		ch <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(h), h)
	}
}

// harvest returns nil if the collector should send its metrics after all: for Registry.Collect,
// and for a vector that will be turned into messages in any case.
func (p *proxy) harvest(ch chan<- prometheus.Metric) *harvest {
	var f exposable
	if v, isVector := p.Collector.(interface{ exposable() exposable }); isVector {
		f = v.exposable()
	}
	switch {
	case f != nil && (f.isLeftToClient() || p.registry.gathers.Load() > 0):
		return nil
	case p.registry.isCollecting(ch):
		return nil
	case f != nil:
		return &harvest{own: []exposable{f}}
	}
	return harvestNested(p.Collector.(prometheus.Gatherer))
}

// harvestNested runs on one of the outer registry's goroutines. A panic, as from a GaugeFunc's
// function, belongs on the scrape's, where net/http recovers it.
func harvestNested(g prometheus.Gatherer) (h *harvest) {
	defer func() {
		cause := recover()
		if cause != nil {
			h = &harvest{panicked: cause}
		}
	}()
	return harvestOf(g)
}
