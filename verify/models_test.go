package verify

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Each model must pass a complete search, and each of its broken variants must
// fail one.
func TestModels(t *testing.T) {
	for _, name := range []string{"swap", "takeover", "cooling", "map", "queue", "empty", "mutex", "rwmutex", "users", "gate", "quota"} {
		source, err := os.ReadFile(filepath.Join("models", name+".pml"))
		check(t, err)
		for broken := range 1 + strings.Count(string(source), " * BROKEN=") {
			t.Run(fmt.Sprintf("%s/BROKEN=%d", name, broken), func(t *testing.T) {
				t.Chdir(t.TempDir())
				check(t, os.WriteFile("model.pml", source, 0o644))
				run(t, command("spin", fmt.Sprint("-DBROKEN=", broken), "-a", "model.pml"))
				run(t, command("cc -w -O2 -DSAFETY -DMEMLIM=6000 -o pan pan.c"))
				out := run(t, command("./pan -m100000 -w24"))
				if broken > 0 {
					contains(t, out, "errors: 1")
					return
				}
				contains(t, out, "errors: 0")
				if regexp.MustCompile(`not completed|too small|MEMLIM`).MatchString(out) {
					t.Errorf("the search was cut short:\n%s", out)
				}
				t.Log(regexp.MustCompile(`\S+ states, stored`).FindString(out))
			})
		}
	}
}
