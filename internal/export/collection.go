package export

import (
	"cmp"
	"fmt"

	"github.com/atomiccounter/atomiccounter/internal/hook"
)

// A collection is one reading of a feed into a ledger.
type collection[K comparable, F, V, L any] struct {
	*feed[K, F, V, L]
	ledger   *Ledger[V, L]
	book     *book[K, V] // nil unless the kind counts
	newSince *round      // a key that is new to the book came after this round began
	labels   func() L
	id       []byte // of the series that label found last
	mistake  error
}

// A reading is a metric's value now, or the sum of some deleted keys.
type reading[V any] struct {
	now     V
	ok      bool
	posting *posting[V] // nil if all of now is to be added
	since   *round      // that of the previous reading; nil unless the kind counts
}

// readKeys posts the keys that are present, and returns how many it found.
func (c *collection[K, F, V, L]) readKeys() (found int) {
	l := c.ledger
	for key := range c.source.keys {
		r, err := c.readPresent(key, c.source.metricOf)
		if err != nil {
			c.mistake = KeyError(key.Key, err)
		}
		if !r.ok {
			continue
		}
		found++
		account := &l.Overflow
		labelled := c.label(key.Key)
		if labelled {
			account = l.account(c.id, c.labels)
		}
		l.postPresent(account, r)
	}
	return found
}

func (c *collection[K, F, V, L]) readOverflow() {
	if !c.source.Keyed() {
		return
	}
	r, err := c.readPresent(hook.Key[K]{}, c.source.overflow)
	if err != nil {
		c.mistake = fmt.Errorf("the overflow: %w", err)
	}
	var zero V
	if r.ok && (c.kind.differ(zero, r.now) || c.source.bounded && c.ledger.ShowsIdleOverflow) {
		c.ledger.postPresent(&c.ledger.Overflow, r)
	}
}

// readDeleted posts what deleted keys have gained since the last collection.
func (c *collection[K, F, V, L]) readDeleted(deleted deletedKeys[K, V]) {
	c.mistake = cmp.Or(deleted.mistake, c.mistake)
	for _, key := range deleted.held {
		c.book.startLeaving(key, c.newSince)
	}
	for _, left := range c.book.leaving {
		r, err := c.read(left.Key, c.source.metricOf, left.posting)
		if err != nil {
			c.mistake = KeyError(left.Key.Key, err)
		}
		if r.ok && c.kind.differ(left.posting.last, r.now) {
			c.ledger.postDeleted(c.accountOfDeleted(left.Key.Key, left.isStranger), r)
		}
	}

	readingOf := func(sum V) reading[V] {
		return reading[V]{now: sum, since: c.newSince}
	}
	for key, sum := range deleted.places {
		if sum != nil {
			c.ledger.postDeleted(c.accountOfDeleted(key, true), readingOf(*sum))
		}
	}
	if deleted.overflow != nil {
		c.ledger.postDeleted(&c.ledger.Overflow, readingOf(*deleted.overflow))
	}
}

func (c *collection[K, F, V, L]) accountOfDeleted(key K, isStranger bool) *Account[V, L] {
	labelled := c.label(key)
	switch {
	case !labelled:
		return &c.ledger.Overflow
	case isStranger:
		return c.ledger.strangersAccount(c.id, c.labels)
	}
	return c.ledger.account(c.id, c.labels)
}

// keepSeriesOfMissingKeys is for keys that were deleted during this collection, before it reached
// them. The next one takes their last gains, and their series must not end in between.
func (c *collection[K, F, V, L]) keepSeriesOfMissingKeys() {
	if c.ledger.Deltas {
		return
	}
	for _, p := range c.book.postings {
		if p.seen != c.ledger.current && p.usage != nil {
			p.usage.used = c.ledger.current
		}
	}
}

// label sets id, and reports whether the key has a series.
func (c *collection[K, F, V, L]) label(key K) bool {
	var err error
	c.id, err = c.labeller.AppendID(c.id[:0], key)
	c.mistake = cmp.Or(err, c.mistake)
	return err == nil
}

// readPresent is read for a key that the source has just yielded, or its overflow.
func (c *collection[K, F, V, L]) readPresent(key hook.Key[K], metricOf func(hook.Key[K]) *F) (reading[V], error) {
	if c.book == nil {
		return c.read(key, metricOf, nil)
	}
	p := c.book.postingFor(key.Life, c.newSince)
	if p == nil {
		return reading[V]{}, nil
	}
	p.seen = c.ledger.current
	return c.read(key, metricOf, p)
}

// read returns the error, and no value, if the user's function or the metric panics. p is nil
// unless the kind counts.
func (c *collection[K, F, V, L]) read(key hook.Key[K], metricOf func(hook.Key[K]) *F, p *posting[V]) (r reading[V], err error) {
	defer recoverInto(&err)
	metric := metricOf(key)
	if p == nil {
		r.now, r.ok = c.kind.read(metric, r.now, false)
		return r, nil
	}
	if metric == nil { // which must not displace the posting of the key's real metric
		return r, ErrNil
	}
	p.switchTo(metric)
	r.now, r.ok = c.kind.read(metric, p.last, c.ledger.Deltas)
	r.posting = p
	r.since = p.readAt
	p.readAt = c.ledger.current
	return r, nil
}
