package verify

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// section returns the text under one heading of a page in docs/.
func section(t *testing.T, page, heading string) string {
	text, err := os.ReadFile(filepath.Join("../docs", page))
	check(t, err)
	_, rest, found := strings.Cut(string(text), "# "+heading+"\n")
	if !found {
		t.Fatalf("%s has no section %q", page, heading)
	}
	rest, _, _ = strings.Cut(rest, "\n##")
	return rest
}

// scriptIn returns the first block of shell commands in text.
func scriptIn(text string) string {
	_, script, _ := strings.Cut(text, "```sh\n")
	script, _, _ = strings.Cut(script, "```")
	return script
}

func shell(dir, script string) *exec.Cmd {
	cmd := exec.Command("bash", "-euc", script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "PPROF_TMPDIR="+dir)
	return cmd
}

func TestRecipeFindsEachKindOfContention(t *testing.T) {
	dir := t.TempDir()
	run(t, command("go build -o", dir, "./testdata/contended"))
	program := exec.CommandContext(t.Context(), filepath.Join(dir, "contended"))
	output, err := program.StdoutPipe()
	check(t, err)
	check(t, program.Start())
	t.Cleanup(func() { _ = program.Wait() })
	var address string
	_, err = fmt.Fscanln(output, &address)
	check(t, err)

	recipe := section(t, "contention.md", "Where will it pay?")
	ours := strings.NewReplacer("localhost:6060", address, "seconds=30", "seconds=3", "yourFunction", "main.add$")
	commands := strings.Split(ours.Replace(scriptIn(recipe)), "\n")
	shown := map[string]string{}
	for i, profile := range []string{"CPU", "Mutex", "Lines"} {
		shown[profile] = run(t, shell(dir, commands[i]))
	}
	contains(t, shown["CPU"], "main.add\n")

	rows := regexp.MustCompile("(?m)^\\| (CPU|Mutex|Lines) \\| `([^`]+)`").FindAllStringSubmatch(recipe, -1)
	if len(rows) != 7 {
		t.Errorf("the table has %d rows, and the program 7 kinds of contention", len(rows))
	}
	for _, row := range rows {
		contains(t, shown[row[1]], row[2])
	}
}

func TestCommandsMoveARepository(t *testing.T) {
	dir := t.TempDir()
	root, err := filepath.Abs("..")
	check(t, err)
	check(t, os.CopyFS(dir, os.DirFS("testdata/unmoved")))
	// This file names one of the client's types only in a comment, and is badly formatted.
	untouched := "package main\n\nimport _ \"github.com/prometheus/client_golang/prometheus\"\n\n// prometheus.CounterVec\nvar  _ =  1\n"
	check(t, os.WriteFile(filepath.Join(dir, "untouched.go"), []byte(untouched), 0o644))
	run(t, shell(dir, fmt.Sprintf(`
		cp %[1]q/verify/go.{mod,sum} .
		go mod edit -module example.com/user -replace %[2]s=%[1]q -replace %[2]s/promcounter=%[1]q/promcounter
		git init -q
		git add .`, root, module)))
	before := run(t, shell(dir, "go run ."))
	contains(t, before, "starts_total 1")
	run(t, shell(dir, scriptIn(section(t, "migrating.md", "A whole repository"))))
	if after := run(t, shell(dir, "go run .")); after != before {
		t.Errorf("the pages were %q, and are %q", before, after)
	}
	if changed := run(t, shell(dir, "git diff --name-only -- '*.go'")); changed != "main.go\n" {
		t.Errorf("these files changed: %q", changed)
	}
	moved, err := os.ReadFile(filepath.Join(dir, "main.go"))
	check(t, err)
	slow := regexp.MustCompile(`prometheus/promauto|prometheus\.(New)?(Counter|Gauge|Histogram)(Vec|\()|promhttp\.(Instrument|With|Handler(For)?\()`)
	if left := slow.FindAll(moved, -1); left != nil {
		t.Errorf("these were not moved: %q", left)
	}
}
