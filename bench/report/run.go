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
)

// runRounds writes the raw results to resultsFile. Within a round every
// implementation runs once, on both tiers, so that drift falls on all alike.
// Each benchmark gets a fresh process, and so a heap of its own.
func runRounds(pattern string, rounds int, benchtime string) error {
	dir, err := os.MkdirTemp("", "report")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	var binaries []string
	for _, tags := range []string{"", "purego"} {
		binary := filepath.Join(dir, "bench"+tags+".exe")
		if _, err := output("go", "test", "-c", "-tags", tags, "-o", binary); err != nil {
			return err
		}
		binaries = append(binaries, binary)
	}
	names, err := output(binaries[0], "-test.list", pattern)
	if err != nil {
		return err
	}

	var results bytes.Buffer
	for name := range strings.FieldsSeq(string(names)) {
		log.Print(name)
		for range rounds {
			for _, binary := range binaries {
				lines, err := output(binary, "-test.bench", "^"+name+"$", "-test.benchtime", benchtime)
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
