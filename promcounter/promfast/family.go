package promfast

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/index"
	"github.com/atomiccounter/atomiccounter/promcounter/internal/encode"
)

// A family holds the series of one vector, and of all its curried forms.
type family[M any] struct {
	series index.Index[string, member[M]] // by key

	// sweeping is write-locked to remove many series or expire one, and read-locked to make or remove one, or to
	// list them. So whoever sees that a Reset has begun also sees it end.
	sweeping sync.RWMutex

	*naming
	heading
	newSeries func(n *naming, key []byte) *index.Entry[string, member[M]]
	root      *vector[M] // the vector that is not curried

	// client is one of the client's vectors, with the same labels. It words every error, and is made
	// for the first. It is empty, unless promhttp uses it: see standIn.
	client      lazy[prometheus.MetricVec]
	hasStandIns atomic.Bool

	order order[M]
}

// A naming is all that a series knows of its family. So one that is kept, by a user or a timer,
// does not keep the others alive, unless they can expire.
type naming struct {
	desc   *prometheus.Desc
	labels *labelling // nil for a metric that has no vector
}

// A labelling is the variable labels of a family.
type labelling struct {
	names  []string
	layout encode.Layout
	expiry lazy[expiry]

	// leftToClient says that the client must gather the family. It has odd bounds or names, has shared
	// its name with another, or has had invalid UTF-8 in a curried value, which is an error only in
	// a scrape.
	leftToClient atomic.Bool

	// isLarge says that the series should keep their label pairs between scrapes. Each Collect sets
	// it if there are more than fewSeries, or if other vectors may add theirs under the same name.
	isLarge atomic.Bool
}

// A family of this many series would take more memory than the client's if they kept their labels.
const fewSeries = 8

// An order keeps a family's series sorted between scrapes. The registry sorts them too, which
// is most of its work unless they come in order.
type order[M any] struct {
	removed atomic.Int64 // how many series have gone since sorted was made

	mu      sync.Mutex                        // never held while a scrape reads or sends the series
	sorted  []*index.Entry[string, member[M]] // replaced, and never changed
	length  atomic.Int64                      // of sorted
	version uint64                            // the index's, before sorted was brought up to date
}

// insert returns the series with the given key, which it makes unless another goroutine has.
func (f *family[M]) insert(hash uint64, key []byte) *entry[M] {
	fresh := f.newSeries(f.naming, key)
	f.sweeping.RLock()
	defer f.sweeping.RUnlock()
	return f.series.Put(hash, fresh)
}

// remove reports whether there was a series with the given key.
func (f *family[M]) remove(hash uint64, key string) bool {
	f.sweeping.RLock()
	defer f.sweeping.RUnlock()
	found := f.unlink(hash, key)
	f.order.prune()
	return found
}

// removeIf removes each series whose key matches, and returns how many.
func (f *family[M]) removeIf(matches func(key string) bool) (count int) {
	f.sweeping.Lock()
	defer f.sweeping.Unlock()
	for e := range f.series.All() {
		if matches(e.Key) {
			f.unlink(e.Hash(), e.Key)
			count++
		}
	}
	f.order.prune()
	return count
}

func (f *family[M]) unlink(hash uint64, key string) (found bool) {
	e := f.series.RemoveHashed(hash, key)
	if e == nil {
		return false
	}
	if f.hasStandIns.Load() {
		f.client.Load().DeleteLabelValues(appendValues(nil, e.Key)...)
	}
	f.order.removed.Add(1)
	return true
}

// sorted returns the series in the registry's order. The caller must not change the slice.
func (f *family[M]) sorted() []*entry[M] {
	f.sweeping.RLock()
	defer f.sweeping.RUnlock()
	o := &f.order
	o.mu.Lock()
	defer o.mu.Unlock()
	var fresh []*entry[M]
	if version := f.series.Version(); version != o.version {
		o.version = version
		for e := range f.series.All() {
			if !e.Value.listed {
				e.Value.listed = true
				fresh = append(fresh, e)
			}
		}
		slices.SortFunc(fresh, compareSeries)
		o.update(fresh)
	}
	return o.sorted
}

func (f *family[M]) collect(ch chan<- prometheus.Metric) {
	all := f.beginCollection()
	f.labels.isLarge.Store(len(all) > fewSeries || f.labels.leftToClient.Load())
	canExpire := f.labels.expiry.Load() != nil
	for _, e := range all {
		if canExpire {
			ch <- collected[M]{e}
		} else {
			ch <- any(e.Value.metric).(prometheus.Metric) // the series itself, as from the client
		}
	}
}

// prune drops the removed series once they are a quarter of the list, since a scrape may never come.
func (o *order[M]) prune() {
	length := o.length.Load()
	if length == 0 || 4*o.removed.Load() <= length {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.update(nil)
}

// update merges sorted series into the order, and drops those that have been removed. The
// caller holds mu.
func (o *order[M]) update(fresh []*entry[M]) {
	o.removed.Store(0)
	merged := make([]*entry[M], 0, len(fresh)+len(o.sorted))
	for _, e := range o.sorted {
		for len(fresh) > 0 && compareSeries(fresh[0], e) < 0 {
			merged = append(merged, fresh[0])
			fresh = fresh[1:]
		}
		merged = append(merged, e)
	}
	merged = append(merged, fresh...)

	// This comes last, so that of a key that was deleted and made again, one series is left.
	o.sorted = slices.DeleteFunc(merged, (*entry[M]).Removed)
	if len(o.sorted) < cap(o.sorted)/2 {
		o.sorted = append([]*entry[M](nil), o.sorted...)
	}
	o.length.Store(int64(len(o.sorted)))
}

// compareSeries orders by label values, taken in the order of the labels' names.
func compareSeries[M any](a, b *entry[M]) int {
	for _, i := range a.Value.naming.labels.layout.ByName() {
		if order := strings.Compare(valueAt(a.Key, i), valueAt(b.Key, i)); order != 0 {
			return order
		}
	}
	return 0
}
