//go:build unix

package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/queue"
)

// A jobPipe is a queue or a channel, with room for some jobs.
type jobPipe struct{ push, pop, close func() }

var jobPipes = map[string]func(capacity int) jobPipe{
	"ours": func(capacity int) jobPipe {
		q := queue.New[int](capacity)
		p := q.Producer()
		return jobPipe{func() { p.Push(ctx, 1) }, func() { q.Pop(ctx) }, q.Close}
	},
	"channel": func(capacity int) jobPipe {
		ch := make(chan int, capacity)
		return jobPipe{func() { ch <- 1 }, func() { <-ch }, func() { close(ch) }}
	},
}

// lastStart blocks that many goroutines, and calls release. It returns the time until the
// last of them has gone on. The first thing that each then does is an HTTP call.
func lastStart(goroutines int, block, release func()) float64 {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	client := &http.Client{Transport: http.DefaultTransport.(*http.Transport).Clone()}

	var begun, ended sync.WaitGroup
	begun.Add(goroutines)
	starts := make([]time.Time, goroutines)
	for i := range goroutines {
		ended.Go(func() {
			begun.Done()
			block()
			starts[i] = time.Now()
			must(client.Get(server.URL)).Body.Close()
		})
	}
	begun.Wait()
	time.Sleep(200 * time.Millisecond) // for the last to park
	start := time.Now()
	release()
	ended.Wait()
	return float64(slices.MaxFunc(starts, time.Time.Compare).Sub(start))
}

// An operation is a whole burst.
func BenchmarkBurst(b *testing.B) {
	for _, size := range []int{1000, 5000} {
		times := func(f func()) func() { return func() { benchkit.Repeat(size, f) } }
		for _, name := range []string{"ours", "channel"} {
			at := func(row string, capacity int, run func(p jobPipe) float64) {
				machine{2, 4}.measure(b, fmt.Sprint(row, "/goroutines=", size), name, func(*testing.B) float64 { return run(jobPipes[name](capacity)) })
			}
			at("workers", size, func(p jobPipe) float64 { return lastStart(size, p.pop, times(p.push)) })
			at("Close", size, func(p jobPipe) float64 { return lastStart(size, p.pop, p.close) })
			for _, capacity := range []int{1, 16, size} {
				at(fmt.Sprint("pushers/capacity=", capacity), capacity, func(p jobPipe) float64 {
					benchkit.Repeat(capacity, p.push)
					return lastStart(size, p.push, times(p.pop))
				})
			}
		}
	}
}
