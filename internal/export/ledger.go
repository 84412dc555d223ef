// Package export holds what the adapters share: how metrics whose keys come, go and change
// their labels add up to series that a backend can trust.
//
// A [Source] lists metrics, and a [Kind] reads them. A [Feed] gives each reading its
// series, in a [Ledger]. An adapter supplies the labels, and writes out the ledger's accounts.
package export

import (
	"cmp"
	"slices"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/tally"
)

// A Ledger follows one consumer's view of a source over many collections. V is a reading,
// and L is a series's labels.
//
// For a kind that counts, a feed remembers each key's last reading, and only the rise is added
// to the key's series. So what a key has counted stays in the series that it was counted in,
// whatever then happens to the key.
//
// A Ledger is not safe for concurrent use.
type Ledger[V, L any] struct {
	Options
	Accounts []*Account[V, L] // new ones are appended; the caller may reorder them
	Overflow Account[V, L]    // for the keys that have no other

	rule[V]
	byID                     map[string]*Account[V, L]
	mostAccounts             int    // since byID was made
	strangerSeries           int    // the accounts in use in this round that have only ever had strangers
	first, previous, current *round // first stands for the start of the process
}

// Options are a backend's choices for a Ledger.
type Options struct {
	Limit  int  // the most accounts, beside Overflow; 0 for no limit
	Deltas bool // totals cover one collection only

	// ShowsIdleOverflow gives a bounded source an overflow series before its first use.
	ShowsIdleOverflow bool

	// Linger keeps a series for this long after a collection has added a deleted key's gain to it.
	// It is for consumers that share the ledger, and must each see that gain.
	Linger time.Duration

	// Ledgers is how many will read the same feed, this one included; 0 means 1. Each of them
	// hears of the keys that were deleted before its first collection.
	Ledgers int
}

// A round is one collection. Rounds are compared by address.
type round struct{ began time.Time }

// An Account is one series.
type Account[V, L any] struct {
	Labels L
	Total  V
	Start  time.Time // no later than anything that Total counts

	usage
	id            string
	opened        *round // in which it was given its Start
	hasSum        bool   // Total is more than a zero V
	onlyStrangers bool   // no key of its has been seen alive
	pending       []V    // what this round has yet to merge with Total

	// A histogram's NaN or infinity shows in its sum until a Drain takes it. So it is not added to
	// Total, but replaces Total's sum from the end of one round to the start of the next.
	nonFinite float64 // 0 for none
	finiteSum float64

	// While one key is all that the series has ever had, and the series has had all of that
	// key, Total is the key's reading. That saves the merging, and rounds nothing.
	only *posting[V]
}

// A usage is the rounds that decide when an account ends.
type usage struct {
	used       *round // the last in which it had a key
	lingerFrom *round // the last in which a deleted key added to it, if series linger
}

// NewLedger returns an empty ledger for metrics of the given kind.
func NewLedger[L, F, V any](kind Kind[F, V], options Options) *Ledger[V, L] {
	first := &round{tally.Began}
	return &Ledger[V, L]{
		Options: options,
		rule:    kind.rule,
		byID:    map[string]*Account[V, L]{},
		first:   first,
		current: first,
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
	l.strangerSeries = 0
	l.reopen(&l.Overflow)
	for _, a := range l.Accounts {
		l.reopen(a)
	}
	if len(feeds) > 1 {
		linkSuccessors(feeds)
	}
	for _, feed := range feeds {
		mistake = cmp.Or(feed.collect(l), mistake)
	}
	for _, feed := range feeds {
		feed.endRound(l)
	}
	l.closeAccounts()
	l.shrink()
	return mistake
}

// linkSuccessors is for a metric that was removed and added again, and must be counted once.
func linkSuccessors[V, L any](feeds []Feed[V, L]) {
	firsts := map[any]Feed[V, L]{}
	for _, feed := range feeds {
		if first := firsts[feed.holder()]; first != nil {
			feed.takeOver(first)
		} else {
			firsts[feed.holder()] = feed
		}
	}
}

// Overflowed reports whether Overflow is a series to export.
func (l *Ledger[V, L]) Overflowed() bool { return l.Overflow.used != nil }

// reopen prepares an account for the current round.
func (l *Ledger[V, L]) reopen(a *Account[V, L]) {
	if l.Deltas || !l.Counts() {
		*a = Account[V, L]{Labels: a.Labels, id: a.id}
		return
	}
	if a.nonFinite != 0 {
		*l.sumOf(&a.Total) = a.finiteSum
		a.nonFinite = 0
	}
	if a.lingerFrom != nil && l.current.began.Sub(a.lingerFrom.began) <= l.Linger {
		a.used = l.current
		if a.onlyStrangers {
			l.strangerSeries++
		}
	}
}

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

// strangersAccount is account for a stranger. It returns Overflow if there would be one too many
// series for strangers alone.
func (l *Ledger[V, L]) strangersAccount(id []byte, labels func() L) *Account[V, L] {
	if a := l.byID[string(id)]; a != nil && (!a.onlyStrangers || a.used == l.current) {
		return a
	}
	if l.strangerSeries >= maxStrangers {
		return &l.Overflow
	}
	l.strangerSeries++
	a := l.account(id, labels)
	a.onlyStrangers = true
	return a
}

// postPresent adds the reading of a key that is present to its account.
func (l *Ledger[V, L]) postPresent(a *Account[V, L], r reading[V]) {
	a.onlyStrangers = false
	if l.nonFinite != nil {
		var before V
		if l.Deltas {
			before = r.posting.last
		}
		a.nonFinite += l.nonFinite(before, r.now)
	}
	l.post(a, r)
}

// postDeleted adds the last reading of a deleted key to its account.
func (l *Ledger[V, L]) postDeleted(a *Account[V, L], r reading[V]) {
	l.post(a, r)
	if l.Linger > 0 {
		a.lingerFrom = l.current
	}
}

func (l *Ledger[V, L]) post(a *Account[V, L], r reading[V]) {
	a.used = l.current
	if r.since != nil {
		l.cover(a, r.since.began)
	}
	p := r.posting
	if p == nil {
		a.add(r.now)
		return
	}

	p.usage = &a.usage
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
	l.mostAccounts = max(l.mostAccounts, len(l.byID))
	kept := l.Accounts[:0]
	for _, a := range l.Accounts {
		l.mergePending(a)
		if a.used == l.current && (l.Limit == 0 || len(kept) < l.Limit) {
			l.showNonFinite(a)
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
	l.showNonFinite(&l.Overflow)
}

func (l *Ledger[V, L]) moveToOverflow(a *Account[V, L]) {
	l.Overflow.used = l.current
	l.Overflow.nonFinite += a.nonFinite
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

func (l *Ledger[V, L]) showNonFinite(a *Account[V, L]) {
	if a.nonFinite != 0 {
		sum := l.sumOf(&a.Total)
		a.finiteSum = *sum
		*sum = a.nonFinite
	}
}

// shrink gives back the memory of many ended series, which a Go map would keep.
func (l *Ledger[V, L]) shrink() {
	if len(l.byID) < l.mostAccounts/4 {
		l.byID = rebuilt(l.byID)
		l.Accounts = append([]*Account[V, L](nil), l.Accounts...)
		l.mostAccounts = len(l.byID)
	}
}
