package verify

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/overlay"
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

// edited returns a flag that makes the go command see the edits.
func edited(t *testing.T, edits ...overlay.Edit) string {
	t.Helper()
	flag, err := overlay.Flag(t.TempDir(), edits...)
	check(t, err)
	return flag
}

// editRoot replaces the first old in one of the root module's files with new.
func editRoot(file, old, new string) overlay.Edit {
	return overlay.Edit{File: filepath.Join("..", file), Old: old, New: new}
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
