package promfast

import (
	"fmt"
	"math"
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

	mu      sync.Mutex // held throughout expireIdle, which waits for no scraper
	idle    time.Duration
	watches []watch // from the last collection; a stamped series's life has its place here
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

// beginCollection removes the series that have been idle for too long, and returns the rest as
// sorted does. The caller reads their values afterwards.
func (f *family[M]) beginCollection() []*entry[M] {
	if x := f.labels.expiry.Load(); x != nil {
		f.expireIdle(x)
	}
	return f.sorted()
}

// expireIdle leaves every remaining series unstamped, or stamped with a place in the new watches.
func (f *family[M]) expireIdle(x *expiry) {
	x.mu.Lock()
	defer x.mu.Unlock()
	all := f.sorted()
	watches := make([]watch, 0, len(all))
	start := cell.Clock()
	for _, e := range all {
		series := any(e.Value.metric).(expirable)
		state := e.Value.life.load()
		wasWritten := state == unstamped
		var w watch
		if !wasWritten {
			w = x.watches[state.place()]
			isDue := start-w.since >= x.idle
			wasWritten = isDue && series.fingerprint() != w.fingerprint
			if isDue && !wasWritten && mayExpire(series) {
				f.expire(e, state)
				continue
			}
		}

		swapped := e.Value.life.change(state, stampedAt(len(watches)))
		if !swapped { // a write has just cleared the old stamp
			continue
		}
		if wasWritten {
			w = watch{since: undated, fingerprint: series.fingerprint()}
		}
		watches = append(watches, w)
	}

	// New watches start now, so that each lasts the whole idle time however long this has taken.
	end := cell.Clock()
	for i := range watches {
		if watches[i].since == undated {
			watches[i].since = end
		}
	}
	if len(watches) < cap(watches)/2 {
		watches = append([]watch(nil), watches...)
	}
	x.watches = watches
}

const undated time.Duration = math.MinInt64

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
		cutLinkTo(e)
	}
}

// A collected is a series as a collection found it. If another collection expires the series
// meanwhile, this still shows its last value, and not zero.
type collected[M any] struct{ entry *entry[M] }

func (c collected[M]) Desc() *prometheus.Desc { return c.entry.Value.naming.desc }

func (c collected[M]) Write(out *dto.Metric) error {
	return any(c.entry.Value.metric).(expirable).writeOwn(out)
}
