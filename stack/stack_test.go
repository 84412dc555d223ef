package stack_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/stack"
)

func ExampleStack() {
	var undo stack.Stack[string]
	undo.Push("type")
	undo.Push("paste")
	undo.Push("delete")
	fmt.Println(undo.Pop())
	fmt.Println(undo.Drain(), undo.Empty())
	// Output:
	// delete true
	// [paste type] true
}

func TestMatchesASlice(t *testing.T) {
	t.Run("empty values", func(t *testing.T) { matchesASlice(t, func(int) struct{} { return struct{}{} }) })
	t.Run("small values", func(t *testing.T) { matchesASlice(t, func(i int) int { return i }) })
	t.Run("large values", func(t *testing.T) { matchesASlice(t, func(i int) [200]int { return [200]int{199: i} }) })
}

func matchesASlice[T comparable](t *testing.T, value func(int) T) {
	random := rand.New(rand.NewPCG(9, 10))
	var s stack.Stack[T]
	var model []T
	for step := range 10_000 {
		switch n := random.IntN(100); {
		case n == 0:
			slices.Reverse(model)
			testkit.Equal(t, "Drain is newest first", slices.Equal(s.Drain(), model), true)
			model = nil
		case n < 55:
			s.Push(value(step))
			model = append(model, value(step))
		default:
			var want T
			wantOK := len(model) > 0
			if wantOK {
				want, model = model[len(model)-1], model[:len(model)-1]
			}
			if got, ok := s.Pop(); got != want || ok != wantOK {
				t.Fatalf("step %d: Pop = %v, %v, want %v, %v", step, got, ok, want, wantOK)
			}
		}
		testkit.Equal(t, "Empty", s.Empty(), len(model) == 0)
	}
}

// Values are pointers to plain memory, so the race detector also checks that a
// push happens before its pop.
func TestEachValueComesOutOnce(t *testing.T) {
	const goroutines, rounds = 8, 50_000
	var s stack.Stack[*int]
	seen := make([]atomic.Int32, goroutines*rounds)
	drain := func() {
		for _, id := range s.Drain() {
			seen[*id].Add(1)
		}
	}
	testkit.Churn(t, goroutines, rounds, func(goroutine, round int) {
		id := goroutine*rounds + round
		s.Push(&id)
		if round%1000 == 0 {
			drain()
		} else if round%8 != 0 {
			if id, ok := s.Pop(); ok {
				seen[*id].Add(1)
			}
		}
	})
	drain()
	for id := range seen {
		if times := seen[id].Load(); times != 1 {
			t.Fatalf("value %d came out %d times", id, times)
		}
	}
}

func TestTakenValuesAreCollectable(t *testing.T) {
	var s stack.Stack[*[64]byte]
	push := func() weak.Pointer[[64]byte] {
		v := new([64]byte)
		s.Push(v)
		return weak.Make(v)
	}
	drained := push()
	s.Drain()
	push() // keeps the slab alive
	popped := push()
	s.Pop()
	runtime.GC()
	testkit.Equal(t, "the drained value", drained.Value(), nil)
	testkit.Equal(t, "the popped value", popped.Value(), nil)
	runtime.KeepAlive(&s)
}

// The survivors' slabs are full of dead nodes that once pointed to other slabs.
func TestHeapHoldsASlabForEachValueAndP(t *testing.T) {
	const survivors = 100
	var s stack.Stack[int]
	before := testkit.LiveHeap()
	for range survivors {
		for i := range 5000 {
			s.Push(i)
		}
		for range 5000 {
			s.Pop()
		}
		s.Push(0)
	}
	const noise = 32 << 10
	if held, most := testkit.LiveHeap()-before, int64(survivors+2*runtime.GOMAXPROCS(0))*512; held > most+noise {
		t.Errorf("the heap holds %d bytes, want at most %d", held, most)
	}
	runtime.KeepAlive(&s)
}
