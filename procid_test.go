package atomiccounter

import (
	"flag"
	"go/build"
	"go/version"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/probe"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

var matrix = flag.Bool("matrix", false, "check the offsets of every admitted toolchain and target")

var thisTarget = probe.Target{OS: runtime.GOOS, Arch: runtime.GOARCH}

func admittedToolchains(t *testing.T) []string {
	list, err := os.ReadFile("internal/layout/toolchains.txt")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(list))
}

func releaseIsAdmitted(t *testing.T) bool {
	release := build.Default.ReleaseTags[len(build.Default.ReleaseTags)-1]
	return slices.ContainsFunc(admittedToolchains(t), func(v string) bool { return version.Lang(v) == release })
}

// admitted reports whether this build's release and platform should get the
// assembly tier.
func admitted(t *testing.T) bool {
	return slices.Contains(probe.Targets, thisTarget) && releaseIsAdmitted(t)
}

// Cooling depends on the release alone, and not on the platform or the tier.
func TestAdmittedFollowsTheListOfToolchains(t *testing.T) {
	testkit.Equal(t, "rt.Admitted", rt.Admitted, releaseIsAdmitted(t))
}

func TestImplementation(t *testing.T) {
	want := "generic"
	if admitted(t) && !rt.PureGo {
		want = "asm"
	}
	testkit.Equal(t, "Implementation", Implementation(), want)
	t.Log("the tier is", Implementation()) // .ci/run looks for this

	var c Int64
	testkit.Heat(&c, c.Inc)
	if c.top.Load() == nil {
		t.Error("a hot counter has its fast path off")
	}
}

func TestAddWritesThePsOwnCell(t *testing.T) {
	testkit.SetProcs(t, 16)
	var c Int64
	c.turnHot()
	testkit.Parallel(64, func(int) {
		for range 1000 {
			p := rt.Pin()
			cell := c.top.Load().Find(p)
			before := cell.Load()
			c.Add(3)
			added, id := cell.Load()-before, ProcID()
			rt.Unpin()
			if added != 3 || id != p {
				t.Errorf("on P %d: ProcID = %d, and the cell rose by %d, want 3", p, id, added)
				return
			}
		}
	})
}

// Both sides come from one binary, so this also checks that the build
// constraints choose the right constants.
func TestOffsetsMatchDWARF(t *testing.T) {
	const module = "github.com/atomiccounter/atomiccounter"
	const source = `package main; import "` + module + `"; func main() { new(atomiccounter.Int64).Inc() }`
	toolchains, targets := []string{"local"}, []probe.Target{thisTarget}
	if *matrix {
		toolchains, targets = admittedToolchains(t), probe.Targets
	} else if !admitted(t) {
		t.Skip("no offsets are used here")
	}
	for _, toolchain := range toolchains {
		for _, target := range targets {
			t.Run(toolchain+"/"+target.OS+"/"+target.Arch, func(t *testing.T) {
				program, err := probe.Build(source, toolchain, target)
				if err != nil {
					t.Fatal(err)
				}
				for _, field := range probe.Fields {
					// The root package repeats GM as gM, and PID as pID.
					used, ok := program.Constants[module+"."+strings.ToLower(field.Const[:1])+field.Const[1:]]
					if want := program.Offsets[field.Name]; !ok || used != want {
						t.Errorf("%s is at %d; the assembly uses %d (found: %v)", field.Name, want, used, ok)
					}
				}
			})
		}
	}
}
