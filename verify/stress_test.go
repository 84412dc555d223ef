//go:build linux

package verify

import (
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/verify/workload"
)

func nothing() {}

// countsExactly runs the workload, and calls between after each round of writes.
func countsExactly(t *testing.T, between func(*workload.Load)) {
	load := workload.New()
	load.Run(time.Second, func() { between(load) })
	check(t, load.Check())
}

func TestUnderTheProfilerAndTracer(t *testing.T) {
	check(t, pprof.StartCPUProfile(io.Discard))
	defer pprof.StopCPUProfile()
	check(t, trace.Start(io.Discard))
	defer trace.Stop()
	countsExactly(t, func(*workload.Load) {})
}

func TestInAStormOfSignals(t *testing.T) {
	received := make(chan os.Signal, 1)
	signal.Notify(received, syscall.SIGWINCH)
	defer signal.Stop(received)
	defer testkit.InBackground(func() {
		threads, _ := os.ReadDir("/proc/self/task")
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			for _, sig := range []syscall.Signal{syscall.SIGURG, syscall.SIGPROF, syscall.SIGWINCH} {
				syscall.Tgkill(os.Getpid(), id, sig)
			}
		}
	})()
	countsExactly(t, func(*workload.Load) {})
	testkit.Equal(t, "signals waiting", len(received), 1)
}

func TestUnderRuntimeSettings(t *testing.T) {
	for _, setting := range []string{"GOGC=1", "GODEBUG=asyncpreemptoff=1", "GODEBUG=gccheckmark=1,clobberfree=1"} {
		t.Run(setting, func(t *testing.T) {
			contains(t, run(t, command("go run -exec", "env "+setting, "./soak", "-time=1s")), "exact on asm")
		})
	}
}

// descend writes at every depth, so that some write meets the stack's end.
//
//go:noinline
func descend(load *workload.Load, depth int) {
	var frame [40]byte
	if load.Step(1, nothing); depth > 0 {
		descend(load, depth-1)
	}
	runtime.KeepAlive(&frame)
}

func TestOnStacksThatGrowAndShrink(t *testing.T) {
	defer testkit.InBackground(runtime.GC)() // the collector shrinks stacks
	countsExactly(t, func(load *workload.Load) {
		if rand.IntN(100) == 0 {
			testkit.Parallel(1, func(int) { descend(load, 200) })
			descend(load, 500)
		}
	})
}

func TestOnLockedThreads(t *testing.T) {
	countsExactly(t, func(load *workload.Load) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		load.Step(3, runtime.Gosched) // the thread gives up its P, and gets another
	})
}

func TestBetweenBlockingSystemCalls(t *testing.T) {
	countsExactly(t, func(*workload.Load) { syscall.Nanosleep(&syscall.Timespec{Nsec: 100_000}, nil) })
}

//go:noinline
func addingCaller(c *atomiccounter.Int64) {
	for range 1_000_000 {
		c.Inc()
	}
}

func TestProfileAttributesAddToItsCaller(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "cpu.prof"))
	check(t, err)
	defer file.Close()
	check(t, pprof.StartCPUProfile(file))
	var c atomiccounter.Int64
	testkit.For(t, time.Second, func() { addingCaller(&c) })
	pprof.StopCPUProfile()
	testkit.CheckHot(t, &c)

	inAdd := 0
	for stack := range strings.SplitSeq(run(t, command("go tool pprof -traces", file.Name())), "-----------+") {
		if strings.Contains(stack, module+".add\n") {
			inAdd++
			contains(t, stack, "verify.addingCaller")
		}
	}
	testkit.Equal(t, "some sample is in the assembly", inAdd > 0, true)
}

func TestAssemblyPollsForPreemption(t *testing.T) {
	finishes := func(limit time.Duration, flags ...string) bool {
		program := filepath.Join(t.TempDir(), "looping")
		run(t, command("go build -o "+program, append(flags, "./testdata/looping")...))
		cmd := command("GODEBUG=asyncpreemptoff=1 " + program)
		var out strings.Builder
		cmd.Stderr = &out
		check(t, cmd.Start())
		killer := time.AfterFunc(limit, func() { cmd.Process.Kill() })
		err := cmd.Wait()
		hung := !killer.Stop()
		if err != nil && !hung {
			t.Fatalf("the program crashed: %v\n%s", err, &out)
		}
		return !hung
	}
	testkit.Equal(t, "it finishes", finishes(time.Minute), true)

	poll := map[string]string{"amd64": "JLS  slow", "arm64": "BLS  slow"}[runtime.GOARCH]
	noPoll := edited(t, editRoot("procid_"+runtime.GOARCH+".s", poll, ""))
	testkit.Equal(t, "it finishes without the poll", finishes(2*time.Second, noPoll), false)
}
