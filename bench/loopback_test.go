package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"
)

// BenchmarkLoopback has wrk, on the same cores, load a service of 10,000 series. The service is
// scraped once in 100,000 requests.
func BenchmarkLoopback(b *testing.B) {
	const series, requestsForEachScrape = 10_000, 100_000
	load := func(name string, create func() *service) {
		runUntiered(b, "series=10000/impl="+name, func(b *testing.B) {
			wrk, err := exec.LookPath("wrk")
			if err != nil {
				b.Skip(err)
			}
			s := create()
			s.serve(5 * requestsForEachScrape)
			scrape(s.page, formats[0].accept)

			var served atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				s.routes[must(strconv.Atoi(r.URL.Path[1:]))].ServeHTTP(w, r)
				if served.Add(1)%requestsForEachScrape == 1 {
					scrape(s.page, formats[0].accept)
				}
			}))
			defer server.Close()
			script := filepath.Join(b.TempDir(), "routes.lua")
			lua := fmt.Sprintf(`request = function() return wrk.format(nil, "/" .. math.random(0, %d)) end`, len(s.routes)-1)
			must(0, os.WriteFile(script, []byte(lua), 0o644))

			start := time.Now()
			for b.Loop() {
				must(0, exec.Command(wrk, "-t1", "-c32", "-d2s", "-s", script, server.URL).Run())
			}
			b.ReportMetric(float64(time.Since(start))/float64(served.Load()), "ns/op")
		})
	}
	for _, c := range clients {
		load(c.name, func() *service { return newService(c, series, someReply) })
	}
	load("floor-none", func() *service { return newBareService(series) })
}
