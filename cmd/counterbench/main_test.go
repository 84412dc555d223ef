package main

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

func output(t *testing.T, args string) (out, progress string) {
	opts, err := parseFlags(strings.Fields(args), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	if err := run(opts, &stdout, &stderr); err != nil {
		t.Fatal(err)
	}
	return stdout.String(), stderr.String()
}

func TestTable(t *testing.T) {
	out, progress := output(t, "-time 1ns -goroutines 3")
	for _, want := range []string{"CPU", "Cache line", "GOMAXPROCS", atomiccounter.Implementation(), "Add", "Read", "sync.Mutex", "█"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
	if !strings.Contains(progress, "%  Read") {
		t.Errorf("progress was %q", progress)
	}
}

func TestJSON(t *testing.T) {
	out, _ := output(t, "-json -time 20ms -goroutines 4,1,4")
	var got report
	if err := json.Unmarshal([]byte(out), &got); err != nil {
		t.Fatal(err)
	}
	testkit.Equal(t, "results", len(got.Results), 2*(5+4))
	testkit.Equal(t, "the first goroutine count", got.Results[0].Goroutines, 1)
	ours, peer := got.Results[0], got.Results[2]
	testkit.Equal(t, "the peer", peer.Name, "atomic.Int64")
	testkit.Equal(t, "the peer against ours", peer.VsOurs, peer.NsPerOp/ours.NsPerOp)
}

func TestAllCoversEveryPackage(t *testing.T) {
	out, _ := output(t, "-all -time 1ns -goroutines 2")
	for _, want := range []string{"atomiccounter", "striped", "stack", "queue", "mutex", "Every total was right"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
}

func TestBadFlagsGetOneLine(t *testing.T) {
	for _, args := range []string{"-time 0", "-time -1s", "-time soon", "-goroutines 0", "-goroutines 1,,2", "-goroutines 100001", "-what", "extra"} {
		_, err := parseFlags(strings.Fields(args), io.Discard)
		if err == nil || strings.Contains(err.Error(), "\n") || !strings.Contains(err.Error(), strings.Fields(args)[0]) {
			t.Errorf("%s: got error %v", args, err)
		}
	}
}

func TestWrongTotalIsAnError(t *testing.T) {
	lossy := benchkit.Entrant{Label: "lossy", Start: func() benchkit.Run {
		return benchkit.Run{Loop: func(int) {}, Total: func() int64 { return 0 }}
	}}
	err := run(options{time: 1, goroutines: []int{2}, contests: []contest{{"Add", []benchkit.Entrant{lossy}}}}, io.Discard, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "wrong total") {
		t.Errorf("got error %v", err)
	}
}
