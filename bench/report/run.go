package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/atomiccounter/atomiccounter/internal/overlay"
)

// A build is one test binary.
type build struct {
	tags       string
	generation string // of the mutex, if the edits make an earlier one
	edits      []overlay.Edit
	binary     string
}

var (
	neverSpin    = overlay.Edit{File: "../mutex/acquire.go", Old: "|| !parallel()", New: "|| true"}
	neverHandOff = overlay.Edit{File: "../mutex/waiter.go", Old: "rt.Nanotime() >= w.starvesAt", New: "false"}
)

var builds = []build{
	{},
	{tags: "purego"},
	{generation: "ours-spin", edits: []overlay.Edit{neverHandOff}},
	{generation: "ours-park", edits: []overlay.Edit{neverHandOff, neverSpin}},
}

func (b *build) compile(dir string) error {
	err := os.Mkdir(dir, 0o755)
	if err != nil {
		return err
	}
	edited, err := overlay.Flag(dir, b.edits...)
	if err != nil {
		return err
	}
	b.binary = filepath.Join(dir, "bench.exe")
	_, err = output("go", "test", "-c", "-tags", b.tags, edited, "-o", b.binary)
	return err
}

// runRounds writes the raw results to resultsFile. Within a round every
// implementation runs once, on both tiers, so that drift falls on all alike.
// Each benchmark gets a fresh process, and so a heap of its own.
func runRounds(pattern string, rounds int, benchtime string) error {
	dir, err := os.MkdirTemp("", "report")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	for i := range builds {
		err := builds[i].compile(filepath.Join(dir, fmt.Sprint(i)))
		if err != nil {
			return err
		}
	}
	names, err := output(builds[0].binary, "-test.list", pattern)
	if err != nil {
		return err
	}

	var results bytes.Buffer
	for name := range strings.FieldsSeq(string(names)) {
		log.Print(name)
		for range rounds {
			for _, b := range builds {
				if b.generation != "" && name != "BenchmarkGenerations" {
					continue
				}
				lines, err := output(b.binary, "-test.bench", "^"+name+"$", "-test.benchtime", benchtime, "-generation", b.generation)
				if err != nil {
					return err
				}
				results.Write(lines)
			}
		}
	}
	return os.WriteFile(resultsFile, results.Bytes(), 0o644)
}

func output(name string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return out, nil
}

// caption names the hardware. Clouds hide the model's name, but not its number.
func caption(rounds int, benchtime string) string {
	return fmt.Sprintf("%s (family %d, model %d), %d cores, %s %s/%s, %d rounds of %s",
		cpuid.CPU.BrandName, cpuid.CPU.Family, cpuid.CPU.Model, runtime.NumCPU(),
		runtime.Version(), runtime.GOOS, runtime.GOARCH, rounds, benchtime)
}
