//go:build linux

package verify

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// soak builds and runs the workload with the given go command.
func soak(t *testing.T, tier, goRun string, flags ...string) {
	t.Helper()
	contains(t, run(t, command(goRun, append(flags, "./soak", "-time=200ms")...)), "exact on "+tier)
}

func TestBuilds(t *testing.T) {
	for _, build := range []struct{ name, tier, goRun, flag string }{
		{"plain", "asm", "go run", "-trimpath"},
		{"unknown release", "generic", "go run", "-tags=go1.27,go1.28"},
		{"purego", "generic", "go run", "-tags=purego"},
		{"no cpuid", "asm", "go run", "-tags=noasm"},
		{"no cgo", "asm", "CGO_ENABLED=0 go run", "-trimpath"},
		{"PIE", "asm", "go run", "-buildmode=pie"},
		{"race", "asm", "go run", "-race"},
		{"checkptr", "asm", "go run", "-gcflags=all=-d=checkptr"},
		{"unoptimised", "asm", "go run", "-gcflags=all=-N -l"},
		{"coverage", "asm", "GOCOVERDIR=" + t.TempDir() + " go run -cover", "-coverpkg=github.com/atomiccounter/atomiccounter/..."},
		{"race and coverage", "asm", "GOCOVERDIR=" + t.TempDir() + " go run -race -cover", "-coverpkg=github.com/atomiccounter/atomiccounter/..."},
	} {
		t.Run(build.name, func(t *testing.T) { soak(t, build.tier, build.goRun, build.flag) })
	}
}

// These modes call assembly in their own ways, so each admitted release must
// show that g is still where the assembly looks for it.
func TestHostedBuilds(t *testing.T) {
	toolchains, err := os.ReadFile("../internal/layout/toolchains.txt")
	check(t, err)
	for toolchain := range strings.FieldsSeq(string(toolchains)) {
		goCmd, library := "GOTOOLCHAIN="+toolchain+" go ", filepath.Join(t.TempDir(), "lib.so")
		t.Run(toolchain+"/PIE", func(t *testing.T) { soak(t, "asm", goCmd+"run -buildmode=pie") })
		t.Run(toolchain+"/plugin", func(t *testing.T) {
			run(t, command(goCmd+"build -buildmode=plugin -o", library, "./hosted/plugin"))
			contains(t, run(t, command(goCmd+"run ./hosted/loader", library)), "exact on asm")
		})
		t.Run(toolchain+"/C threads", func(t *testing.T) {
			contains(t, run(t, command(goCmd+"run ./hosted/cthreads")), "exact on asm")
		})
		t.Run(toolchain+"/c-shared", func(t *testing.T) {
			host := filepath.Join(t.TempDir(), "host")
			run(t, command(goCmd+"build -buildmode=c-shared -o", library, "./hosted/cthreads"))
			run(t, command("cc testdata/host.c", library, "-o", host))
			contains(t, run(t, command(host)), "exact on asm")
		})
	}
}

func TestVendored(t *testing.T) {
	copied := t.TempDir()
	check(t, os.CopyFS(copied, os.DirFS("..")))
	t.Chdir(filepath.Join(copied, "verify"))
	run(t, command("go mod vendor"))
	soak(t, "asm", "go run -mod=vendor")
}

func TestWrongOffsetSelectsGeneric(t *testing.T) {
	for _, name := range []string{"GM", "MCurg", "MP", "PM"} {
		for _, shift := range []int{-8, 8, 1 << 30} { // a neighbour, or no memory at all
			t.Run(fmt.Sprintf("%s%+d", name, shift), func(t *testing.T) {
				wrong := edited(t, editRoot("procid_asm.go", "layout."+name+"\n", fmt.Sprintf("layout.%s%+d\n", name, shift)))
				soak(t, "generic", "go run", wrong)
				soak(t, "generic", "GOARCH=arm64 go run -exec qemu-aarch64", wrong)
			})
		}
	}
}
