package hook

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"
)

// Listeners are the exporters that want to hear of each Delete in one Map or Vec. The zero value
// has none. It keeps no exporter alive.
type Listeners[K comparable] struct {
	list atomic.Pointer[listenerList[K]]
}

// A listenerList is allocated apart from its Map, and holds only weak pointers. So a cleanup that
// refers to it keeps neither the Map nor an exporter alive.
type listenerList[K comparable] struct {
	mu      sync.Mutex                    // held to replace members
	members atomic.Pointer[[]listener[K]] // nil for none; the slice is never changed
}

type listener[K comparable] = weak.Pointer[func(Key[K])]

// A Subscription lasts until End is called, or until it is garbage.
//
// A weak pointer to the listener would not be enough to end it. Following a weak pointer keeps
// its target alive for one more garbage collection, so steady deletes would keep it for ever.
// Nothing that Notify touches leads to the Subscription.
type Subscription[K comparable] struct {
	hear *func(Key[K]) // the only strong pointer
	list *listenerList[K]
}

// Subscribe makes Notify call hear.
func (l *Listeners[K]) Subscribe(hear func(Key[K])) *Subscription[K] {
	l.list.CompareAndSwap(nil, new(listenerList[K]))
	s := &Subscription[K]{&hear, l.list.Load()}
	member := weak.Make(s.hear)
	s.list.update(func(members []listener[K]) []listener[K] { return append(members, member) })
	runtime.AddCleanup(s, s.list.remove, member)
	return s
}

// End stops the calls, apart from any that are under way. It may be called again.
func (s *Subscription[K]) End() { s.list.remove(weak.Make(s.hear)) }

func (l *listenerList[K]) remove(member listener[K]) {
	l.update(func(members []listener[K]) []listener[K] {
		return slices.DeleteFunc(members, func(m listener[K]) bool { return m == member })
	})
}

// update replaces the members with what edit makes of a copy.
func (l *listenerList[K]) update(edit func([]listener[K]) []listener[K]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	members := edit(slices.Clone(l.load()))
	l.members.Store(&members)
}

func (l *listenerList[K]) load() []listener[K] {
	if l == nil || l.members.Load() == nil {
		return nil
	}
	return *l.members.Load()
}

// Any reports whether there is anyone to notify.
func (l *Listeners[K]) Any() bool { return len(l.list.Load().load()) > 0 }

// Notify tells each listener of a key that has been removed.
func (l *Listeners[K]) Notify(deleted Key[K]) {
	for _, member := range l.list.Load().load() {
		if hear := member.Value(); hear != nil {
			(*hear)(deleted)
		}
	}
}
