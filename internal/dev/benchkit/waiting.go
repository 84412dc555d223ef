package benchkit

import (
	"context"
	"sync"

	"github.com/atomiccounter/atomiccounter/mutex"
	"github.com/atomiccounter/atomiccounter/queue"
	"github.com/atomiccounter/atomiccounter/stack"
)

// A LIFO is a stack.
type LIFO[T any] interface {
	Push(T)
	Pop() (T, bool)
}

// PushPop pushes a value on one stack and pops one, with the work after each.
func PushPop[T any](work Work) []Entrant {
	return []Entrant{
		{"ours", "stack", func() Run { return PushPopOn(Alone[stack.Stack[T]](), work) }},
		{"mutex", "sync.Mutex", func() Run { return PushPopOn(Alone[LockedSlice[T]](), work) }},
	}
}

// PushPopOn is PushPop's Run for any stack. All are called through the same interface.
//
//go:noinline
func PushPopOn[T any](s LIFO[T], work Work) Run {
	return tallied(func(n int) (popped int64) {
		var v T
		for range n {
			s.Push(v)
			work.Do()
			if _, ok := s.Pop(); ok {
				popped++
			}
			work.Do()
		}
		return popped
	})
}

// SendReceive pushes a 1 to one queue and then pops, so the sum of what was popped counts
// the operations. Both have the same room in all.
var SendReceive = []Entrant{
	{"ours", "queue", func() Run {
		q, ctx := queue.New[int64](1024), context.Background()
		return tallied(func(n int) int64 {
			p := q.Producer()
			return Sum(n, func() int64 {
				p.Push(ctx, 1)
				v, _ := q.Pop(ctx)
				return v
			})
		})
	}},
	{"channel", "channel", func() Run {
		ch := make(chan int64, 16*1024)
		return tallied(func(n int) int64 {
			return Sum(n, func() int64 {
				ch <- 1
				return <-ch
			})
		})
	}},
}

// A Guarded is a lock, and a count beside it.
type Guarded struct {
	sync.Locker
	Run
}

type guarding[L any] struct {
	lock  L
	count int64
}

func (g *guarding[L]) hold(inside Work) {
	g.count++
	inside.Do()
}

func (g *guarding[L]) total() int64 { return g.count }

// GuardedByOurs has a loop that locks, counts, works, unlocks and works.
//
//go:noinline
func GuardedByOurs(inside, outside Work) Guarded {
	g := Alone[guarding[mutex.Mutex]]()
	return Guarded{&g.lock, Run{func(n int) {
		for range n {
			g.lock.Lock()
			g.hold(inside)
			g.lock.Unlock()
			outside.Do()
		}
	}, g.total}}
}

// GuardedBySync is GuardedByOurs with a sync.Mutex, whose fast path inlines too.
//
//go:noinline
func GuardedBySync(inside, outside Work) Guarded {
	g := Alone[guarding[sync.Mutex]]()
	return Guarded{&g.lock, Run{func(n int) {
		for range n {
			g.lock.Lock()
			g.hold(inside)
			g.lock.Unlock()
			outside.Do()
		}
	}, g.total}}
}

// GuardedBy is GuardedByOurs with any lock, called through an interface.
//
//go:noinline
func GuardedBy(lock sync.Locker, inside, outside Work) Guarded {
	g := Alone[guarding[struct{}]]()
	return Guarded{lock, Run{func(n int) {
		for range n {
			lock.Lock()
			g.hold(inside)
			lock.Unlock()
			outside.Do()
		}
	}, g.total}}
}

// LockUnlock counts under one lock, with no other work.
var LockUnlock = []Entrant{
	{"ours", "mutex", func() Run { return GuardedByOurs(0, 0).Run }},
	{"sync", "sync.Mutex", func() Run { return GuardedBySync(0, 0).Run }},
}
