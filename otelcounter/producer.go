package otelcounter

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/striped"
)

const defaultScope = "github.com/atomiccounter/atomiccounter/otelcounter"

// A Producer hands histograms and sketches to the SDK: pass it to a reader with
// WithProducer. Views do not apply to its points. The zero value is ready, and safe for
// concurrent use. Set its fields before any other use.
type Producer struct {
	// Scope is the instrumentation scope of its metrics. The default is this package.
	Scope instrumentation.Scope

	// Deltas makes each point cover only the time since the last collection, as an
	// exporter that wants delta temporality needs. Such a Producer serves one reader,
	// and its points have no extremes. Otherwise points are cumulative, and any number
	// of readers may share it.
	Deltas bool

	producing sync.Mutex // held while members collect, which runs the user's functions

	mu       sync.Mutex
	families []*family
	byName   map[string]*family // names ignore case
}

// A family is the metrics of one name.
type family struct {
	name, description, unit string
	exponential             bool
	keyed                   bool // a Vec has been among the members
	members                 []member
	taken                   map[attribute.Distinct]bool // by the members' constant attributes
}

// A member is a histogram, a sketch, or a Vec of either.
type member struct {
	metric     any // the user's pointer
	attributes attribute.Set
	appendTo   func(*points)
}

// Histogram adds h. Histograms may share a name, with the same description and unit,
// if their attributes differ.
func (p *Producer) Histogram(h *striped.Histogram, opts Opts) error {
	err := opts.check(h == nil, false)
	if err != nil {
		return err
	}
	h.Read() // misuse should panic here, not in a collection
	return addHistograms(p, h, newStream(opts, export.Single(export.Always(h.Read), export.Histogram), noLabels))
}

// Sketch adds s, as an exponential histogram of at most opts.MaxBuckets. NaN and
// infinities are left out. Sketches may share a name as histograms may.
func (p *Producer) Sketch(s *striped.Sketch, opts Opts) error {
	err := opts.check(s == nil, false)
	if err != nil {
		return err
	}
	return addSketches(p, s, newStream(opts, export.Single(export.Always(s.Read), export.Sketch), noLabels))
}

func (p *Producer) add(metric any, opts Opts, exponential bool, appendTo func(*points)) error {
	attributes := opts.attributes()
	m := member{metric, attributes, appendTo}
	p.mu.Lock()
	defer p.mu.Unlock()
	f := p.family(opts, exponential)
	switch {
	case f.description != opts.Description || f.unit != opts.Unit:
		return opts.wrap(errors.New("the name is in use with another description or unit"))
	case f.exponential != exponential:
		return opts.wrap(errors.New("the name is in use for the other kind of histogram"))
	case f.taken[attributes.Equivalent()]:
		return opts.wrap(errors.New("the name is in use with the same attributes"))
	case f.couldRepeat(m):
		return opts.wrap(errors.New("metrics that share a name with a Vec must have the same attribute names"))
	}
	f.taken[attributes.Equivalent()] = true
	f.members = append(f.members, m)
	f.keyed = f.keyed || m.isVec()
	return nil
}

func (m member) isVec() bool {
	switch m.metric.(type) {
	case *striped.Histogram, *striped.Sketch:
		return false
	}
	return true
}

// couldRepeat reports whether a key's attributes could make one member's point look like
// another's. They cannot if the constant ones have the same names, which keys may not use.
func (f *family) couldRepeat(m member) bool {
	if !f.keyed && !m.isVec() {
		return false
	}
	sameName := func(a, b attribute.KeyValue) bool { return a.Key == b.Key }
	return slices.ContainsFunc(f.members, func(other member) bool {
		return !slices.EqualFunc(m.attributes.ToSlice(), other.attributes.ToSlice(), sameName)
	})
}

func (p *Producer) family(opts Opts, exponential bool) *family {
	key := strings.ToLower(opts.Name)
	if p.byName == nil {
		p.byName = map[string]*family{}
	}
	if p.byName[key] == nil {
		p.byName[key] = &family{opts.Name, opts.Description, opts.Unit, exponential, false, nil, map[attribute.Distinct]bool{}}
		p.families = append(p.families, p.byName[key])
	}
	return p.byName[key]
}

// Remove drops a *striped.Histogram, *striped.Sketch or *striped.Vec, under every name
// that it was added with, and reports whether there was any. What it has observed since
// the last collection is not exported.
func (p *Producer) Remove(metric any) (found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.families = slices.DeleteFunc(p.families, func(f *family) bool {
		f.members = slices.DeleteFunc(f.members, func(m member) bool {
			if m.metric != metric {
				return false
			}
			found = true
			delete(f.taken, m.attributes.Equivalent())
			return true
		})
		if len(f.members) == 0 {
			delete(p.byName, strings.ToLower(f.name))
		}
		return len(f.members) == 0
	})
	return found
}

// Produce reads every metric. The SDK calls it.
func (p *Producer) Produce(context.Context) ([]metricdata.ScopeMetrics, error) {
	temporality := metricdata.CumulativeTemporality
	if p.Deltas {
		temporality = metricdata.DeltaTemporality
	}
	p.producing.Lock()
	defer p.producing.Unlock()
	var metrics []metricdata.Metrics
	for _, f := range p.copyFamilies() {
		var all points
		for _, m := range f.members {
			m.appendTo(&all)
		}
		if data := all.aggregation(temporality); data != nil {
			metrics = append(metrics, metricdata.Metrics{Name: f.name, Description: f.description, Unit: f.unit, Data: data})
		}
	}
	if len(metrics) == 0 {
		return nil, nil
	}
	scope := p.Scope
	if scope.Name == "" {
		scope.Name = defaultScope
	}
	return []metricdata.ScopeMetrics{{Scope: scope, Metrics: metrics}}, nil
}

// copyFamilies lets the user's functions add and remove metrics during a collection.
func (p *Producer) copyFamilies() []family {
	p.mu.Lock()
	defer p.mu.Unlock()
	copies := make([]family, len(p.families))
	for i, f := range p.families {
		copies[i] = *f
		copies[i].members = slices.Clone(f.members)
	}
	return copies
}
