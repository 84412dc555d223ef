package wait

import "sync"

// A Waiter is one call that has had to park, with a Value for whoever will wake it. Each
// Sleep needs one Wake, and the two may come in either order.
//
// The race detector must not learn an order from a wait. So callers run under
// rt.HideOrder, and touch a Value only in functions that are marked go:norace.
type Waiter[T any] struct {
	Value      T
	prev, next *Waiter[T] // in a List; nil while it is in none

	// A waiter parks on one of these. The mutex is locked, except from a Wake to the Sleep
	// that it ends.
	mutex   sync.Mutex
	channel chan struct{}
}

// A Parking is what a Waiter sleeps on.
type Parking bool

const (
	// OnMutex waits as sync.Mutex does. It shows in the mutex and goroutine leak profiles,
	// and is not durable in a testing/synctest bubble. It cannot be cancelled.
	OnMutex Parking = false

	// OnChannel waits as a channel does. In a bubble it is durable, and the waker must be
	// in the same bubble.
	OnChannel Parking = true
)

// NewWaiter returns a waiter that is in no list.
//
//go:norace
func NewWaiter[T any](value T, parking Parking) *Waiter[T] {
	w := &Waiter[T]{Value: value}
	if parking == OnChannel {
		w.channel = make(chan struct{}, 1)
	} else {
		w.mutex.Lock()
	}
	return w
}

// Sleep returns true when w is woken, or false when done is closed. done may be nil, and
// must be for a waiter that parks OnMutex.
//
//go:norace
func (w *Waiter[T]) Sleep(done <-chan struct{}) bool {
	switch {
	case w.channel == nil:
		w.mutex.Lock()
	case done == nil:
		<-w.channel // much cheaper than a select
	default:
		select {
		case <-w.channel:
		case <-done:
			return false
		}
	}
	return true
}

// Wake ends one Sleep. The caller must not be pinned.
//
//go:norace
func (w *Waiter[T]) Wake() {
	if w.channel == nil {
		w.mutex.Unlock()
	} else {
		w.channel <- struct{}{}
	}
}

// Listed reports whether w is in a list. The caller holds that list's lock.
//
//go:norace
func (w *Waiter[T]) Listed() bool { return w.next != nil }

// A List is a queue of waiters, which its user guards with a Lock. Every method takes
// constant time. The zero List is empty.
type List[T any] struct {
	first *Waiter[T] // the links are circular, so first.prev is the last
}

// First returns the waiter at the front, or nil.
//
//go:norace
func (l *List[T]) First() *Waiter[T] { return l.first }

// After returns the waiter behind w, or nil.
//
//go:norace
func (l *List[T]) After(w *Waiter[T]) *Waiter[T] {
	if w.next == l.first {
		return nil
	}
	return w.next
}

// PushBack adds w at the back.
//
//go:norace
func (l *List[T]) PushBack(w *Waiter[T]) {
	if l.first == nil {
		w.prev = w
		w.next = w
		l.first = w
		return
	}
	w.prev = l.first.prev
	w.next = l.first
	w.prev.next = w
	w.next.prev = w
}

// PushFront adds w at the front.
//
//go:norace
func (l *List[T]) PushFront(w *Waiter[T]) {
	l.PushBack(w)
	l.first = w
}

// Remove takes w out of the list, which it must be in.
//
//go:norace
func (l *List[T]) Remove(w *Waiter[T]) {
	if l.first == w {
		l.first = l.After(w)
	}
	w.prev.next = w.next
	w.next.prev = w.prev
	w.prev = nil
	w.next = nil
}
