// Hidden has a data race across each pair of calls that promises no order, and so must not
// hide it. Its arguments are a pair's name, and "new" or "used". With none, it lists the names.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/mutex"
	"github.com/atomiccounter/atomiccounter/queue"
	"github.com/atomiccounter/atomiccounter/stack"
	"github.com/atomiccounter/atomiccounter/striped"
)

var shared int

//go:noinline
func before() { shared = 1 }

//go:noinline
func after() { shared = 2 }

// A pair's first runs on one goroutine, and its second later on another. If first never
// blocks, it may be repeated first, on a value that is to be used.
type pair struct {
	first, second func()
	blocks        bool
}

func pairs() map[string]pair {
	var (
		counter  atomiccounter.Int64
		sum      striped.Float64
		peak     striped.Max
		next     int64
		sketch   striped.Sketch
		window   striped.Window
		keyed    striped.Map[int]
		values   stack.Stack[int]
		held     mutex.Mutex
		free     mutex.Mutex
		read     mutex.RWMutex
		written  mutex.RWMutex
		unlocked mutex.RWMutex
		gate     striped.Gate
		shards   striped.Shards[int]
	)
	histogram := striped.MustHistogram([]float64{1})
	approx := striped.NewApprox(1)
	roomy, spent := striped.NewQuota(1<<40), striped.NewQuota(1)
	empty, full, roomyQueue := queue.New[int](1), queue.New[int](1), queue.New[int](1<<20)
	toFull, toRoomy := full.Producer(), roomyQueue.Producer()
	local := new(atomiccounter.Int64)
	handle := local.Local()
	ctx := context.Background()

	keyed.Add(0, 1)
	window.Observe(1)
	shards.Do(func(*int) {})
	closed := new(striped.Gate)
	closed.Close()
	held.Lock()
	read.RLock()
	written.Lock()
	spent.TryAcquire(1)
	toFull.TryPush(1)
	return map[string]pair{
		"Int64":     {first: counter.Inc, second: func() { counter.Inc(); counter.Swap(counter.Read()) }},
		"Local":     {first: handle.Inc, second: func() { local.Read() }},
		"Close":     {first: func() { counter.Local().Close() }, second: func() { counter.Read(); counter.Local() }},
		"Float64":   {first: func() { sum.Add(1) }, second: func() { sum.Add(1); sum.Swap(0) }},
		"Max":       {first: func() { next++; peak.Observe(next) }, second: func() { peak.Drain() }},
		"Histogram": {first: func() { histogram.Observe(1) }, second: func() { histogram.Observe(1); histogram.Drain() }},
		"Sketch":    {first: func() { sketch.Observe(1) }, second: func() { sketch.Observe(1); sketch.Drain() }},
		"Window":    {first: func() { window.Observe(1) }, second: func() { window.Observe(1); window.Read() }},
		"Approx":    {first: func() { approx.Add(1) }, second: func() { approx.Add(approx.ReadApprox()) }},
		"Map":       {first: func() { keyed.Add(0, 1) }, second: func() { keyed.Add(0, keyed.Read(0)) }},

		"Quota.grants":   {first: func() { roomy.TryAcquire(1) }, second: func() { roomy.TryAcquire(1); roomy.Used() }},
		"Quota.releases": {first: func() { roomy.TryAcquire(1); roomy.Release(1) }, second: func() { roomy.TryAcquire(1 << 41); roomy.Release(0) }},
		"Quota.waiter":   {func() { spent.Acquire(ctx, 1) }, func() { spent.Release(1) }, true},

		"Gate.users":  {first: func() { gate.Enter(); gate.Leave() }, second: func() { gate.Enter(); gate.Close(); gate.Enter() }},
		"Gate.closed": {first: func() { closed.Close() }, second: func() { closed.Enter(); closed.Wait(ctx) }},
		"Gate.waiter": {func() { gate.Wait(ctx) }, func() { gate.Close() }, true},
		"Shards":      {func() { shards.Do(func(*int) { select {} }) }, func() { shards.Do(func(*int) {}) }, true},

		"Stack.pushes": {first: func() { values.Push(1) }, second: func() { values.Push(1); values.Pop(); values.Empty() }},
		"Queue.pushes": {first: func() { toRoomy.TryPush(1) }, second: func() { toRoomy.TryPush(1); roomyQueue.Len() }},
		"Queue.popper": {func() { empty.Pop(ctx) }, func() { empty.Producer().TryPush(1) }, true},
		"Queue.pusher": {func() { toFull.Push(ctx, 1) }, func() { toFull.TryPush(1); full.Close() }, true},

		"Mutex.waiter":  {held.Lock, held.Unlock, true},
		"Mutex.context": {func() { held.LockContext(ctx) }, held.Unlock, true},
		"Mutex.refusal": {first: func() { free.TryLock() }, second: func() { free.TryLock(); free.Unlock(); free.Lock() }},

		"RWMutex.writer":  {read.Lock, read.RUnlock, true},
		"RWMutex.reader":  {written.RLock, written.Unlock, true},
		"RWMutex.refusal": {first: func() { read.TryLock() }, second: func() { read.RUnlock(); read.Lock() }},
		"RWMutex.readers": {first: func() { read.RLock(); read.RUnlock() }, second: read.RLock},
		"RWMutex.failure": {first: func() { unlocked.TryLock() }, second: func() { unlocked.TryRLock(); unlocked.TryLock() }},
	}
}

func main() {
	if len(os.Args) == 1 {
		for name := range pairs() {
			fmt.Println(name)
		}
		return
	}
	runtime.GOMAXPROCS(1)
	p := pairs()[os.Args[1]]
	if os.Args[2] == "used" && !p.blocks {
		for range 50_000 {
			p.first()
		}
	}
	called := make(chan struct{})
	go func() {
		before()
		p.first()
		hide(func() { close(called) })
	}()
	hide(func() {
		if p.blocks {
			time.Sleep(20 * time.Millisecond)
		} else {
			<-called
		}
	})
	p.second()
	after()
}

func hide(f func()) {
	rt.HideOrder()
	f()
	rt.ShowOrder()
}
