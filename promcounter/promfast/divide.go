package promfast

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// divide collects what one scrape needs. Each collector's families are in just one of the two
// lists: those that we will write, and those that the client has gathered.
//
// A collector need not say which names it has, so only now can we tell whether a family of ours
// shares its name with another. The client gathers such a family, and merges or refuses it.
func (r *Registry) divide() (own []*ownFamily, gathered []*dto.MetricFamily, err error) {
	r.mu.Lock()
	candidates := slices.Collect(maps.Values(r.own))
	r.mu.Unlock()
	gathered, err = r.rest.Gather()

	// One that has gone meanwhile may have a successor among those gathered.
	candidates = slices.DeleteFunc(candidates, func(f *ownFamily) bool { return f.unregistered.Load() })
	names := nameCounts{}
	for _, f := range candidates {
		names[f.heading.Name()]++
	}
	for _, family := range gathered {
		names[family.GetName()]++
	}

	var unusual collectors
	for _, f := range candidates {
		if f.isWritable() && !names.clash(f.heading.Name()) {
			own = append(own, f)
		} else {
			unusual = append(unusual, f.collector)
		}
	}
	slices.SortFunc(own, func(a, b *ownFamily) int { return cmp.Compare(a.heading.Name(), b.heading.Name()) })
	if len(unusual) > 0 {
		gathered, err = unusual.addTo(gathered, err)
	}
	return own, gathered, err
}

// nameCounts has how many families have each name.
type nameCounts map[string]int

// clash reports whether another family could have lines of the same name as this one's.
func (n nameCounts) clash(name string) bool {
	for _, suffix := range [...]string{"_bucket", "_count", "_sum"} {
		stem, hasSuffix := strings.CutSuffix(name, suffix)
		if n[name+suffix] > 0 || hasSuffix && n[stem] > 0 {
			return true
		}
	}
	return n[name] > 1
}

// collectors is one collector, made of several that a registry has checked already.
type collectors []prometheus.Collector

func (all collectors) Describe(chan<- *prometheus.Desc) {}

func (all collectors) Collect(ch chan<- prometheus.Metric) {
	for _, c := range all {
		c.Collect(ch)
	}
}

// addTo gathers the collectors, and merges the result with that of another Gather.
func (all collectors) addTo(gathered []*dto.MetricFamily, gatherErr error) ([]*dto.MetricFamily, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(all)
	more, moreErr := registry.Gather()
	both := slices.Concat(gathered, more)
	merged, mergeErr := prometheus.Gatherers{prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) { return both, nil })}.Gather()

	units := map[string]*string{} // which Gatherers drops
	for _, family := range both {
		units[family.GetName()] = family.Unit
	}
	for _, family := range merged {
		family.Unit = units[family.GetName()]
	}

	var errs prometheus.MultiError
	errs.Append(gatherErr)
	errs.Append(moreErr)
	errs.Append(mergeErr)
	return merged, errs.MaybeUnwrap()
}
