//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// request returns the status and the body, or 0 and the error.
func request(method, url string) (int, string) {
	r, err := http.NewRequest(method, url, nil)
	if err != nil {
		return 0, err.Error()
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

func get(url string) (int, string) { return request("GET", url) }

// The real program: it labels by route, and finishes what it has
// begun when it is interrupted.
func TestProgram(t *testing.T) {
	program := filepath.Join(t.TempDir(), "server")
	check(t, exec.Command("go", "build", "-o", program).Run())
	cmd := exec.CommandContext(t.Context(), program, "-addr", "127.0.0.1:0", "-limit", "1")
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	log := bufio.NewScanner(stderr)
	log.Scan()
	url := strings.TrimPrefix(log.Text(), "listening on ")

	type page struct {
		ByRoute map[string]int `json:"by_route"`
		Slots   struct{ Used int }
	}
	vars := func() (p page) {
		_, body := get(url + "/debug/vars")
		check(t, json.Unmarshal([]byte(body), &p))
		return p
	}
	get(url + "/hello/ada")
	get(url + "/hello/bob")
	get(url + "/no/such/page")
	request("BREW", url+"/hello/ada")
	byRoute, _ := json.Marshal(vars().ByRoute)
	testkit.Equal(t, "by_route", string(byRoute), `{"GET /hello/{name}":2,"unmatched":2}`)

	slow := make(chan string)
	go func() {
		_, body := get(url + "/slow")
		slow <- body
	}()
	testkit.Eventually(t, "the slow request runs", func() bool { return vars().Slots.Used == 1 })
	check(t, cmd.Process.Signal(os.Interrupt))
	testkit.Equal(t, "the slow reply", <-slow, "Done.\n")
	log.Scan()
	testkit.Equal(t, "the last line", log.Text(), "served 5 requests")
	check(t, cmd.Wait())
}

func TestRefusesAtTheLimit(t *testing.T) {
	url, before := start(t, 0), refused.Read()
	status, _ := get(url + "/hello/ada")
	testkit.Equal(t, "the status", status, http.StatusServiceUnavailable)
	testkit.Equal(t, "refusals", refused.Read()-before, 1)
	status, _ = get(url + "/metrics")
	testkit.Equal(t, "the status of /metrics", status, http.StatusOK)
}
