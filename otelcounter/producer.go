package otelcounter

import (
	"context"
	"reflect"
	"sync"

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
	// of readers may share it, though only one sees the last points of a removed metric or
	// a deleted key.
	Deltas bool

	producing sync.Mutex // held while members collect, which runs the user's functions

	mu       sync.Mutex
	members  []*member            // oldest first
	present  roster               // the members that are not leaving
	byMetric map[any][]*member    // the same, by the user's pointer
	leaving  map[identity]*member // the others
}

// Histogram adds h. Histograms may share a name, with the same description and unit,
// if their attributes differ.
func (p *Producer) Histogram(h *striped.Histogram, opts Opts) error {
	return addLone(p, h, opts)
}

// Sketch adds s, as an exponential histogram of at most opts.MaxBuckets. NaN and
// infinities are left out. Sketches may share a name as histograms may.
func (p *Producer) Sketch(s *striped.Sketch, opts Opts) error {
	return addLone(p, s, opts)
}

// Window adds all that w has ever observed, as Sketch does. A backend's queries choose a
// span of their own.
func (p *Producer) Window(w *striped.Window, opts Opts) error {
	return addLone(p, w, opts)
}

func addLone[F Distribution](p *Producer, metric *F, opts Opts) error {
	r, err := loneRequest(opts, metric == nil)
	if err != nil {
		return err
	}
	return join(p, metric, export.Lone(metric), r)
}

func (p *Producer) add(metric any, m *member) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.present == nil {
		p.present = roster{}
		p.byMetric = map[any][]*member{}
		p.leaving = map[identity]*member{}
	}
	err := p.present.admit(m.identity)
	if err != nil {
		return err
	}
	if old := p.leaving[m.identity]; old != nil {
		delete(p.leaving, m.identity)
		old.leaving = false
		old.feeds = append(old.feeds, m.feeds...)
		m = old
	} else {
		p.members = append(p.members, m)
	}
	p.byMetric[metric] = append(p.byMetric[metric], m)
	return nil
}

// Remove drops a *striped.Histogram, *striped.Sketch, *striped.Window or *striped.Vec, under
// every name that it was added with, and reports whether there was any. The next Produce includes it
// one last time.
//
// Its name is free at once. A metric that takes the name before that Produce, with the same
// Opts and buckets, continues the same points. Any other that would clash with it starts
// one Produce later, and loses nothing by that.
func (p *Producer) Remove(metric any) (found bool) {
	if reflect.ValueOf(metric).Kind() != reflect.Pointer { // it may not even be hashable
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	members := p.byMetric[metric]
	delete(p.byMetric, metric)
	for _, m := range members {
		p.present.dismiss(m.identity)
		p.leaving[m.identity] = m
		m.leaving = true
	}
	return len(members) > 0
}

// Produce reads every metric. The SDK calls it.
func (p *Producer) Produce(context.Context) ([]metricdata.ScopeMetrics, error) {
	p.producing.Lock()
	defer p.producing.Unlock()
	var metrics []metricdata.Metrics
	byKey := map[string]*points{}
	var firsts []*member // of each name
	for _, t := range p.takeTurns() {
		if byKey[t.key] == nil {
			byKey[t.key] = new(points)
			firsts = append(firsts, t.member)
		}
		t.collect(t.feeds, byKey[t.key])
	}
	for _, m := range firsts {
		if data := byKey[m.key].aggregation(p.Deltas); data != nil {
			metrics = append(metrics, metricdata.Metrics{Name: m.name, Description: m.description, Unit: m.unit, Data: data})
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

// takeTurns returns what one Produce should collect, and forgets the leaving members that it
// includes. The user's functions may add and remove metrics during the collection.
//
// The leaving members go first. A member whose points would clash with theirs waits for
// the next Produce.
func (p *Producer) takeTurns() (turns []turn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	collected := roster{}
	var staying []*member
	for _, m := range p.members {
		if m.leaving && collected.admit(m.identity) == nil {
			turns = append(turns, m.takeTurn())
			delete(p.leaving, m.identity)
		} else {
			staying = append(staying, m)
		}
	}
	p.members = staying
	anyLeave := len(turns) > 0
	for _, m := range p.members {
		if !m.leaving && (!anyLeave || collected.admit(m.identity) == nil) {
			turns = append(turns, m.takeTurn())
		}
	}
	return turns
}
