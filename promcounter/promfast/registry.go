package promfast

import (
	"maps"
	"slices"
	"strings"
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

	mu  sync.Mutex            // never held while a collector collects
	own map[string]*ownFamily // by name

	// moves counts the families that have gone from own to rest. A scrape that sees it change
	// could have such a family twice, or not at all.
	moves atomic.Uint64
}

// An ownFamily is one that we write ourselves.
type ownFamily struct {
	exposable
	collector prometheus.Collector
	heading   *page.Family
}

// NewRegistry returns a registry with no collectors, as prometheus.NewRegistry does.
func NewRegistry() *Registry {
	return &Registry{all: prometheus.NewRegistry(), rest: prometheus.NewRegistry(), own: map[string]*ownFamily{}}
}

// Register is prometheus.Registerer's.
func (r *Registry) Register(c prometheus.Collector) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.checked().Register(c)
	if err != nil {
		return err
	}
	own := newOwnFamily(c)
	if own == nil {
		return r.rest.Register(c)
	}
	hasRelatives := r.leaveRelativesToClient(own.heading.Name())
	if hasRelatives {
		return r.rest.Register(c)
	}
	r.own[own.heading.Name()] = own
	return nil
}

// newOwnFamily returns nil unless we can write what c collects.
func newOwnFamily(c prometheus.Collector) *ownFamily {
	f := familyOf(c)
	if f == nil {
		return nil
	}
	heading := f.heading()
	if heading == nil {
		return nil
	}
	return &ownFamily{f, c, heading}
}

// checked returns all.
func (r *Registry) checked() *prometheus.Registry {
	if r.all == nil {
		panic("promfast: a Registry must be made by NewRegistry")
	}
	return r.all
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
	r.mu.Lock()
	defer r.mu.Unlock()
	found := r.checked().Unregister(c)
	wasInRest := r.rest.Unregister(c)
	if !found || wasInRest {
		return found
	}
	// c need only be described as one of ours is, and only a registry can compare descriptions.
	probe := prometheus.NewRegistry()
	_ = probe.Register(c)
	maps.DeleteFunc(r.own, func(_ string, f *ownFamily) bool { return probe.Unregister(f.collector) })
	return true
}

// Gather is prometheus.Gatherer's. It returns every family.
func (r *Registry) Gather() ([]*dto.MetricFamily, error) { return r.checked().Gather() }

// Describe is prometheus.Collector's.
func (r *Registry) Describe(ch chan<- *prometheus.Desc) { r.checked().Describe(ch) }

// Collect is prometheus.Collector's.
func (r *Registry) Collect(ch chan<- prometheus.Metric) { r.checked().Collect(ch) }

// A histogram or a summary writes lines whose names end in these.
var suffixes = [...]string{"_bucket", "_count", "_sum"}

// leaveRelativesToClient moves to rest each family of ours whose lines could have the names of
// the given family's. The client then merges the two, or reports the clash. It reports whether
// there was any. The caller holds mu.
func (r *Registry) leaveRelativesToClient(name string) (found bool) {
	found = r.leaveToClient(name)
	for _, suffix := range suffixes {
		found = r.leaveToClient(name+suffix) || found
		if stem, ok := strings.CutSuffix(name, suffix); ok {
			found = r.leaveToClient(stem) || found
		}
	}
	return found
}

// leaveToClient moves a family of ours to rest, if there is one of that name. The caller holds mu.
func (r *Registry) leaveToClient(name string) bool {
	f := r.own[name]
	if f == nil {
		return false
	}
	r.moves.Add(1)
	delete(r.own, name)
	r.rest.MustRegister(f.collector) // all has it, so it clashes with nothing there
	return true
}

// ownFamilies returns the families that we write, by name, and the count of moves that they are
// valid for.
func (r *Registry) ownFamilies() (families []*ownFamily, moves uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.own)) {
		if f := r.own[name]; f.isUsual() {
			families = append(families, f)
		} else {
			r.leaveToClient(name)
		}
	}
	return families, r.moves.Load()
}

// gatherRest returns the families that the client writes. A collector need not say which names
// it has, so only here do we learn that one shares a name with a family of ours.
func (r *Registry) gatherRest() ([]*dto.MetricFamily, error) {
	families, err := r.rest.Gather()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, family := range families {
		r.leaveRelativesToClient(family.GetName())
	}
	return families, err
}

// hasOwnSeries reports whether we have anything to write.
func (r *Registry) hasOwnSeries() bool {
	families, _ := r.ownFamilies()
	return slices.ContainsFunc(families, func(f *ownFamily) bool { return f.size() > 0 })
}
