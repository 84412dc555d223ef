package verify

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// command splits line at spaces, and takes leading NAME=value words for the
// environment, as a shell does. The extra arguments follow unsplit.
func command(line string, extra ...string) *exec.Cmd {
	words, env := strings.Fields(line), os.Environ()
	for strings.Contains(words[0], "=") {
		words, env = words[1:], append(env, words[0])
	}
	cmd := exec.Command(words[0], append(words[1:], extra...)...)
	cmd.Env = env
	return cmd
}

// run returns the output of a command that must succeed.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// overlay returns a flag that makes the go command see one of the root's files
// with its first old replaced by new.
func overlay(t *testing.T, file, old, new string) string {
	t.Helper()
	original, err := filepath.Abs(filepath.Join("..", file))
	check(t, err)
	source, err := os.ReadFile(original)
	check(t, err)
	if !strings.Contains(string(source), old) {
		t.Fatalf("%s has no %q", file, old)
	}
	changed, config := filepath.Join(t.TempDir(), filepath.Base(file)), filepath.Join(t.TempDir(), "overlay.json")
	check(t, os.WriteFile(changed, []byte(strings.Replace(string(source), old, new, 1)), 0o644))
	text, err := json.Marshal(map[string]map[string]string{"Replace": {original: changed}})
	check(t, err)
	check(t, os.WriteFile(config, text, 0o644))
	return "-overlay=" + config
}

func contains(t *testing.T, out, want string) {
	t.Helper()
	if !strings.Contains(out, want) {
		t.Errorf("no %q in:\n%s", want, out)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
