package wait

import (
	"runtime"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

func TestLockExcludes(t *testing.T) {
	var lock Lock
	var guarded int
	testkit.Churn(t, 8, 20_000, func(int, int) {
		lock.Lock()
		guarded++
		lock.Unlock()
	})
	testkit.Equal(t, "guarded increments", guarded, 160_000)
}

// With one P, this goroutine runs only while the other is set aside. That one
// holds the lock about half the time, and must never be stopped with it.
func TestHolderIsNeverSetAside(t *testing.T) {
	testkit.SetProcs(t, 1)
	var lock Lock
	defer testkit.InBackground(func() {
		lock.Lock()
		Pause(1000)
		lock.Unlock()
		Pause(1000)
	})()
	testkit.For(t, 400*time.Millisecond, func() {
		runtime.Gosched()
		testkit.Equal(t, "Held", lock.Held(), false)
	})
}

func TestNoteSurvivesALock(t *testing.T) {
	var lock Lock
	lock.Lock()
	lock.UnlockWithNote(NoteBits)
	testkit.Equal(t, "the first TryLock", lock.TryLock(), true)
	second := lock.TryLock()
	note := lock & NoteBits
	lock.Unlock()
	testkit.Equal(t, "the second TryLock", second, false)
	testkit.Equal(t, "the note", note, NoteBits)
}
