package mutex

import "sync/atomic"

// A state is the word that says who has a Mutex, and who wants it.
//
//	locked starving woken waiters
//	0      0        0     0       Free.
//	0      0        0     n       Free. Whoever made it so will call dispatch.
//	0      0        1     any     Free. Someone awake will take it, or dispatch.
//	1      0        0     0       Held. Unlock has nothing more to do.
//	1      0        0     n       Held. Unlock will wake the first waiter.
//	1      0        1     any     Held. Someone is awake, so Unlock wakes nobody.
//	1      1        any   n       Held. Nobody spins, and Unlock will hand off.
//	0      1        any   n       Not free: a hand-off is under way.
//	any    1        any   0       Never.
//
// One goroutine at a time owns woken: a spinner that set it, or the waiter that
// dispatch set it for. The owner clears it when it locks, parks or gives up.
// Starving and the count of waiters change only under the mutex's guard.
type state uint32

const (
	woken     = 1 << 0
	starving  = 1 << 1
	oneWaiter = 1 << 2
	waiters   = locked - oneWaiter // the bits of the count

	// Adding the top bit flips it and no other, even in a faulty Unlock.
	locked = 1 << 31
)

func (s state) has(bits state) bool      { return s&bits != 0 }
func (s state) with(bits state) state    { return s | bits }
func (s state) without(bits state) state { return s &^ bits }

func (s state) free() bool        { return !s.has(locked | starving) }
func (s state) waiting() uint32   { return uint32(s & waiters / oneWaiter) }
func (s state) withWaiter() state { return s + oneWaiter }

// withoutWaiter also ends starvation mode, if the waiter was the last.
func (s state) withoutWaiter() state {
	s -= oneWaiter
	if !s.has(waiters) {
		return s.without(starving)
	}
	return s
}

// needsDispatch reports whether there are waiters whom nobody else will serve.
func (s state) needsDispatch() bool {
	if s.has(locked) || !s.has(waiters) {
		return false
	}
	return s.has(starving) || !s.has(woken)
}

func (m *Mutex) load() state { return state(atomic.LoadUint32(&m.state)) }

// change replaces the state, and returns false if it is no longer from.
func (m *Mutex) change(from, to state) bool {
	return atomic.CompareAndSwapUint32(&m.state, uint32(from), uint32(to))
}

func (m *Mutex) clear(bits state) { atomic.AndUint32(&m.state, ^uint32(bits)) }
