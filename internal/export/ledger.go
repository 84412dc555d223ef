// Package export holds what the adapters share: how metrics whose keys come, go and change
// their labels add up to series that a backend can trust.
//
// A [Source] lists metrics, and a [Kind] reads them. A [Feed] gives each reading its
// series, in a [Ledger]. An adapter supplies the labels, and writes out the ledger's accounts.
package export

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/tally"
)

// A Ledger follows one consumer's view of a source over many collections. V is a reading,
// and L is a series's labels.
//
// For a kind that counts, it remembers each key's last reading and adds only the rise to
// the key's series. So what a key has counted stays in the series that it was counted in,
// whatever then happens to the key.
//
// A Ledger is not safe for concurrent use.
type Ledger[V, L any] struct {
	Options
	Accounts []*Account[V, L] // new ones are appended; the caller may reorder them
	Overflow Account[V, L]    // for the keys that have no other

	rule[V]
	byID                     map[string]*Account[V, L]
	postings                 map[any]*posting[V] // by instance
	mostEntries              int                 // in both maps, since they were made
	first, previous, current *round              // first stands for the start of the process
}

// Options are a backend's choices for a Ledger.
type Options struct {
	Limit  int  // the most accounts, beside Overflow; 0 for no limit
	Deltas bool // totals cover one collection only

	// ShowsIdleOverflow gives a bounded source an overflow series before its first use.
	ShowsIdleOverflow bool
}

// A round is one collection. Rounds are compared by address.
type round struct{ began time.Time }

// An Account is one series.
type Account[V, L any] struct {
	Labels L
	Total  V
	Start  time.Time // no later than anything that Total counts

	id      string
	used    *round // the last in which it had a key
	opened  *round // in which it was given its Start
	hasSum  bool   // Total is more than a zero V
	pending []V    // what this round has yet to merge with Total

	// While one key is all that the series has ever had, and the series has had all of that
	// key, Total is the key's reading. That saves the merging, and rounds nothing.
	only *posting[V]
}

// A posting is what a Ledger remembers of a key's metric.
type posting[V any] struct {
	metric   any // the pointer that last was read from
	last     V
	share    share
	readAt   *round      // everything that is not in last was added after this round began
	seen     *round      // the last in which the key was present
	replaced *posting[V] // for the metric that the key's field pointed to before, which may return
}

// A share says how a metric's running total is divided among accounts.
type share uint8

const (
	unposted share = iota // no account has had any of it
	whole                 // one account has all of it, and nothing else
	divided
)

// NewLedger returns an empty ledger for metrics of the given kind.
func NewLedger[L, F, V any](kind Kind[F, V], options Options) *Ledger[V, L] {
	first := &round{tally.Began}
	return &Ledger[V, L]{
		Options:  options,
		rule:     kind.rule,
		byID:     map[string]*Account[V, L]{},
		postings: map[any]*posting[V]{},
		first:    first,
		current:  first,
	}
}

// Collect brings the accounts up to date from the feeds, and returns any one of the user's
// mistakes. now must be a time before the call.
func (l *Ledger[V, L]) Collect(now time.Time, feeds ...Feed[V, L]) (mistake error) {
	l.previous = l.current
	l.current = &round{now}
	if l.previous.began.After(now) { // the clock is a testing/synctest bubble's
		l.previous.began = now
	}
	if l.Deltas || !l.Counts() {
		l.Overflow.reset()
		for _, a := range l.Accounts {
			a.reset()
		}
	}
	for _, feed := range feeds {
		mistake = cmp.Or(feed(l), mistake)
	}
	l.closeAccounts()
	l.forgetKeys()
	return mistake
}

// Overflowed reports whether Overflow is a series to export.
func (l *Ledger[V, L]) Overflowed() bool { return l.Overflow.used != nil }

func (a *Account[V, L]) reset() { *a = Account[V, L]{Labels: a.Labels, id: a.id} }

// account returns the account with the given id. It calls labels only for a new one.
func (l *Ledger[V, L]) account(id []byte, labels func() L) *Account[V, L] {
	a := l.byID[string(id)]
	if a == nil {
		a = &Account[V, L]{Labels: labels(), id: string(id)}
		l.byID[a.id] = a
		l.Accounts = append(l.Accounts, a)
	}
	return a
}

// post adds a key's reading to its account.
func (l *Ledger[V, L]) post(a *Account[V, L], r reading[V]) {
	a.used = l.current
	p := r.posting
	if p == nil {
		a.add(r.now)
		return
	}

	l.cover(a, r.since.began)
	startsBoth := p.share == unposted && !a.hasSum
	staysAlone := p.share == whole && a.only == p
	if startsBoth || staysAlone {
		a.Total = r.now
		a.hasSum = true
		a.only = p
		p.share = whole
	} else {
		needsBounds := !a.hasSum && !l.Deltas // even an empty histogram gives its series those
		if l.differ(p.last, r.now) || needsBounds {
			a.add(l.rise(p.last, r.now))
		}
		p.share = divided
	}
	p.last = r.now
}

func (a *Account[V, L]) add(part V) {
	a.only = nil
	if a.hasSum {
		a.pending = append(a.pending, part)
	} else {
		a.Total = part
		a.hasSum = true
	}
}

// cover makes a new account start no later than the given time. Once a consumer has seen
// an account's Start, it stays.
func (l *Ledger[V, L]) cover(a *Account[V, L], start time.Time) {
	if a.opened == nil || a.opened == l.current && start.Before(a.Start) {
		a.opened = l.current
		a.Start = start
	}
}

// closeAccounts completes each total. It drops the accounts that had no key in this round,
// and moves new ones past the limit to Overflow.
func (l *Ledger[V, L]) closeAccounts() {
	l.mostEntries = max(l.mostEntries, len(l.byID)+len(l.postings))
	kept := l.Accounts[:0]
	for _, a := range l.Accounts {
		l.mergePending(a)
		if a.used == l.current && (l.Limit == 0 || len(kept) < l.Limit) {
			kept = append(kept, a)
			continue
		}
		delete(l.byID, a.id)
		if a.used == l.current { // it is new, so no consumer has seen any of its total
			l.moveToOverflow(a)
		}
	}
	clear(l.Accounts[len(kept):])
	l.Accounts = kept
	l.mergePending(&l.Overflow)
}

func (l *Ledger[V, L]) moveToOverflow(a *Account[V, L]) {
	l.Overflow.used = l.current
	l.cover(&l.Overflow, a.Start)
	var zero V
	if !l.Counts() || !l.Overflow.hasSum || l.differ(zero, a.Total) {
		l.Overflow.add(a.Total)
	}
}

func (l *Ledger[V, L]) mergePending(a *Account[V, L]) {
	if len(a.pending) > 0 {
		a.Total = l.merge(slices.Insert(a.pending, 0, a.Total))
		a.pending = nil
	}
}

// forgetKeys drops the postings of keys that have gone.
func (l *Ledger[V, L]) forgetKeys() {
	maps.DeleteFunc(l.postings, func(_ any, p *posting[V]) bool { return p.seen != l.current })
	if entries := len(l.byID) + len(l.postings); entries < l.mostEntries/4 { // a Go map never shrinks
		l.postings = rebuilt(l.postings)
		l.byID = rebuilt(l.byID)
		l.Accounts = append([]*Account[V, L](nil), l.Accounts...)
		l.mostEntries = entries
	}
}

func rebuilt[K comparable, V any](old map[K]V) map[K]V {
	fresh := make(map[K]V, len(old))
	maps.Copy(fresh, old)
	return fresh
}
