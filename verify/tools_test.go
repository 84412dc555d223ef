package verify

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/atomiccounter/atomiccounter"

func TestVetReportsCopies(t *testing.T) {
	source, err := os.ReadFile("testdata/copies/copies.go")
	check(t, err)
	out, _ := command("go vet ./testdata/copies").CombinedOutput()
	for i, line := range strings.Split(string(source), "\n") {
		reported := strings.Contains(string(out), fmt.Sprintf("copies.go:%d:", i+1))
		if reported != strings.HasSuffix(line, "// reported") {
			t.Errorf("reported is %v for: %s\n%s", reported, line, out)
		}
	}
}

func TestFastPathsInline(t *testing.T) {
	for _, env := range []string{"GOARCH=amd64", "GOARCH=arm64", "GOFLAGS=-tags=purego"} {
		out := run(t, command(env+" go build -C .. -gcflags=-m ./..."))
		for _, name := range []string{"(*Int64).Add", "(*Int64).Inc", "(*Int64).Dec", "(*Int64).Read", "ProcID", "(*Local).Add", "(*Local).Inc", "(*Float64).Add", "(*Histogram).Observe", "(*Sketch).Observe", "(*Max).Observe", "(*Min).Observe", "(*Mutex).Lock", "(*Mutex).Unlock"} {
			if !strings.Contains(out, "can inline "+name+"\n") {
				t.Errorf("%s: %s does not inline", env, name)
			}
		}
	}
}

// Generic code is compiled in the user's package, where a small function of a
// third package can silently stop inlining.
func TestGenericFastPathsInline(t *testing.T) {
	program := filepath.Join(t.TempDir(), "user")
	run(t, command("go build -o", program, "./testdata/user"))
	code := run(t, command("go tool objdump -s", `atomiccounter/.*go\.shape.*\.(Add|Find|Push|Pop|push|pop)$`, program))
	contains(t, code, "shard[go.shape.int]).push(SB)")
	small := regexp.MustCompile(`CALL \S*(encoding/binary|atomic\.\(\*U?[iI]nt|rt\.StoreRelease|\(\*end\)|Lock\)\.Held|\.ProcID)\S*`)
	if calls := small.FindAllString(code, -1); calls != nil {
		t.Errorf("these did not inline: %v", calls)
	}
}

func TestRaceDetectorStillSeesUsersRaces(t *testing.T) {
	for name, flags := range map[string][]string{
		"cold": {neverHot(t)}, "hot": {hotAtOnce(t)}, "hot and generic": {hotAtOnce(t), "-tags=purego"},
	} {
		program := filepath.Join(t.TempDir(), "hidden")
		run(t, command("go build -race -o "+program, append(flags, "./testdata/hidden")...))
		for pair := range strings.FieldsSeq(run(t, command(program))) {
			for _, age := range []string{"new", "used"} {
				out, _ := command("GORACE=atexit_sleep_ms=0 "+program, pair, age).CombinedOutput()
				if strings.Count(string(out), "DATA RACE") != 1 || !strings.Contains(string(out), "main.before") {
					t.Errorf("%s, %s and %s, should show one race:\n%s", pair, age, name, out)
				}
			}
		}
	}
}

// The first busy lock in a process starts a goroutine, from code that the detector does not see.
func TestFirstBusyLockShowsNoRace(t *testing.T) {
	run(t, command("go run -race ./testdata/firstbusy"))
}

// Hot writes must stay free of locked instructions, which XCHG with memory is too.
func TestHotWritesTakeNoLock(t *testing.T) {
	program := filepath.Join(t.TempDir(), "hidden")
	run(t, command("GOARCH=amd64 go build -o", program, "./testdata/hidden"))
	locked := regexp.MustCompile(`(?m)^.*(LOCK|XCHG.*\().*$`)
	for _, function := range []string{"tally.(*Sum).Add", "tally.(*Histogram).Observe", "tally.(*Sketch).Observe", "striped.(*peak).observe"} {
		code := run(t, command("go tool objdump -s", regexp.QuoteMeta(function)+"$", program))
		contains(t, code, "procPin")
		found := locked.FindAllString(code, -1)
		if function == "tally.(*Sum).Add" && len(found) == 1 && strings.Contains(found[0], "lock.go:") {
			continue // it also has the cold add, which takes the value's lock
		}
		if found != nil {
			t.Errorf("%s has %q", function, found)
		}
	}
}

func TestAdmitRefusesAReleaseCandidate(t *testing.T) {
	program := filepath.Join(t.TempDir(), "admit")
	run(t, command("go build -C ../gen -o", program, "./admit"))
	admit := command(program, "go1.28rc1")
	admit.Dir = t.TempDir() // where it could change nothing of ours
	out, err := admit.CombinedOutput()
	if err == nil {
		t.Error("admit succeeded")
	}
	contains(t, string(out), "not the toolchain of a final release")
}

func TestRootStaysSmall(t *testing.T) {
	modules := run(t, command("go list -C .. -m -f {{.Path}} all"))
	if want := module + "\ngithub.com/klauspost/cpuid/v2\ngolang.org/x/sys\n"; modules != want {
		t.Errorf("the root needs these modules:\n%swant:\n%s", modules, want)
	}
	heavy := regexp.MustCompile(`(?m)^(encoding/json|log/slog|expvar|net/http)$`)
	if found := heavy.FindAllString(run(t, command("go list -deps", module)), -1); found != nil {
		t.Errorf("the root imports %v", found)
	}
}

func TestInternalPackagesStandBelowThePublicOnes(t *testing.T) {
	mayImportPublic := regexp.MustCompile(`^` + module + `/internal/(export|flight|users|dev/\w+)$`)
	for line := range strings.Lines(run(t, command("go list -C .. -f", `{{.ImportPath}} {{join .Imports " "}}`, "./internal/..."))) {
		packages := strings.Fields(line)
		for _, imported := range packages[1:] {
			isPublic := strings.HasPrefix(imported, module) && !strings.Contains(imported, "/internal/")
			if isPublic && !mayImportPublic.MatchString(packages[0]) {
				t.Errorf("%s imports %s", packages[0], imported)
			}
		}
	}
}
