package export

import (
	"maps"
	"slices"
	"sync"

	"github.com/atomiccounter/atomiccounter/internal/hook"
)

// A stranger is a deleted key that a ledger never saw alive. maxStrangers bounds how many are kept
// for a ledger between two collections, and also how many series it shows for strangers alone.
const maxStrangers = 1 << 16

// An archive is the books of one source, and the listener that tells them of each Delete.
//
// Delete's caller may be anyone, a label function included. So mu is held only for short steps,
// and never while the user's code runs.
type archive[K comparable, V any] struct {
	rule[V]
	deletesAreFinal bool

	mu      sync.Mutex
	books   []*book[K, V]                // only the last may be unclaimed
	totalOf func(hook.Key[K]) (V, error) // runs the user's Field function
}

// deletedKeys are the keys that have gone since a ledger last collected.
type deletedKeys[K comparable, V any] struct {
	// held are read at the collection: the keys that have a posting, and a Vec's others while
	// there is room. That also counts the writes that came through a pointer after the Delete.
	held []hook.Key[K]

	// Any other key is read at once. If it has a place, it is added to its own sum, and otherwise
	// to overflow. A held key has a place too, whose sum is nil until another life adds to it.
	places   map[K]*V
	overflow *V

	strangers int // how much of maxStrangers is in use
	mistake   error
}

// newArchive returns an archive with one book, which keeps deleted keys until a ledger claims it.
func newArchive[K comparable, F, V any](source Source[K, F], kind Kind[F, V]) *archive[K, V] {
	a := &archive[K, V]{rule: kind.rule, deletesAreFinal: source.deletesAreFinal}
	a.books = []*book[K, V]{{mu: &a.mu}}
	metricOf := source.deletedMetricOf
	a.totalOf = func(key hook.Key[K]) (total V, err error) {
		defer recoverInto(&err)
		total, _ = kind.read(metricOf(key), total, false)
		return total, nil
	}
	return a
}

// bookFor returns a ledger's book. A ledger's first call claims the unclaimed book, which has every
// key that was deleted so far. If more ledgers are expected, a copy stays unclaimed for the next.
func (a *archive[K, V]) bookFor(ledger any, expected int) *book[K, V] {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, b := range a.books {
		if b.ledger == ledger {
			return b
		}
	}
	claimed := a.books[len(a.books)-1]
	if claimed.ledger != nil {
		claimed = &book[K, V]{mu: &a.mu}
		a.books = append(a.books, claimed)
	}
	claimed.ledger = ledger
	if len(a.books) < expected {
		spare := &book[K, V]{mu: &a.mu, deleted: claimed.deleted}
		spare.deleted.held = slices.Clone(claimed.deleted.held)
		spare.deleted.places = maps.Clone(claimed.deleted.places)
		a.books = append(a.books, spare)
	}
	return claimed
}

// hear records a deleted key in every book. If any cannot hold the key, it is read first, with mu
// released. That is safe because no book has changed yet, and each is asked again afterwards.
func (a *archive[K, V]) hear(key hook.Key[K]) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var total V
	var mistake error
	if slices.ContainsFunc(a.books, func(b *book[K, V]) bool { return !a.canHold(b, key) }) {
		total, mistake = a.unlockAndRead(key)
	}
	for _, b := range a.books {
		switch {
		case a.canHold(b, key):
			b.hold(key)
		case mistake != nil:
			b.deleted.mistake = KeyError(key.Key, mistake)
		default:
			b.deleted.add(key.Key, total, &a.rule)
		}
	}
}

// unlockAndRead releases mu while it reads a key, and takes it again.
func (a *archive[K, V]) unlockAndRead(key hook.Key[K]) (V, error) {
	totalOf := a.totalOf
	a.mu.Unlock()
	defer a.mu.Lock()
	return totalOf(key)
}

func (a *archive[K, V]) canHold(b *book[K, V], key hook.Key[K]) bool {
	return b.postings[key.Life] != nil || !a.deletesAreFinal && b.deleted.strangers < maxStrangers
}

func (b *book[K, V]) hold(key hook.Key[K]) {
	d := &b.deleted
	d.held = append(d.held, key)
	if _, hasPlace := d.places[key.Key]; !hasPlace {
		d.setSum(key.Key, nil)
	}
	if b.postings[key.Life] == nil {
		d.strangers++
	}
}

func (d *deletedKeys[K, V]) setSum(key K, sum *V) {
	if d.places == nil {
		d.places = map[K]*V{}
	}
	d.places[key] = sum
}

// add adds the total of a key that is not held. Books may share a sum, so it changes none in place.
func (d *deletedKeys[K, V]) add(key K, total V, r *rule[V]) {
	var zero V
	if !r.differ(zero, total) {
		return
	}
	plusTotal := func(sum *V) *V {
		next := total
		if sum != nil {
			next = r.merge([]V{*sum, total})
		}
		return &next
	}
	sum, hasPlace := d.places[key]
	switch {
	case hasPlace:
		d.setSum(key, plusTotal(sum))
	case d.strangers < maxStrangers:
		d.strangers++
		d.setSum(key, plusTotal(nil))
	default:
		d.overflow = plusTotal(d.overflow)
	}
}
