// Package export holds what the adapters share: how readings of keys that come,
// go and reset add up to series that a backend can trust.
package export

import (
	"encoding/binary"
	"maps"
	"slices"
)

// A Rule says how readings of type V make up a series.
type Rule[V any] struct {
	// Add returns total with one key's reading added. It is also given that key's
	// previous reading, or the zero V. It changes none of its arguments.
	Add func(total, before, now V) V

	// Counts says that Add adds only what is new since before, so that a total
	// carries on between collections. Otherwise each collection starts afresh.
	Counts bool
}

// An Account is one series, with labels of type L.
type Account[V, L any] struct {
	Labels L
	Total  V

	id       string
	lastUsed uint64 // the last round in which it had a key; 0 if it is not open
}

// A Ledger follows one consumer's view of a set of keys over many collections.
// It remembers each key's last reading, so what a key has counted stays with the
// series that it was counted in, whatever then happens to the key.
//
// A collection is a Begin, a Record for each key, and an End. The zero Ledger
// needs only its Rule. It is not safe for concurrent use.
type Ledger[K comparable, V, L any] struct {
	Rule[V]
	Limit  int  // the most accounts, beside Overflow; 0 for no limit
	Deltas bool // totals cover one collection only

	Accounts []*Account[V, L] // oldest first
	Overflow Account[V, L]    // for the keys that have no other

	keys     map[K]*posting[V, L]
	byID     map[string]*Account[V, L]
	round    uint64 // how many collections have begun
	recorded int    // keys in this round
	mostKeys int    // since the maps were made
	ownLast  V      // the last reading of the metric's own overflow
}

// A posting is what a Ledger remembers of a key.
type posting[V, L any] struct {
	metric  any // of the key's Instance
	last    V
	account *Account[V, L]
	round   uint64
}

// Begin starts a collection.
func (l *Ledger[K, V, L]) Begin() {
	if l.keys == nil {
		l.keys = map[K]*posting[V, L]{}
		l.byID = map[string]*Account[V, L]{}
	}
	l.round++
	l.recorded = 0
	if l.Deltas || !l.Counts {
		var zero V
		l.Overflow.Total = zero
		l.Overflow.lastUsed = 0
		for _, a := range l.Accounts {
			a.Total = zero
		}
	}
}

// Has reports whether the series with the given id has an account.
func (l *Ledger[K, V, L]) Has(id []byte) bool { return l.byID[string(id)] != nil }

// Knows reports whether the last collection recorded the key.
func (l *Ledger[K, V, L]) Knows(key K) bool { return l.keys[key] != nil }

// Record adds a key's reading to the series with the given id, or to Overflow if
// id is nil. It calls labels only for a new series.
func (l *Ledger[K, V, L]) Record(of Instance[K], now V, id []byte, labels func() L) {
	p := l.keys[of.Key]
	if p == nil || p.metric != of.Metric {
		p = &posting[V, L]{metric: of.Metric}
		l.keys[of.Key] = p
	}
	if id == nil {
		p.account = &l.Overflow
	} else if a := p.account; a == nil || a == &l.Overflow || a.lastUsed == 0 || a.id != string(id) {
		p.account = l.account(id, labels)
	}
	l.post(p.account, p.last, now)
	p.last = now
	p.round = l.round
	l.recorded++
}

// Keep stands in for Record when a key cannot be read this time. The ledger
// remembers it, so that its next reading does not count from zero.
func (l *Ledger[K, V, L]) Keep(of Instance[K]) {
	if p := l.keys[of.Key]; p != nil {
		p.round = l.round
		l.recorded++
	}
}

// RecordOverflow adds the reading of the metric's own overflow to Overflow. It
// returns read's error.
func (l *Ledger[K, V, L]) RecordOverflow(read func() (now V, used bool, err error)) error {
	now, used, err := read()
	if err != nil {
		return err
	}
	if used {
		l.post(&l.Overflow, l.ownLast, now)
	}
	l.ownLast = now
	return nil
}

func (l *Ledger[K, V, L]) account(id []byte, labels func() L) *Account[V, L] {
	a := l.byID[string(id)]
	if a == nil {
		a = &Account[V, L]{Labels: labels(), id: string(id)}
		l.byID[a.id] = a
		l.Accounts = append(l.Accounts, a)
	}
	return a
}

func (l *Ledger[K, V, L]) post(a *Account[V, L], before, now V) {
	if l.Counts || a.lastUsed == l.round {
		a.Total = l.Add(a.Total, before, now)
	} else {
		a.Total = now
	}
	a.lastUsed = l.round
}

// Overflowed reports whether Overflow has a total.
func (l *Ledger[K, V, L]) Overflowed() bool { return l.Overflow.lastUsed != 0 }

// End finishes a collection. It forgets the keys and series that were not recorded,
// and moves new series past the limit to Overflow.
func (l *Ledger[K, V, L]) End() {
	open := 0
	l.Accounts = slices.DeleteFunc(l.Accounts, func(a *Account[V, L]) bool {
		used := a.lastUsed == l.round
		if used && (l.Limit == 0 || open < l.Limit) {
			open++
			return false
		}
		if used { // it is new, so no consumer has seen any of its total
			var zero V
			l.post(&l.Overflow, zero, a.Total)
		}
		a.lastUsed = 0
		delete(l.byID, a.id)
		return true
	})
	l.mostKeys = max(l.mostKeys, len(l.keys))
	if l.recorded < len(l.keys) {
		l.forgetKeys()
	}
}

func (l *Ledger[K, V, L]) forgetKeys() {
	for key, p := range l.keys {
		if p.round != l.round {
			delete(l.keys, key)
		}
	}
	if len(l.keys) < l.mostKeys/4 { // a Go map never shrinks
		l.keys = rebuilt(l.keys)
		l.byID = rebuilt(l.byID)
		l.Accounts = append([]*Account[V, L](nil), l.Accounts...)
		l.mostKeys = len(l.keys)
	}
}

func rebuilt[K comparable, V any](old map[K]V) map[K]V {
	fresh := make(map[K]V, len(old))
	maps.Copy(fresh, old)
	return fresh
}

// AppendID appends label values to a series's id, so that no two lists of them
// give the same bytes. The result is not nil.
func AppendID(id []byte, values ...string) []byte {
	id = append(id, 0)
	for _, value := range values {
		id = binary.AppendUvarint(id, uint64(len(value)))
		id = append(id, value...)
	}
	return id
}
