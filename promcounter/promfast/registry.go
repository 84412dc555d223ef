package promfast

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/promcounter/internal/page"
)

// A Registry is a prometheus.Registry that [HandlerFor] can serve without building a message for
// each of this package's series. It takes any collector, with the client's checks and errors,
// and is itself a prometheus.Collector. Make one with [NewRegistry].
type Registry struct {
	// The client's registry does not list its collectors, so there are two. Each collector is in
	// all, and also in either own or rest.
	all  *prometheus.Registry
	rest *prometheus.Registry

	mu  sync.Mutex // held to change any of the three, and never while a user's collector runs
	own map[exposable]*ownFamily
}

// An ownFamily is one that we can write ourselves.
type ownFamily struct {
	exposable
	collector    prometheus.Collector
	heading      *page.Family
	unregistered atomic.Bool
}

// NewRegistry returns a registry with no collectors, as prometheus.NewRegistry does.
func NewRegistry() *Registry {
	return &Registry{all: prometheus.NewRegistry(), rest: prometheus.NewRegistry(), own: map[exposable]*ownFamily{}}
}

// mustBeMade returns r, or panics for a zero Registry.
func (r *Registry) mustBeMade() *Registry {
	if r.all == nil {
		panic("promfast: a Registry must be made by NewRegistry")
	}
	return r
}

// A described is a collector that has been asked for its descriptions once. So two registries
// get the same ones, and no lock of ours is held while it answers.
type described struct {
	prometheus.Collector
	descs []*prometheus.Desc
}

func describe(c prometheus.Collector) *described {
	descs := make(chan *prometheus.Desc)
	go func() {
		c.Describe(descs)
		close(descs)
	}()
	d := &described{Collector: c}
	for desc := range descs {
		d.descs = append(d.descs, desc)
	}
	return d
}

func (d *described) Describe(ch chan<- *prometheus.Desc) {
	for _, desc := range d.descs {
		ch <- desc
	}
}

// Register is prometheus.Registerer's.
func (r *Registry) Register(c prometheus.Collector) error {
	err := r.mustBeMade().register(describe(c))
	var already prometheus.AlreadyRegisteredError
	if !errors.As(err, &already) {
		return err
	}

	// The error must have the user's collectors. Only the client can take the existing one out of
	// the wrapper that WrapRegistererWith adds, and it does so for this error.
	existing := already.ExistingCollector.(*described).Collector
	probe := prometheus.NewRegistry()
	_ = probe.Register(existing)
	already.ExistingCollector = existing
	_ = errors.As(probe.Register(existing), &already)
	already.NewCollector = c
	return already
}

func (r *Registry) register(d *described) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.all.Register(d)
	if err != nil {
		return err
	}
	if f := familyOf(d.Collector); f != nil {
		if heading := f.heading(); heading != nil {
			r.own[f] = &ownFamily{exposable: f, collector: d, heading: heading}
			return nil
		}
	}
	return r.rest.Register(d) // all has taken it, so it clashes with nothing here
}

// MustRegister is prometheus.Registerer's.
func (r *Registry) MustRegister(collectors ...prometheus.Collector) {
	for _, c := range collectors {
		err := r.Register(c)
		if err != nil {
			panic(err)
		}
	}
}

// Unregister is prometheus.Registerer's.
func (r *Registry) Unregister(c prometheus.Collector) bool {
	d := describe(c)
	r.mustBeMade().mu.Lock()
	defer r.mu.Unlock()
	found := r.all.Unregister(d)
	wasInRest := r.rest.Unregister(d)
	if found && !wasInRest {
		f := r.findOwn(d)
		f.unregistered.Store(true)
		delete(r.own, f.exposable)
	}
	return found
}

// findOwn returns the family of ours that is described as d is. The caller holds mu.
func (r *Registry) findOwn(d *described) *ownFamily {
	if f := r.own[familyOf(d.Collector)]; f != nil {
		return f
	}
	// d is another collector with the same description, and only a registry can compare those.
	families := slices.Collect(maps.Values(r.own))
	at := slices.IndexFunc(families, func(f *ownFamily) bool {
		probe := prometheus.NewRegistry()
		probe.MustRegister(f.collector)
		return probe.Unregister(d)
	})
	return families[at]
}

// Gather is prometheus.Gatherer's. It returns every family.
func (r *Registry) Gather() ([]*dto.MetricFamily, error) { return r.mustBeMade().all.Gather() }

// MustGather is Gather, but panics with the error.
func (r *Registry) MustGather() []*dto.MetricFamily { return must(r.Gather()) }

// Describe is prometheus.Collector's.
func (r *Registry) Describe(ch chan<- *prometheus.Desc) { r.mustBeMade().all.Describe(ch) }

// Collect is prometheus.Collector's.
func (r *Registry) Collect(ch chan<- prometheus.Metric) { r.mustBeMade().all.Collect(ch) }
