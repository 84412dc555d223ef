package export

import (
	"maps"
	"sync"

	"github.com/atomiccounter/atomiccounter/internal/hook"
)

// A book is what one ledger remembers of one source whose kind counts.
//
// Delete and a collection can race for a key, which must be counted once. They agree through
// postings, under mu. A collection adds a posting only for a key that is not yet removed, and
// Delete looks for one only after it has removed the key. So if Delete finds none, no
// collection has counted any of that key, or will. If it finds one, the posting stays until
// the collection that takes the deleted key.
type book[K comparable, V any] struct {
	mu      *sync.Mutex // the archive's
	ledger  any         // nil until a ledger claims the book
	deleted deletedKeys[K, V]

	// Only the ledger's collection writes postings, and it holds mu to do so.
	postings map[hook.Life]*posting[V]

	// Only the ledger's collection touches these.
	unkeyed      *posting[V] // of the lone metric, or the overflow
	mostPostings int         // since the map was made
	hasBeenRead  bool
	leaving      []leavingKey[K, V] // the held keys of this round, which each feed of the book reads
}

type leavingKey[K comparable, V any] struct {
	hook.Key[K]
	posting    *posting[V]
	isStranger bool
}

// A posting is what a ledger remembers of a key's metric.
type posting[V any] struct {
	metric   any // the pointer that last was read from
	last     V
	share    share
	readAt   *round      // everything that is not in last was added after this round began
	seen     *round      // the last in which the key was present
	usage    *usage      // of the account that it was last posted to
	replaced *posting[V] // for the metric that the key's field pointed to before, which may return
}

// A share says how a metric's running total is divided among accounts.
type share uint8

const (
	unposted share = iota // no account has had any of it
	whole                 // one account has all of it, and nothing else
	divided
)

// postingFor returns the posting of a key that was present a moment ago. It returns nil if the
// key is new to the book and has been removed since: Delete then hands over all of it.
func (b *book[K, V]) postingFor(life hook.Life, newSince *round) *posting[V] {
	if life == nil {
		if b.unkeyed == nil {
			b.unkeyed = &posting[V]{readAt: newSince}
		}
		return b.unkeyed
	}
	if known := b.postings[life]; known != nil {
		return known
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if life.Removed() {
		return nil
	}
	if b.postings == nil {
		b.postings = map[hook.Life]*posting[V]{}
	}
	fresh := &posting[V]{readAt: newSince}
	b.postings[life] = fresh
	b.mostPostings = max(b.mostPostings, len(b.postings))
	return fresh
}

// takeDeleted returns the keys that were deleted since the last call.
func (b *book[K, V]) takeDeleted() (taken deletedKeys[K, V]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken, b.deleted = b.deleted, taken
	return taken
}

// startLeaving moves a deleted key's posting, or a new one, to leaving.
func (b *book[K, V]) startLeaving(key hook.Key[K], newSince *round) {
	p := b.postings[key.Life]
	if p == nil {
		b.leaving = append(b.leaving, leavingKey[K, V]{key, &posting[V]{readAt: newSince}, true})
		return
	}
	b.leaving = append(b.leaving, leavingKey[K, V]{key, p, false})
	b.mu.Lock()
	delete(b.postings, key.Life)
	b.mu.Unlock()
}

// endRound lets go of the keys that have left, and of the memory that a Go map would keep for them.
func (b *book[K, V]) endRound() {
	for _, key := range b.leaving {
		*key.posting = posting[V]{} // an account may still point to it
	}
	b.leaving = nil
	if len(b.postings) >= b.mostPostings/4 {
		return
	}
	smaller := rebuilt(b.postings)
	b.mostPostings = len(smaller)
	b.mu.Lock()
	b.postings = smaller
	b.mu.Unlock()
}

func rebuilt[K comparable, V any](old map[K]V) map[K]V {
	fresh := make(map[K]V, len(old))
	maps.Copy(fresh, old)
	return fresh
}

// switchTo makes p the posting for the metric that its key has now. That is a change only if the
// user has replaced the key's field. A field may alternate between two metrics.
func (p *posting[V]) switchTo(metric any) {
	if p.metric == nil || p.metric == metric {
		p.metric = metric
		return
	}
	next := posting[V]{metric: metric, readAt: p.readAt}
	if p.replaced != nil && p.replaced.metric == metric {
		next = *p.replaced
	}
	if next.share == whole { // its account has had the other metric since
		next.share = divided
	}
	previous := *p
	previous.replaced = nil
	next.replaced = &previous
	next.seen = p.seen
	*p = next
}
