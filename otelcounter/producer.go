package otelcounter

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/striped"
)

const scope = "github.com/atomiccounter/atomiccounter/otelcounter"

// A Producer hands histograms to the SDK: pass it to each reader with
// WithProducer. Its points are cumulative, whatever the reader's temporality,
// and views do not apply to them. The zero value is ready, and safe for
// concurrent use.
type Producer struct {
	mu       sync.Mutex
	families []*family
	byName   map[string]*family // names ignore case
}

// A family is the histograms of one name.
type family struct {
	name, description, unit string
	members                 []member
	taken                   map[attribute.Distinct]bool
}

type member struct {
	stream *stream[struct{}, striped.Snapshot]
	ledger *ledger[struct{}, striped.Snapshot]
	start  time.Time
}

// Histogram adds h. Histograms may
// share a name, with the same description and unit, if their attributes differ.
func (p *Producer) Histogram(h *striped.Histogram, opts Opts) error {
	if err := opts.check(h == nil, false); err != nil {
		return err
	}
	h.Read() // misuse should panic here, not in a collection
	s := newStream(opts, export.Single(export.Always(h.Read), export.Histogram), noLabels)
	opts = s.opts
	attributes := opts.attributes()

	p.mu.Lock()
	defer p.mu.Unlock()
	f := p.family(opts)
	if f.description != opts.Description || f.unit != opts.Unit {
		return opts.wrap(errors.New("the name is in use with another description or unit"))
	}
	if f.taken[attributes.Equivalent()] {
		return opts.wrap(errors.New("the name is in use with the same attributes"))
	}
	f.taken[attributes.Equivalent()] = true
	f.members = append(f.members, member{s, s.newLedger(), time.Now()})
	return nil
}

func (p *Producer) family(opts Opts) *family {
	key := strings.ToLower(opts.Name)
	if p.byName == nil {
		p.byName = map[string]*family{}
	}
	if p.byName[key] == nil {
		p.byName[key] = &family{opts.Name, opts.Description, opts.Unit, nil, map[attribute.Distinct]bool{}}
		p.families = append(p.families, p.byName[key])
	}
	return p.byName[key]
}

// Produce reads every histogram. The SDK calls it.
func (p *Producer) Produce(context.Context) ([]metricdata.ScopeMetrics, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.families) == 0 {
		return nil, nil
	}
	var metrics []metricdata.Metrics
	for _, f := range p.families {
		data := metricdata.Histogram[float64]{Temporality: metricdata.CumulativeTemporality}
		for _, m := range f.members {
			m.stream.collect(m.ledger, func(a *export.Account[striped.Snapshot, labels]) {
				s := a.Total
				data.DataPoints = append(data.DataPoints, metricdata.HistogramDataPoint[float64]{
					Attributes: a.Labels.set, StartTime: m.start, Time: time.Now(),
					Bounds: slices.Clone(s.Bounds), BucketCounts: slices.Clone(s.Buckets), Count: s.Count, Sum: s.Sum,
				})
			})
		}
		metrics = append(metrics, metricdata.Metrics{Name: f.name, Description: f.description, Unit: f.unit, Data: data})
	}
	return []metricdata.ScopeMetrics{{Scope: instrumentation.Scope{Name: scope}, Metrics: metrics}}, nil
}
