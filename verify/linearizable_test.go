package verify

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/stack"
)

// A call is a method, and a value to push. A result is the bytes that came out,
// top first; Empty gives a bool. The model's state is such a string.
type call struct {
	method string
	value  byte
}

var stackModel = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, output any) (bool, any) {
		held, c := state.(string), input.(call)
		switch c.method {
		case "Push":
			return true, string([]byte{c.value}) + held
		case "Pop":
			top := min(1, len(held))
			return output == held[:top], held[top:]
		case "Drain":
			return output == held, ""
		}
		return output == (held == ""), held
	},
}

type lifo interface {
	Push(byte)
	Pop() (byte, bool)
	Drain() []byte
	Empty() bool
}

func perform(s lifo, c call) (result any) {
	switch c.method {
	case "Push":
		s.Push(c.value)
		return nil
	case "Pop":
		if v, ok := s.Pop(); ok {
			return string([]byte{v})
		}
		return ""
	case "Drain":
		return string(s.Drain())
	}
	return s.Empty()
}

// allLinearizable checks many short histories, and logs how concurrent they were.
func allLinearizable(t *testing.T, create func() lifo) bool {
	const clients, calls = 4, 250
	testkit.SetProcs(t, clients)
	methods := []string{"Push", "Push", "Push", "Pop", "Pop", "Pop", "Drain", "Empty"}
	overlaps := 0
	for seed := range uint64(1000) {
		s, history := create(), make([]porcupine.Operation, clients*calls)
		testkit.Parallel(clients, func(client int) {
			random := rand.New(rand.NewPCG(seed, uint64(client)))
			for i := range calls {
				c, start := call{methods[random.IntN(len(methods))], byte(random.Uint32())}, rt.Nanotime()
				result := perform(s, c)
				history[client*calls+i] = porcupine.Operation{ClientId: client, Input: c, Call: start, Output: result, Return: rt.Nanotime()}
			}
		})
		if !porcupine.CheckOperations(stackModel, history) {
			return false
		}
		slices.SortFunc(history, func(a, b porcupine.Operation) int { return int(a.Call - b.Call) })
		for i := range history[1:] {
			if history[i+1].Call < history[i].Return {
				overlaps++
			}
		}
	}
	t.Logf("%d calls overlapped the one before", overlaps)
	return true
}

func TestStackIsLinearizable(t *testing.T) {
	if !allLinearizable(t, func() lifo { return new(stack.Stack[byte]) }) {
		t.Error("a history is not linearizable")
	}
}

// oneByOne is the negative control: its Drain is a series of Pops.
type oneByOne struct{ stack.Stack[byte] }

func (s *oneByOne) Drain() (values []byte) {
	for v, ok := s.Pop(); ok; v, ok = s.Pop() {
		values = append(values, v)
		runtime.Gosched()
	}
	return values
}

func TestCheckerRejectsADrainThatIsNotAtomic(t *testing.T) {
	if allLinearizable(t, func() lifo { return new(oneByOne) }) {
		t.Error("every history passed")
	}
}
