package promfast

import (
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// No write reads the clock. A collection stamps each series that has been written since the last
// one, and starts a watch for it. A later collection expires the series if the stamp is still there.

// An expiry is what a family has once ExpireAfter has been called.
type expiry struct {
	family any // a *family[M], in which an expired series finds its successor

	mu      sync.Mutex // held for a whole sweep, which waits for no scraper
	idle    time.Duration
	watches []watch // from the last sweep; a stamped series's life has its place here
}

// A watch is what a collection saw when it stamped a series.
type watch struct {
	since time.Duration // by cell.Clock

	// A writer can test the life just before the stamp, and change the value just after. The stamp
	// then stays, and only this shows the write.
	fingerprint uint64
}

// An expirable is a series of any kind.
type expirable interface {
	// fingerprint returns a number that changes with the series's value.
	fingerprint() uint64

	// writeOwn is Write, without a look for a successor.
	writeOwn(*dto.Metric) error
}

func (f *family[M]) expireAfter(idle time.Duration) {
	if idle <= 0 {
		panic(fmt.Sprintf("promfast: ExpireAfter: the duration is %v, and must be positive", idle))
	}
	x := f.labels.expiry.offer(&expiry{family: f, idle: idle})
	x.mu.Lock()
	defer x.mu.Unlock()
	x.idle = idle
}

// live removes the series that have been idle for too long, and returns the rest as sorted does.
// Each collection starts with it, and reads the values afterwards.
func (f *family[M]) live() []*entry[M] {
	if x := f.labels.expiry.Load(); x != nil {
		f.sweep(x)
	}
	return f.sorted()
}

func (f *family[M]) sweep(x *expiry) {
	x.mu.Lock()
	defer x.mu.Unlock()
	const notYet = -1 << 63
	all := f.sorted()
	watches := make([]watch, 0, len(all))
	start := cell.Clock()
	for _, e := range all {
		series := any(e.Value.metric).(expirable)
		state := e.Value.life.load()
		w := watch{since: notYet}
		if state&stamped != 0 {
			w = x.watches[state.place()]
		}
		if w.since != notYet && start-w.since >= x.idle {
			if series.fingerprint() != w.fingerprint {
				w.since = notYet
			} else if mayExpire(series) {
				f.expire(e, state)
				continue
			}
		}

		isStamped := e.Value.life.change(state, stampedAt(len(watches)))
		if !isStamped { // it has just been written
			continue
		}
		if w.since == notYet {
			w.fingerprint = series.fingerprint()
		}
		watches = append(watches, w)
	}

	// No series may have less than the whole idle time, however long this sweep took.
	end := cell.Clock()
	for i := range watches {
		if watches[i].since == notYet {
			watches[i].since = end
		}
	}
	if len(watches) < cap(watches)/2 {
		watches = append([]watch(nil), watches...)
	}
	x.watches = watches
}

// mayExpire is false for a gauge that may be counting work in flight. Its next write could be a
// Dec, which would take a new series below zero.
func mayExpire(series expirable) bool {
	g, isGauge := series.(*gauge)
	return !isGauge || g.lastWriteWasSet() || g.read() == 0
}

// expire removes a series, unless it has been written or deleted since it had the given state.
// A writer that finds it expired then waits in insert until it is out of the index.
func (f *family[M]) expire(e *entry[M], state lifeState) {
	f.sweeping.Lock()
	defer f.sweeping.Unlock()
	hasExpired := !e.Removed() && e.Value.life.change(state, expired)
	if hasExpired {
		f.unlink(e.Hash(), e.Key)
	}
}

// successor returns the series that takes an expired one's writes, and makes it if need be. Once
// the user has deleted that, both stay dead.
func (s *series[M]) successor() M {
	slot := &s.keptExtras().successor
	next, _ := slot.Load().(*entry[M])
	if next == nil || next.Value.life.hasExpired() {
		next = s.current()
		if next == nil {
			next = s.family().insert(s.entry.Hash(), []byte(s.entry.Key))
		}
		slot.Store(next)
	}
	return next.Value.metric
}

// current returns the family's live series with s's labels, or nil.
func (s *series[M]) current() *entry[M] {
	e := s.family().series.FindHashed(s.entry.Hash(), s.entry.Key)
	if e == nil || e.Value.life.hasExpired() {
		return nil
	}
	return e
}

// family is for a series that has expired.
func (s *series[M]) family() *family[M] {
	return s.entry.Value.naming.labels.expiry.Load().family.(*family[M])
}

// Write implements prometheus.Metric. An expired series shows the one that its next write would
// join, or else zero.
func (s *series[M]) Write(out *dto.Metric) error {
	shown := &s.entry
	if shown.Value.life.hasExpired() {
		shown, _ = s.keptExtras().successor.Load().(*entry[M])
		if shown == nil || shown.Value.life.hasExpired() {
			shown = s.current()
		}
		if shown == nil {
			shown = s.family().newSeries(s.entry.Value.naming, []byte(s.entry.Key))
		}
	}
	return any(shown.Value.metric).(expirable).writeOwn(out)
}

// A collected is a series as a collection found it. If another collection expires the series
// meanwhile, this still shows its last value, and not zero.
type collected[M any] struct{ entry *entry[M] }

func (c collected[M]) Desc() *prometheus.Desc { return c.entry.Value.naming.desc }

func (c collected[M]) Write(out *dto.Metric) error {
	return any(c.entry.Value.metric).(expirable).writeOwn(out)
}
