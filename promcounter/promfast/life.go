package promfast

import "sync/atomic"

// A life is the word through which a series's writers and its expiry meet:
//
//	bits 2-31  place    of the series's watch, while it is stamped
//	bit 1      expired  for good; writes go to a successor
//	bit 0      stamped  a collection has seen the last write
//
// A write clears stamped, and expiry sets expired, each by a compare-and-swap. So one of them wins.
// Without expiry the word stays zero.
type life struct{ word atomic.Uint32 }

type lifeState uint32

const (
	unstamped lifeState = 0
	stamped   lifeState = 1 << 0
	expired   lifeState = 1 << 1
	onePlace  lifeState = 1 << 2
)

func (l *life) load() lifeState { return lifeState(l.word.Load()) }

func (l *life) change(from, to lifeState) bool {
	return l.word.CompareAndSwap(uint32(from), uint32(to))
}

func (l *life) hasExpired() bool { return l.load() == expired }

// noteWrite must come before every write. It returns false if the series has expired.
func (l *life) noteWrite() (isLive bool) { return l.word.Load() == 0 || l.unstamp() }

//go:noinline
func (l *life) unstamp() (isLive bool) {
	for state := l.load(); state != expired; state = l.load() {
		changed := l.change(state, unstamped)
		if changed {
			return true
		}
	}
	return false
}

// stampedAt returns the state of a series whose watch is at the given place.
func stampedAt(place int) lifeState { return stamped | lifeState(place)*onePlace }

func (s lifeState) place() int { return int(s / onePlace) }
