// Contended suffers each kind of contention in turn. It prints the address of its profiles.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	_ "net/http/pprof"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

var (
	hits     atomic.Int64
	mu       sync.Mutex
	rw       sync.RWMutex
	jobs     = make(chan int, 16)
	requests = prometheus.NewCounterVec(prometheus.CounterOpts{Name: "requests_total"}, []string{"code"})
	counted  = promhttp.InstrumentHandlerCounter(requests, http.NotFoundHandler())
	page     = promhttp.Handler()
	request  = httptest.NewRequest("GET", "/", nil)
)

func add() {
	for range 100 {
		hits.Add(1)
	}
}

func lock() {
	mu.Lock()
	runtime.Gosched()
	mu.Unlock()
}

func read() {
	for range 100 {
		rw.RLock()
		hits.Load()
		rw.RUnlock()
	}
}

func pass() {
	for range 100 {
		jobs <- 1
		<-jobs
	}
}

func lookUp() {
	for range 100 {
		requests.WithLabelValues("200").Inc()
	}
}

func serve()  { counted.ServeHTTP(httptest.NewRecorder(), request) }
func scrape() { page.ServeHTTP(httptest.NewRecorder(), request) }

func main() {
	runtime.SetMutexProfileFraction(100)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go http.Serve(listener, nil)
	fmt.Println(listener.Addr())
	for {
		for _, step := range []func(){add, lock, read, pass, lookUp, serve, scrape} {
			start := time.Now()
			testkit.Parallel(4, func(int) {
				for time.Since(start) < 100*time.Millisecond {
					step()
				}
			})
		}
	}
}
