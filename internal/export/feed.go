package export

import "github.com/atomiccounter/atomiccounter/internal/hook"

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

// A Feed reads a source into ledgers. If its kind counts, it keeps what deleted keys have gained,
// from the moment that it is made until it is stopped or garbage.
type Feed[V, L any] interface {
	// Stop ends the keeping of deleted keys. No collection may follow it.
	Stop()

	// collect reads the source once. It returns any one of the user's mistakes.
	collect(*Ledger[V, L]) (mistake error)

	// endRound follows the last call of collect in a round, on any feed.
	endRound(*Ledger[V, L])

	// holder returns the user's Vec, Map or lone metric.
	holder() any

	// takeOver makes the feed go on from an earlier one with the same holder.
	takeOver(earlier Feed[V, L])
}

type feed[K comparable, F, V, L any] struct {
	source   Source[K, F]
	kind     Kind[F, V]
	labeller Labeller[K, L]
	memory[K, V]
}

// A memory is the part of a feed that its successor takes over.
type memory[K comparable, V any] struct {
	archive      *archive[K, V]        // nil unless the kind counts
	subscription *hook.Subscription[K] // nil unless the source has keys too
}

// NewFeed returns the feed for a source. Collections of it must not overlap, since they share
// the labeller.
func NewFeed[K comparable, F, V, L any](source Source[K, F], kind Kind[F, V], labeller Labeller[K, L]) Feed[V, L] {
	f := &feed[K, F, V, L]{source: source, kind: kind, labeller: labeller}
	if kind.Counts() {
		f.archive = newArchive(source, kind)
	}
	if kind.Counts() && source.Keyed() {
		f.subscription = source.listeners.Subscribe(f.archive.hear)
	}
	return f
}

func (m *memory[K, V]) Stop() {
	if m.subscription != nil {
		m.subscription.End()
	}
}

func (m *memory[K, V]) remembered() memory[K, V] { return *m }

func (f *feed[K, F, V, L]) holder() any { return f.source.holder }

// The earlier feed has heard every Delete that this one has, and knows what the ledger has counted.
func (f *feed[K, F, V, L]) takeOver(earlier Feed[V, L]) {
	inherited := earlier.(interface{ remembered() memory[K, V] }).remembered()
	if inherited == f.memory {
		return
	}
	f.Stop()
	inherited.archive.mu.Lock()
	inherited.archive.totalOf = f.archive.totalOf
	inherited.archive.mu.Unlock()
	f.memory = inherited
}

func (f *feed[K, F, V, L]) collect(l *Ledger[V, L]) error {
	c := collection[K, F, V, L]{feed: f, ledger: l, labels: f.labeller.Labels, newSince: l.previous}
	if f.archive == nil {
		c.readKeys()
		c.readOverflow()
		return c.mistake
	}

	c.book = f.archive.bookFor(l, l.Ledgers)
	if !c.book.hasBeenRead {
		c.newSince = l.first
		c.book.hasBeenRead = true
	}
	deleted := c.book.takeDeleted()
	present := c.readKeys() // before the deleted keys, in case series are few
	c.readOverflow()
	c.readDeleted(deleted)
	if present < len(c.book.postings) { // some posting's key was not found
		c.keepSeriesOfMissingKeys()
	}
	return c.mistake
}

func (f *feed[K, F, V, L]) endRound(l *Ledger[V, L]) {
	if f.archive != nil {
		f.archive.bookFor(l, l.Ledgers).endRound()
	}
}
