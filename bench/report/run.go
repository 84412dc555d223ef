package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/atomiccounter/atomiccounter/internal/dev/overlay"
)

// A build is one test binary.
type build struct {
	tags       string
	generation string // of the mutex, if the edits make an earlier one
	edits      []overlay.Edit
	binary     string
}

var (
	neverSpin    = overlay.Edit{File: "../mutex/acquire.go", Old: "if old.has(starving) {", New: "if true {"}
	neverHandOff = overlay.Edit{File: "../mutex/waiter.go", Old: "rt.Nanotime() >= w.Value.starvesAt", New: "false"}
)

// builds has the build for each implementation that is not in the default one, which is "".
var builds = map[string]*build{
	"":             {},
	"ours-generic": {tags: "purego"},
	"ours-spin":    {generation: "ours-spin", edits: []overlay.Edit{neverHandOff}},
	"ours-park":    {generation: "ours-park", edits: []overlay.Edit{neverHandOff, neverSpin}},
}

func compileAll(dir string) error {
	for _, b := range builds {
		own, err := os.MkdirTemp(dir, "")
		if err != nil {
			return err
		}
		edited, err := overlay.Flag(own, b.edits...)
		if err != nil {
			return err
		}
		b.binary = filepath.Join(own, "bench.exe")
		_, err = output(exec.Command("go", "test", "-c", "-tags", b.tags, edited, "-o", b.binary))
		if err != nil {
			return err
		}
	}
	return nil
}

// run runs the matching benchmarks once, in a fresh process and so with a heap of their own.
func (b *build) run(pattern string) ([]byte, error) {
	return output(exec.Command(b.binary, "-test.bench", pattern, "-test.benchtime", *benchtime, "-generation", b.generation))
}

// benchstat needs this many rounds for an interval.
const leastRounds = 6

// measure runs one benchmark for the given implementations, until every figure in the
// unit has settled or the rounds run out. In a round each takes one turn, so that drift
// falls on all alike.
func measure(benchmark, unit string, impls []string) (results, error) {
	var pattern string
	for part := range strings.SplitSeq("Benchmark"+benchmark, "/") {
		pattern += "^" + regexp.QuoteMeta(part) + "$/"
	}
	var rounds []byte
	for round := 1; ; round++ {
		for _, impl := range impls {
			lines, err := cmp.Or(builds[impl], builds[""]).run(pattern + "^impl=" + impl + "$")
			if err != nil {
				return results{}, err
			}
			rounds = append(rounds, lines...)
		}
		if round%leastRounds != 0 {
			continue
		}
		r, err := summarise(rounds)
		if err != nil {
			return results{}, err
		}
		settled := true
		for _, impl := range impls {
			f, ok := r.figures[place{benchmark, unit, impl}]
			if !ok {
				return results{}, fmt.Errorf("%s has no %s for %s", benchmark, unit, impl)
			}
			settled = settled && f.settled()
		}
		if settled || round >= *mostRounds {
			return r, nil
		}
	}
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return out, nil
}

// caption names the hardware. Clouds hide the model's name, but not its number.
func caption() string {
	return fmt.Sprintf("%s (family %d, model %d), %d cores, %s %s/%s",
		cpuid.CPU.BrandName, cpuid.CPU.Family, cpuid.CPU.Model, runtime.NumCPU(),
		runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
