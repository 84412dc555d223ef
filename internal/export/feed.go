package export

import "fmt"

// A Labeller gives keys their series. L is a backend's form of a series's labels.
type Labeller[K, L any] interface {
	// AppendID appends bytes that differ for each series. It runs the user's function, and
	// returns an error for a key that has no series.
	AppendID(id []byte, key K) ([]byte, error)

	// Labels returns the labels for the key that AppendID saw last, in memory of their own.
	Labels() L
}

// NoLabels is the Labeller for a lone metric.
type NoLabels[L any] struct{}

// AppendID appends nothing.
func (NoLabels[L]) AppendID(id []byte, _ struct{}) ([]byte, error) { return id, nil }

// Labels returns the zero L.
func (NoLabels[L]) Labels() (none L) { return none }

// A Feed reads a source into a ledger, once. It returns any one of the user's mistakes.
type Feed[V, L any] func(*Ledger[V, L]) (mistake error)

// NewFeed returns the feed for a source. Calls of it must not overlap, since they share
// the labeller.
func NewFeed[K comparable, F, V, L any](source Source[K, F], kind Kind[F, V], labeller Labeller[K, L]) Feed[V, L] {
	labels := labeller.Labels
	hasRun := false
	return func(l *Ledger[V, L]) (mistake error) {
		newSince := l.previous // a key that is new to the ledger came after this round began
		if !hasRun {
			newSince = l.first
			hasRun = true
		}
		var id []byte
		for of, get := range source.keys {
			r, err := read(l, of, get, kind, newSince)
			if err != nil {
				mistake = KeyError(of.key, err)
			}
			if !r.ok {
				continue
			}
			id, err = labeller.AppendID(id[:0], of.key)
			if err != nil {
				mistake = err
				l.post(&l.Overflow, r)
			} else {
				l.post(l.account(id, labels), r)
			}
		}
		if !source.Keyed() {
			return mistake
		}

		r, err := read(l, instance[struct{}]{holder: source.holder}, source.overflow, kind, newSince)
		if err != nil {
			mistake = fmt.Errorf("the overflow: %w", err)
		}
		var zero V
		if r.ok && (kind.differ(zero, r.now) || source.bounded && l.ShowsIdleOverflow) {
			l.post(&l.Overflow, r)
		}
		return mistake
	}
}

// A reading is a metric's value now. For a kind that counts, it also has what the ledger
// remembers of that metric.
type reading[V any] struct {
	now     V
	ok      bool
	posting *posting[V]
	since   *round // that of the previous reading
}

// read returns the error, and no value, if the user's function or the metric panics.
func read[K comparable, F, V, L any](l *Ledger[V, L], of instance[K], get getter[F], kind Kind[F, V], newSince *round) (r reading[V], err error) {
	defer recoverInto(&err)
	if !kind.Counts() {
		var zero V
		r.now, r.ok = kind.read(get(), zero, false)
		return r, nil
	}

	// The posting is kept even if the read fails, or the next would count from zero.
	known := l.postings[of]
	if known == nil {
		known = &posting[V]{readAt: newSince}
		l.postings[of] = known
	}
	known.seen = l.current
	p := known.of(get())
	r.now, r.ok = kind.read(p.metric.(*F), p.last, l.Deltas)
	if p != known {
		known.replaced = nil
		p.replaced = known
		p.seen = l.current
		l.postings[of] = p
	}
	r.posting = p
	r.since = p.readAt
	p.readAt = l.current
	return r, nil
}

// of returns the posting for the metric that a key has now. That is p, unless the user has
// replaced the key's field. A field may alternate between two metrics.
func (p *posting[V]) of(metric any) *posting[V] {
	switch {
	case p.metric == nil:
		p.metric = metric
		return p
	case p.metric == metric:
		return p
	case p.replaced != nil && p.replaced.metric == metric:
		return p.replaced
	}
	return &posting[V]{metric: metric, readAt: p.readAt}
}
