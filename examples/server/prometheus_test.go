//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
	"github.com/atomiccounter/atomiccounter/striped"
)

var requireTools = flag.Bool("require-tools", false, "fail, not skip, without wrk, prometheus and promtool")

// served counts requests to the application without the code under test.
var served atomic.Int64

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	return listener
}

// start serves in this process until the test ends, and returns the URL.
func start(t *testing.T, limit int64) string {
	slots.SetLimit(limit)
	listener, handler, stopped := listen(t), routes(), make(chan error)
	go func() {
		stopped <- serve(t.Context(), listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if handler.ServeHTTP(w, r); r.URL.Path != "/metrics" {
				served.Add(1)
			}
		}))
	}()
	t.Cleanup(func() { check(t, <-stopped) })
	return "http://" + listener.Addr().String()
}

// startPrometheus has a Prometheus server scrape target, and returns a function
// that evaluates a query to one number, or to "" if it has no answer yet.
func startPrometheus(t *testing.T, target string) (query func(string) string) {
	dir, port := t.TempDir(), listen(t)
	config := fmt.Sprintf("scrape_configs: [{job_name: server, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]", target)
	check(t, os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o644))
	port.Close()
	cmd := exec.CommandContext(t.Context(), "prometheus", "--enable-feature=native-histograms", "--config.file=config.yml", "--storage.tsdb.path=data", "--web.listen-address="+port.Addr().String())
	cmd.Dir = dir
	check(t, cmd.Start())
	t.Cleanup(func() { cmd.Wait() })

	return func(expression string) string {
		time.Sleep(50 * time.Millisecond)
		_, body := get("http://" + port.Addr().String() + "/api/v1/query?query=" + url.QueryEscape(expression))
		var reply struct {
			Data struct{ Result []struct{ Value [2]any } }
		}
		if json.Unmarshal([]byte(body), &reply) != nil || len(reply.Data.Result) != 1 {
			return ""
		}
		return fmt.Sprint(reply.Data.Result[0].Value[1])
	}
}

func needTools(t *testing.T) {
	for _, tool := range []string{"wrk", "prometheus", "promtool"} {
		_, err := exec.LookPath(tool)
		if err != nil && *requireTools {
			t.Fatal(err)
		}
		if err != nil {
			t.Skip(err)
		}
	}
}

// The server refuses a whole OpenMetrics page for one unit that is out of place.
func TestPrometheusParsesOpenMetricsWithUnits(t *testing.T) {
	needTools(t)
	t.Parallel()
	sent := striped.NewMap[string](1)
	sent.Add("a", 7)
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		promcounter.Map(sent, prometheus.CounterOpts{Name: "sent_bytes_total", Unit: "bytes"},
			[]string{"peer"}, func(peer string) []string { return []string{peer} }),
		promcounter.Quota(striped.NewQuota(1), prometheus.GaugeOpts{Name: "held_bytes", Unit: "bytes"}),
	)
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{EnableOpenMetrics: true})
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Accept", "application/openmetrics-text; version=1.0.0")
		handler.ServeHTTP(w, r)
	}))
	defer target.Close()

	query := startPrometheus(t, strings.TrimPrefix(target.URL, "http://"))
	testkit.Eventually(t, "Prometheus scrapes", func() bool { return query("up") != "" })
	testkit.Equal(t, "up", query("up"), "1")
	testkit.Equal(t, "sent_bytes_total", query("sent_bytes_total"), "7")
}

func TestPrometheusScrapesPromfastInEachFormat(t *testing.T) {
	needTools(t)
	const hostile = "\"} 1\n# EOF\\"
	registry := promfast.NewRegistry()
	factory := promfast.With(registry)
	trace := prometheus.Labels{"trace_id": "abc"}
	factory.NewCounterVec(prometheus.CounterOpts{Name: "sent_total"}, []string{"peer"}).WithLabelValues(hostile).(prometheus.ExemplarAdder).AddWithExemplar(7, trace)
	factory.NewGauge(prometheus.GaugeOpts{Name: "depth"}).Set(-2.5)
	sizes := factory.NewHistogram(prometheus.HistogramOpts{Name: "size", Buckets: []float64{10, 100}, NativeHistogramBucketFactor: 1.1})
	for size := range 100 {
		sizes.(prometheus.ExemplarObserver).ObserveWithExemplar(float64(size+1), trace)
	}
	registry.MustRegister(prometheus.DefaultRegisterer.(prometheus.Collector))
	handler := promfast.HandlerFor(registry, promhttp.HandlerOpts{EnableOpenMetrics: true, EnableOpenMetricsTextCreatedSamples: true})

	const classic, native = `size_bucket{le=~"10|10.0"} == 10`, `histogram_sum(size) == 5050 and 48 < histogram_quantile(0.5, size) < 52`
	for _, format := range []struct{ name, accept, histogram string }{
		{"text", "text/plain;version=0.0.4", classic},
		{"OpenMetrics", "application/openmetrics-text;version=1.0.0", classic},
		{"protobuf", "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited", native},
	} {
		t.Run(format.name, func(t *testing.T) {
			t.Parallel()
			target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				r.Header.Set("Accept", format.accept)
				handler.ServeHTTP(w, r)
			}))
			defer target.Close()

			query := startPrometheus(t, strings.TrimPrefix(target.URL, "http://"))
			testkit.Eventually(t, "Prometheus scrapes", func() bool { return query("up") != "" })
			testkit.Equal(t, "up", query("up"), "1")
			testkit.Equal(t, "the counter", query(fmt.Sprintf("sent_total{peer=%q}", hostile)), "7")
			testkit.Equal(t, "the gauge", query("depth"), "-2.5")
			testkit.Equal(t, "the histogram", query("count("+format.histogram+")"), "1")
			testkit.Equal(t, "the default registry's metrics", query("count(go_goroutines)"), "1")
		})
	}
}

// checkLatency compares Prometheus's answers for a route with what was observed. The
// scrape may have merged buckets, and Prometheus answers with a point in the right one.
func checkLatency(t *testing.T, query func(string) string, route string) {
	observed := latency.Get(route).Read()
	series := fmt.Sprintf("http_request_duration_seconds{route=%q}", route)
	testkit.Equal(t, "the count of "+route, query("histogram_count("+series+")"), fmt.Sprint(observed.Count))
	for _, q := range []float64{0.5, 0.99} {
		got, err := strconv.ParseFloat(query(fmt.Sprintf("histogram_quantile(%v, %s)", q, series)), 64)
		check(t, err)
		const tolerance = 0.21 // a bucket at schema 2 is 19% wide, and our answer is within 1.1%
		if want := observed.Quantile(q); math.Abs(got-want) > tolerance*want {
			t.Errorf("quantile %v of %s is %v, want %v", q, route, got, want)
		}
	}
}

func TestPrometheusSeesEveryRequest(t *testing.T) {
	needTools(t)
	const connections = 32
	url, before := start(t, connections), served.Load()
	query := startPrometheus(t, strings.TrimPrefix(url, "http://"))
	testkit.Eventually(t, "Prometheus scrapes", func() bool { return query("up") == "1" })

	testkit.Parallel(4, func(int) { get(url + "/slow") })
	report, err := exec.Command("wrk", "-t2", fmt.Sprint("-c", connections), "-d6s", url+"/hello/wrk").Output()
	check(t, err)
	answered, err := strconv.ParseInt(string(regexp.MustCompile(`(\d+) requests in`).FindSubmatch(report)[1]), 10, 64)
	check(t, err)

	// The server also finishes requests whose replies wrk no longer waited for.
	testkit.Eventually(t, "Prometheus has the total", func() bool {
		total := fmt.Sprint(served.Load())
		return query("http_requests_total") == total && query("http_requests_in_flight") == "0" &&
			query("sum(http_route_requests_total)") == total && query("sum(histogram_count(http_request_duration_seconds))") == total
	})
	for _, route := range []string{"GET /hello/{name}", "GET /slow"} {
		checkLatency(t, query, route)
	}
	if n := served.Load() - before - 4; n < answered || n > answered+connections {
		t.Errorf("served %d requests, and wrk had %d answered", n, answered)
	}
	t.Logf("Prometheus counted all %d requests", served.Load())
	testkit.Equal(t, "the worst scrape", query("min_over_time(up[1m])"), "1")
	testkit.Equal(t, "times that the counter fell", query("resets(http_requests_total[1m])"), "0")
	testkit.Equal(t, "scraped during the load", query("changes(http_requests_total[1m]) > bool 2"), "1")

	lint := exec.Command("promtool", "check", "metrics")
	_, page := get(url + "/metrics")
	lint.Stdin = strings.NewReader(page)
	if out, err := lint.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("promtool: %v\n%s", err, out)
	}
}
