package striped

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/users"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

// A Gate is a count of users that can be closed: for a server's shutdown, or to free something
// when its last reader leaves. Linux calls it percpu_ref. The zero value is open and empty. A gate
// closes once, and must not be copied or overwritten.
//
// Once it is closed and empty, exactly one call of Leave or Close returns true. Every Leave, and
// the first Close, happens before that return, and before any Wait returns nil. That Close also
// happens before any Enter that returns false. The methods order nothing else.
//
// A quiet gate allocates nothing until someone waits. A busy one counts in a cell for each P, and
// its Close then takes some microseconds.
type Gate struct {
	cells users.Cells

	// While the gate is open, its users are those in word plus those in the cells. Close seals word,
	// and from then on they are counted in remaining. So a refused Enter changes no count.
	word      atomic.Int64
	demand    users.Demand
	remaining atomic.Int64

	mu        sync.Mutex // held to open or close the cells; guards the rest
	waiters   wait.List[struct{}]
	isDrained bool // closed and empty
}

const (
	spread  = 1 << 0 // in word: the cells have been opened, so word alone means nothing
	oneUser = 1 << 1 // so word is oneUser only if it has the whole count, and that is 1

	// closingBias keeps remaining above zero until Close has added the users to it.
	closingBias = 1 << 61
)

const leaveTooMany = "striped: Gate: more calls of Leave than of Enter and Share"

// isClosed is for the holder of mu, under which Close seals the word.
func (g *Gate) isClosed() bool { return users.IsSealed(g.word.Load()) }

// The race detector sees no order in a Gate but through these two addresses.
func (g *Gate) departures() *atomic.Int64 { return &g.remaining }
func (g *Gate) closing() *atomic.Int64    { return &g.word }

// Enter adds a user and returns true, unless the gate is closed.
func (g *Gate) Enter() bool {
	if rt.Race {
		rt.HideOrder()
		defer rt.ShowOrder()
	}
	if column := g.cells.Opened(); column != nil {
		counted := g.cells.Add(column, users.ProcID(), 1)
		if counted {
			return true
		}
	}
	word := g.word.Add(oneUser)
	if word == oneUser && !users.MayOpenForOne() {
		return true
	}
	if users.IsSealed(word) {
		rt.WithOrderShown(func() { rt.Acquire(g.closing()) })
		return false
	}
	timeToLook := g.demand.Count(word != oneUser)
	if timeToLook {
		g.considerCells()
	}
	return true
}

// Share adds a user, even if the gate is closed. The caller must be inside, and may hand the new
// user to another goroutine. Share panics if it can see that nobody is inside.
func (g *Gate) Share() {
	if rt.Race {
		rt.HideOrder()
		defer rt.ShowOrder()
	}
	const fromOutside = "striped: Gate: Share by a caller that is not inside"
	if column := g.cells.Opened(); column != nil {
		counted := g.cells.Add(column, users.ProcID(), 1)
		if counted {
			return
		}
	}
	word := g.word.Add(oneUser)
	switch {
	case word == oneUser:
		g.word.Add(-oneUser)
		panic(fromOutside)
	case users.IsSealed(word):
		remaining := g.remaining.Add(1)
		if remaining == 1 {
			g.remaining.Add(-1)
			panic(fromOutside)
		}
	default:
		timeToLook := g.demand.Count(true)
		if timeToLook {
			g.considerCells()
		}
	}
}

// considerCells opens the cells if they would pay, and if nobody is closing the gate.
//
//go:norace
func (g *Gate) considerCells() {
	locked := g.cells.ShouldOpen(&g.demand) && g.mu.TryLock()
	if !locked {
		return
	}
	defer g.mu.Unlock()
	if g.isClosed() || g.cells.AreEnough() {
		return
	}
	change := g.cells.Close() * oneUser // they are open if GOMAXPROCS has risen past them
	if g.word.Load()&spread == 0 {
		change += spread
	}
	g.word.Add(change)
	g.cells.Open()
}

// Leave removes a user, and reports whether the gate is closed and that was its last. Any goroutine
// may leave for another.
//
// A Leave too many panics, and changes nothing. In a busy gate that cannot be seen at once, and
// Close panics instead, unless another user is inside then and so hides the mistake.
func (g *Gate) Leave() (last bool) {
	if rt.Race {
		rt.Release(g.departures())
		rt.HideOrder()
		defer g.showOrderIf(&last)
	}
	if column := g.cells.Opened(); column != nil {
		counted := g.cells.Add(column, users.ProcID(), -1)
		if counted {
			return false
		}
	}
	word := g.word.Add(-oneUser)
	if word >= 0 {
		return false
	}
	return g.leaveSlow(word)
}

// leaveSlow is for a Leave that has left the word negative, or found it sealed.
func (g *Gate) leaveSlow(word int64) (last bool) {
	if !users.IsSealed(word) {
		g.checkDeficit(word)
		return false
	}

	remaining := g.remaining.Add(-1)
	if remaining < 0 {
		g.remaining.Add(1)
		panic(leaveTooMany)
	}
	if remaining > 0 {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.drain()
}

// checkDeficit undoes a Leave too many, and panics. A correct user that comes and goes meanwhile
// finds the word negative too, so only the call that mends the word may panic.
func (g *Gate) checkDeficit(word int64) {
	for ; word < 0 && word&spread == 0 && !users.IsSealed(word); word = g.word.Load() {
		mended := g.word.CompareAndSwap(word, word+oneUser)
		if mended {
			panic(leaveTooMany)
		}
	}
}

// Close makes every later Enter return false, and reports whether the gate was open and empty. It
// does not wait for the users, and may be called again.
func (g *Gate) Close() (last bool) {
	rt.HideOrder()
	defer g.showOrderIf(&last)
	return g.close()
}

//go:norace
func (g *Gate) close() (last bool) {
	g.mu.Lock() // a second Close waits here, until no cell admits
	defer g.mu.Unlock()
	if g.isClosed() {
		return false
	}
	rt.WithOrderShown(func() {
		rt.Release(g.departures())
		rt.Release(g.closing())
	})
	inCells := g.cells.Close()
	g.cells.Free()
	g.remaining.Store(closingBias)
	word := g.word.Swap(users.Sealed)
	inWord := (word &^ spread) / oneUser
	remaining := g.remaining.Add(inCells + inWord - closingBias)
	if remaining < 0 {
		g.remaining.Add(-remaining)
		g.drain()
		panic(leaveTooMany)
	}
	return remaining == 0 && g.drain()
}

// drain wakes the waiters of a gate that is closed and empty. It returns false if that has been done
// before, which takes a misuse. The caller holds mu.
//
//go:norace
func (g *Gate) drain() (isFirst bool) {
	isFirst = !g.isDrained
	g.isDrained = true
	for w := g.waiters.First(); w != nil; w = g.waiters.First() {
		g.waiters.Remove(w)
		w.Wake()
	}
	return isFirst
}

// Wait returns nil once the gate is closed and empty, or ctx's error if ctx is done first. It does
// not close the gate.
//
// In a testing/synctest bubble it blocks durably, and whoever drains the gate meanwhile must be in
// that bubble too.
func (g *Gate) Wait(ctx context.Context) error {
	isDrained := g.awaitDrain(ctx.Done())
	if !isDrained {
		return ctx.Err()
	}
	return nil
}

//go:norace
func (g *Gate) awaitDrain(done <-chan struct{}) (isDrained bool) {
	rt.HideOrder()
	defer g.showOrderIf(&isDrained)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.isDrained {
		return true
	}
	w := wait.NewWaiter(struct{}{}, wait.OnChannel)
	g.waiters.PushBack(w)
	g.mu.Unlock()
	w.Sleep(done)
	g.mu.Lock()
	if w.Listed() {
		g.waiters.Remove(w)
	}
	return g.isDrained
}

// showOrderIf ends a call that the race detector saw nothing of. If the call has found the gate
// drained, the detector now sees every Leave before it.
func (g *Gate) showOrderIf(isDrained *bool) {
	rt.ShowOrder()
	if *isDrained {
		rt.Acquire(g.departures())
	}
}
