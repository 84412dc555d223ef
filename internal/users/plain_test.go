//go:build linux && amd64 && !purego

package users_test

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/users"
)

// isAlone reports whether the test has a process to itself. If not, it runs the test in a new one.
func isAlone(t *testing.T) bool {
	const variable = "USERS_TEST_IS_ALONE"
	if atomiccounter.Implementation() != "asm" {
		t.Skip("no column is plain on this tier")
	}
	if os.Getenv(variable) != "" {
		return true
	}
	child := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"=1", "GORACE=atexit_sleep_ms=0")
	output, err := child.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if strings.Contains(string(output), "--- SKIP") {
		t.Skipf("%s", output)
	}
	return false
}

// refuseMembarrier gives every thread of this process a seccomp filter that fails the call.
func refuseMembarrier(t *testing.T) {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_MEMBARRIER, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread() // both calls must be on one thread
	defer runtime.UnlockOSThread()
	err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	if err != nil || errno != 0 {
		t.Skip("this kernel takes no filter:", err, errno)
	}
}

// awaitChoice makes demand for cells until the process has chosen its mode.
func awaitChoice() {
	var cells users.Cells
	var demand users.Demand
	opens := false
	rt.HideOrder() // as the real callers do, for the race detector to check the choice's goroutine
	defer rt.ShowOrder()
	testkit.HeatUntil(func() bool { return opens }, func() {
		opens = opens || demand.Count(true) && cells.ShouldOpen(&demand)
	})
}

func TestModeIsChosenAtTheFirstDemand(t *testing.T) {
	if isAlone(t) {
		isChosen := func() bool { return users.CurrentMode() == users.Locked || users.CurrentMode() == users.Plain }
		testkit.Equal(t, "the mode is chosen at first", isChosen(), false)
		awaitChoice()
		testkit.Equal(t, "the mode is chosen once cells may open", isChosen(), true)
	}
}

func TestKernelThatRefusesAtFirst(t *testing.T) {
	if isAlone(t) {
		refuseMembarrier(t)
		awaitChoice()
		testkit.Equal(t, "columns can be plain", users.SetMode(users.Plain), false)
		testkit.Equal(t, "the mode", users.CurrentMode(), users.Locked)
		checkEachAddIsTakenOrRefused(t, 1, func() {})
	}
}

func worldStops() (count uint64) {
	sample := []metrics.Sample{{Name: "/sched/pauses/total/other:seconds"}}
	metrics.Read(sample)
	for _, n := range sample[0].Value.Float64Histogram().Counts {
		count += n
	}
	return count
}

// Many columns are plain and open when the filter comes. Each is then closed beside an adder.
func TestKernelThatRefusesLater(t *testing.T) {
	if !isAlone(t) {
		return
	}
	if !users.SetMode(users.Plain) {
		t.Skip("this kernel has no membarrier")
	}
	testkit.SetProcs(t, 2)
	all := make([]users.Cells, 300)
	for i := range all {
		all[i].Open()
	}
	refuseMembarrier(t)
	stopsBefore := worldStops()
	for i := range all {
		started, counted := make(chan struct{}), make(chan int64)
		go func() {
			var n int64
			for add(&all[i], 1) {
				n++
				if n == 1 {
					close(started)
				}
			}
			counted <- n
		}()
		<-started
		testkit.Equal(t, "what Close took", all[i].Close(), <-counted)
	}
	testkit.Equal(t, "world stops", worldStops()-stopsBefore >= uint64(len(all)), true)
	testkit.Equal(t, "the mode", users.CurrentMode(), users.Locked)
	checkEachAddIsTakenOrRefused(t, 1, func() {})
}
