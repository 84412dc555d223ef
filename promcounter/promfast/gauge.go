package promfast

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/flight"
)

// NewGauge is prometheus.NewGauge. Unlike promauto's, it does not register the gauge.
func NewGauge(opts prometheus.GaugeOpts) prometheus.Gauge {
	return newGauge(&naming{desc: prometheus.NewGauge(opts).Desc()}, nil).Value.metric
}

func newGauge(n *naming, key []byte) *entry[prometheus.Gauge] {
	g, ownKey := withKey[gauge](key)
	return g.init(n, ownKey, g)
}

// A gauge is one float, until Inc and Dec come often with no Set between them. It then gets a busy
// part, which takes every write until the next Set discards it. The value is the sum of both.
type gauge struct {
	series[prometheus.Gauge]
	quiet sharedFloat
	meter cell.Meter // of the Incs and Decs since the last Set
	busy  lazy[busyGauge]
}

type busyGauge struct {
	counts flight.Counts // of Incs and Decs
	_      [128]byte     // keeps base off the cache line that every Inc reads

	// base takes Add and Sub, and whatever counts refuses. A program may pair Add(1) with Dec, or Inc
	// with Sub(1), so a read must load it between the ends and the beginnings.
	base sharedFloat
	mu   sync.Mutex // makes a Set's two stores one step for readers
}

type sharedFloat struct{ bits atomic.Uint64 }

func (f *sharedFloat) load() float64   { return math.Float64frombits(f.bits.Load()) }
func (f *sharedFloat) store(v float64) { f.bits.Store(math.Float64bits(v)) }

func (f *sharedFloat) add(v float64) {
	for {
		old := f.bits.Load()
		if f.bits.CompareAndSwap(old, math.Float64bits(math.Float64frombits(old)+v)) {
			return
		}
	}
}

func (g *gauge) SetToCurrentTime() { g.Set(float64(time.Now().UnixNano()) / 1e9) }
func (g *gauge) Sub(v float64)     { g.Add(-v) }

func (g *gauge) Inc() {
	busy := g.busyIfUnstamped()
	counted := busy != nil && busy.counts.Record(flight.Begun)
	if !counted {
		g.step(1)
	}
}

func (g *gauge) Dec() {
	busy := g.busyIfUnstamped()
	counted := busy != nil && busy.counts.Record(flight.Ended)
	if !counted {
		g.step(-1)
	}
}

// busyIfUnstamped returns the busy part, if there is one and a write need not be noted.
func (g *gauge) busyIfUnstamped() *busyGauge {
	if g.entry.Value.life.load() != unstamped {
		return nil
	}
	return g.busy.Load()
}

// step is for an Inc or a Dec that no cell has taken.
func (g *gauge) step(v float64) {
	isLive := g.entry.Value.life.noteWrite()
	switch busy := g.busy.Load(); {
	case !isLive && v > 0:
		g.successor().Inc()
	case !isLive:
		g.successor().Dec()
	case busy != nil:
		busy.base.add(v)
	default:
		g.quiet.add(v)
		g.noteAdd()
		isHot := g.meter.Count()
		if isHot {
			g.turnBusy()
		}
	}
}

func (g *gauge) Add(v float64) {
	isLive := g.entry.Value.life.noteWrite()
	switch busy := g.busy.Load(); {
	case !isLive:
		g.successor().Add(v)
	case busy != nil:
		busy.base.add(v)
	default:
		g.quiet.add(v)
		g.noteAdd()
	}
}

func (g *gauge) Set(v float64) {
	isLive := g.entry.Value.life.noteWrite()
	if !isLive {
		g.successor().Set(v)
		return
	}
	g.noteSet()
	if g.busy.Load() == nil {
		g.quiet.store(v)
	} else {
		g.setBusy(v)
	}
}

func (g *gauge) setBusy(v float64) {
	busy := g.lockBusy()
	g.quiet.store(v)
	if busy != nil {
		g.busy.Store(nil) // a write that still goes there began before this Set ended
		busy.mu.Unlock()
	}
}

// A Set is noted before its atomic store, and an add after its own. So an add that lands after a
// racing Set is also noted after it. Plain stores will do for that, and are hidden from the race
// detector. Writes to the busy part note nothing: it exists only while no Set has followed an add.

//go:norace
func (g *gauge) noteSet() {
	if !g.entry.Value.wasSet {
		g.entry.Value.wasSet = true
		g.meter = cell.Meter{} // so that a gauge which is often set stays quiet
	}
}

//go:norace
func (g *gauge) noteAdd() {
	if g.entry.Value.wasSet { // a needless store would take the cache line back from the next writer
		g.entry.Value.wasSet = false
	}
}

//go:norace
func (g *gauge) lastWriteWasSet() bool { return g.entry.Value.wasSet && g.busy.Load() == nil }

// lockBusy returns the busy part with its mutex held, or nil if there is none.
func (g *gauge) lockBusy() *busyGauge {
	for {
		busy := g.busy.Load()
		if busy == nil {
			return nil
		}
		busy.mu.Lock()
		if g.busy.Load() == busy {
			return busy
		}
		busy.mu.Unlock()
	}
}

func (g *gauge) turnBusy() {
	busy := new(busyGauge)
	busy.counts.TurnHot()
	g.busy.offer(busy)
}

func (g *gauge) read() float64 {
	busy := g.lockBusy()
	if busy == nil {
		return g.quiet.load()
	}
	defer busy.mu.Unlock()
	var base float64
	count := busy.counts.Read(func() { base = busy.base.load() })

	// quiet comes last: an Inc that lands there late may have its Dec in the busy part.
	return (g.quiet.load() + base) + float64(count)
}

func (g *gauge) fingerprint() uint64 { return math.Float64bits(g.read()) }

func (g *gauge) writeOwn(out *dto.Metric) error {
	own := &struct { // one allocation for all that the message needs
		message dto.Gauge
		value   float64
	}{value: g.read()}
	own.message.Value = &own.value
	out.Label = g.extras().labels
	out.Gauge = &own.message
	return nil
}
