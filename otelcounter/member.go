package otelcounter

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/export"
)

// A member is one name and set of constant attributes in a Producer, with its ledger.
//
// When its metric is removed it is leaving, and stays until the next Produce. If a metric
// with the same identity is added meanwhile, that one takes the member over. The next
// Produce then reads both into the one ledger, so that they give one point.
type member struct {
	identity
	name string // as the user wrote it

	// These are guarded by the Producer's mu.
	leaving bool
	feeds   []any // each an export.Feed; all but the last are of removed metrics

	// collect reads the feeds, and appends the member's points. Produce calls it without mu.
	collect func(feeds []any, to *points)
}

// An identity is what two metrics must share to count in one ledger.
type identity struct {
	heading
	attributes     string // the id of the constant ones
	attributeNames string
	keyed          bool
	buckets        string // the bounds or the scale, as text
	maxSeries      int
	maxBuckets     int
}

// A heading is what all the points of one name share.
type heading struct {
	key               string // the name in lower case, since names ignore case
	description, unit string
	exponential       bool
}

// addMember is the last step of every function that adds to a Producer.
func addMember[K comparable, F, V any](p *Producer, metric any, r request[K], source export.Source[K, F], kind export.Kind[F, V], f form[V]) error {
	if r.Counter {
		return r.wrap(errNotACounter)
	}
	sample, err := export.Sample(source, kind) // a Histogram that lacks its constructor shows here
	if err != nil {
		return r.wrap(err)
	}
	m := &member{name: r.Name, identity: identityOf(r.Opts, f.exponential)}
	m.keyed = source.Keyed()
	m.buckets = f.describeBuckets(sample)
	m.feeds = []any{export.NewFeed(source, kind, r.labeller)}

	opts := r.Opts
	ledger := newLedger(opts, kind, p.Deltas)
	mistakes := newMistakes(opts)
	m.collect = func(feeds []any, to *points) {
		typed := make([]export.Feed[V, labels], len(feeds))
		for i, feed := range feeds {
			typed[i] = feed.(export.Feed[V, labels])
		}
		now := time.Now()
		mistakes.Note(ledger.Collect(now, typed...))
		eachSeries(ledger, opts, func(a *export.Account[V, labels]) {
			f.appendPoint(to, a.Total, stamp{a.Labels.set, a.Start, now, ledger.Deltas, opts.MaxBuckets})
		})
	}
	err = p.add(metric, m)
	if err != nil {
		return r.wrap(err)
	}
	return nil
}

func identityOf(opts Opts, exponential bool) identity {
	set := opts.attributes()
	attributes := set.ToSlice()
	var names []byte
	for _, kv := range attributes {
		names = export.AppendID(names, string(kv.Key))
	}
	return identity{
		heading:        heading{strings.ToLower(opts.Name), opts.Description, opts.Unit, exponential},
		attributes:     string(appendID(nil, attributes)),
		attributeNames: string(names),
		maxSeries:      opts.MaxSeries,
		maxBuckets:     opts.MaxBuckets,
	}
}

// A roster is a set of members whose points cannot be mistaken for each other's. Its keys
// are those of headings.
type roster map[string]*family

// A family is the members of one name.
type family struct {
	heading
	attributes     map[string]bool // the members' ids
	attributeNames map[string]int  // how many members have each list of names
	keyed          int             // how many members are Vecs
}

// admit adds a member, or returns why it cannot.
func (r roster) admit(id identity) error {
	f := r[id.key]
	if f == nil {
		f = &family{heading: id.heading, attributes: map[string]bool{}, attributeNames: map[string]int{}}
		r[id.key] = f
	}
	// A key's attributes could make one member's point look like another's. They cannot if
	// the constant attributes have the same names, since keys may not use those.
	namesDiffer := f.attributeNames[id.attributeNames] < len(f.attributes) // some member has other names
	switch {
	case f.description != id.description || f.unit != id.unit:
		return errors.New("the name is in use with another description or unit")
	case f.exponential != id.exponential:
		return errors.New("the name is in use for the other kind of histogram")
	case f.attributes[id.attributes]:
		return errors.New("the name is in use with the same attributes")
	case namesDiffer && (id.keyed || f.keyed > 0):
		return errors.New("metrics that share a name with a Vec must have the same attribute names")
	}
	f.attributes[id.attributes] = true
	f.attributeNames[id.attributeNames]++
	if id.keyed {
		f.keyed++
	}
	return nil
}

// dismiss undoes admit.
func (r roster) dismiss(id identity) {
	f := r[id.key]
	delete(f.attributes, id.attributes)
	f.attributeNames[id.attributeNames]--
	if id.keyed {
		f.keyed--
	}
	if len(f.attributes) == 0 {
		delete(r, id.key)
	}
}

// A turn is a member's part in one Produce.
type turn struct {
	*member
	feeds []any
}

// takeTurn returns the member's feeds, and forgets those of removed metrics.
func (m *member) takeTurn() turn {
	t := turn{m, m.feeds}
	m.feeds = slices.Clone(m.feeds[len(m.feeds)-1:])
	return t
}
