package promfast

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// A harvest is what a gatherer has for one scrape.
type harvest struct {
	messages []*dto.MetricFamily // the gatherer's, which must not be changed
	own      []exposable         // families that we can write with no messages, sorted by name
	errs     prometheus.MultiError
	panicked any // what a nested registry's Gather panicked with
}

// Error lets a [proxy] report a harvest. No user sees it.
func (h *harvest) Error() string { return "promfast: a proxy was gathered outside its registry" }

// harvestOf gathers g. For a Registry, the families are sorted, and no two have the same name.
func harvestOf(g prometheus.Gatherer) *harvest {
	r, isOurs := g.(*Registry)
	if !isOurs {
		messages, err := g.Gather()
		h := &harvest{messages: messages}
		h.errs.Append(err)
		return h
	}
	h := withReports(r.made().Gather())
	if len(h.own) > 0 {
		h.settleNames()
	}
	return h
}

// withReports returns the result of a Registry's Gather, merged with the harvests that its proxies
// have reported among the errors.
func withReports(messages []*dto.MetricFamily, err error) *harvest {
	h := &harvest{messages: messages}
	var nested []*dto.MetricFamily
	for _, err := range errorsIn(err) {
		var reported *harvest
		if !errors.As(err, &reported) {
			h.errs.Append(err)
			continue
		}
		if reported.panicked != nil {
			panic(reported.panicked)
		}
		nested = append(nested, reported.messages...)
		h.own = append(h.own, reported.own...)
		h.errs = append(h.errs, errorsIn(reported.errs.MaybeUnwrap())...)
	}
	h.add(nested, nil)
	return h
}

// settleNames leaves to the client each family of ours that shares its name with another, for it to
// merge or refuse, and sorts the rest. A collector need not say which names it has, so this can be
// told only after a Gather.
func (h *harvest) settleNames() {
	names := countNames(h.messages, h.own)
	for _, f := range h.own {
		if names.clash(f.name()) {
			f.leaveToClient() // so that later scrapes gather it in the first pass
		}
	}
	h.convert(exposable.isLeftToClient)
	slices.SortFunc(h.own, func(a, b exposable) int { return cmp.Compare(a.name(), b.name()) })
}

// errorsIn returns the errors that a Gather has joined.
func errorsIn(err error) (all prometheus.MultiError) {
	if joined, ok := err.(prometheus.MultiError); ok {
		return joined
	}
	all.Append(err)
	return all
}

// asGathered returns all of h as a Gatherer would, and does not change h.
func (h harvest) asGathered() ([]*dto.MetricFamily, error) {
	h.errs = slices.Clip(h.errs)
	h.convert(func(exposable) bool { return true })
	return h.messages, h.errs.MaybeUnwrap()
}

// convert has the client gather some of our families, and so turns them into messages.
func (h *harvest) convert(shouldConvert func(exposable) bool) {
	var converted bundle
	var kept []exposable
	for _, f := range h.own {
		if shouldConvert(f) {
			converted = append(converted, f)
		} else {
			kept = append(kept, f)
		}
	}
	h.own = kept
	if len(converted) > 0 {
		registry := prometheus.NewRegistry()
		registry.MustRegister(converted)
		h.add(registry.Gather())
	}
}

// A bundle is one collector, made of families that a registry has checked already.
type bundle []exposable

func (b bundle) Describe(chan<- *prometheus.Desc) {}

func (b bundle) Collect(ch chan<- prometheus.Metric) {
	for _, f := range b {
		f.collect(ch)
	}
}

// add merges the result of another registry's Gather into h.
func (h *harvest) add(more []*dto.MetricFamily, err error) {
	h.errs = append(h.errs, errorsIn(err)...)
	if len(more) == 0 {
		return
	}
	all := slices.Concat(h.messages, more)
	names := countNames(all, nil)
	var clashing []*dto.MetricFamily
	h.messages = nil
	for _, family := range all {
		if names.clash(family.GetName()) {
			clashing = append(clashing, family)
		} else {
			h.messages = append(h.messages, family)
		}
	}
	merged, err := reconcile(clashing)
	h.errs = append(h.errs, errorsIn(err)...)
	h.messages = append(h.messages, merged...)
	slices.SortFunc(h.messages, func(a, b *dto.MetricFamily) int { return cmp.Compare(a.GetName(), b.GetName()) })
}

// reconcile has the client merge or refuse families whose names clash.
func reconcile(families []*dto.MetricFamily) ([]*dto.MetricFamily, error) {
	source := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) { return families, nil })
	merged, err := prometheus.Gatherers{source}.Gather()
	units := map[string]*string{} // which Gatherers drops
	for _, family := range families {
		units[family.GetName()] = family.Unit
	}
	for _, family := range merged {
		family.Unit = units[family.GetName()]
	}
	return merged, err
}

// nameCounts has how many families have each name.
type nameCounts map[string]int

func countNames(messages []*dto.MetricFamily, own []exposable) nameCounts {
	names := make(nameCounts, len(messages)+len(own))
	for _, family := range messages {
		names[family.GetName()]++
	}
	for _, f := range own {
		names[f.name()]++
	}
	return names
}

// clash reports whether another family could have lines of the same name as this one's.
func (n nameCounts) clash(name string) bool {
	if n[name] > 1 {
		return true
	}
	for _, suffix := range [...]string{"_bucket", "_count", "_sum"} {
		stem, hasSuffix := strings.CutSuffix(name, suffix)
		if n[name+suffix] > 0 || hasSuffix && n[stem] > 0 {
			return true
		}
	}
	return false
}

// isEmpty reports whether a page of h would have no series.
func (h *harvest) isEmpty() bool {
	return len(h.messages) == 0 && !slices.ContainsFunc(h.own, func(f exposable) bool { return f.size() > 0 })
}
