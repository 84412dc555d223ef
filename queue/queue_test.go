package queue_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"testing"
	"weak"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/queue"
)

var background = context.Background()

type item struct{ producer, serial int }

// newHot returns an empty queue in which each P has a turn of its own. A cold queue has one
// turn for all.
func newHot[T any](capacity int) *queue.Queue[T] {
	q := queue.New[T](capacity)
	testkit.Heat(q, func() { q.TryPop() })
	return q
}

// The model is a length for each producer, and the serial that must come next.
func TestMatchesModel(t *testing.T) {
	t.Run("new", func(t *testing.T) { testModel(t, queue.New[item]) })
	t.Run("hot", func(t *testing.T) { testModel(t, newHot[item]) })
}

func testModel(t *testing.T, create func(capacity int) *queue.Queue[item]) {
	random := rand.New(rand.NewPCG(11, 12))
	for _, capacity := range []int{1, 2, 3, 63, 64, 65, 500} {
		q := create(capacity)
		producers := []*queue.Producer[item]{q.Producer(), q.Producer(), q.Producer()}
		var pushed, popped [3]int
		total := 0
		for range 300 {
			i := random.IntN(len(producers))
			for range random.IntN(capacity + 2) {
				var want error
				if pushed[i]-popped[i] == capacity {
					want = queue.ErrFull
				}
				testkit.Equal(t, "TryPush", producers[i].TryPush(item{i, pushed[i]}), want)
				if want == nil {
					pushed[i]++
					total++
				}
			}
			testkit.Equal(t, "Len", q.Len(), total)

			dst := make([]item, 1+random.IntN(capacity+1))
			want, n := min(total, len(dst)), 0
			if total > 0 && random.IntN(2) == 0 {
				n, _ = q.PopBatch(background, dst)
			} else {
				for ok := true; n < len(dst); n++ {
					if dst[n], ok = q.TryPop(); !ok {
						break
					}
				}
			}
			testkit.Equal(t, "values taken", n, want)
			for _, v := range dst[:n] {
				if v.serial != popped[v.producer] {
					t.Fatalf("capacity %d: got %+v, want serial %d", capacity, v, popped[v.producer])
				}
				popped[v.producer]++
			}
			total -= n
		}
	}
}

func TestTotalIsBounded(t *testing.T) {
	q := queue.New[int](5)
	for range 100 {
		for p := q.Producer(); p.TryPush(0) == nil; {
		}
	}
	testkit.Equal(t, "Len", q.Len(), 16*5)
}

func TestNoShardStarves(t *testing.T) {
	q := newHot[int](10)
	producers := make([]*queue.Producer[int], 16)
	for i := range producers {
		producers[i] = q.Producer()
		producers[i].TryPush(i)
	}
	served := map[int]bool{}
	for range 16 * 512 * runtime.GOMAXPROCS(0) {
		i, _ := q.TryPop()
		served[i] = true
		producers[i].TryPush(i) // no shard is ever empty
	}
	testkit.Equal(t, "shards served", len(served), 16)
}

func TestCloseKeepsValues(t *testing.T) {
	q := queue.New[int](1)
	p := q.Producer()
	testkit.Equal(t, "Push", p.Push(background, 7), nil)
	q.Close()
	q.Close()
	testkit.Equal(t, "TryPush to a full shard", p.TryPush(8), queue.ErrClosed)
	testkit.Equal(t, "Push by a new producer", q.Producer().Push(background, 8), queue.ErrClosed)
	if v, err := q.Pop(background); v != 7 || err != nil {
		t.Errorf("Pop = %v, %v, want 7", v, err)
	}
	if v, err := q.Pop(background); v != 0 || err != queue.ErrClosed {
		t.Errorf("Pop = %v, %v, want ErrClosed", v, err)
	}
	if n, err := q.PopBatch(background, nil); n != 0 || err != nil {
		t.Errorf("PopBatch of nothing = %v, %v", n, err)
	}
}

func TestDoneContextMovesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(background)
	cancel()
	q := queue.New[int](2)
	p := q.Producer()
	p.TryPush(1)
	testkit.Equal(t, "Push", p.Push(ctx, 2), context.Canceled)
	_, err := q.Pop(ctx)
	testkit.Equal(t, "Pop", err, context.Canceled)
	testkit.Equal(t, "Len", q.Len(), 1)
}

func TestMisusePanicsWithItsCause(t *testing.T) {
	testkit.Panics(t, "capacity is 0, want 1 to 67108864", func() { queue.New[int](0) })
	testkit.Panics(t, "want 1 to 67108864", func() { queue.New[int](1<<26 + 1) })
	testkit.Panics(t, "Queue.Producer", func() { new(queue.Producer[int]).TryPush(1) })
	var q queue.Queue[int]
	for _, misuse := range []func(){func() { q.Producer() }, func() { q.Pop(background) }, func() { q.Len() }, func() { q.Drained() }, q.Close} {
		testkit.Panics(t, "made by New", misuse)
	}
}

func TestPoppedValuesAreCollectable(t *testing.T) {
	q := queue.New[*[64]byte](4)
	v := new([64]byte)
	popped := weak.Make(v)
	q.Producer().TryPush(v)
	q.TryPop()
	runtime.GC()
	testkit.Equal(t, "the popped value", popped.Value(), nil)
	runtime.KeepAlive(q)
}

func TestSteadyUseDoesNotAllocate(t *testing.T) {
	q := newHot[int](1 << 26)
	p := q.Producer()
	testkit.NoAllocs(t, "pushes and pops", func() {
		for i := range 1000 {
			p.Push(background, i)
		}
		for range 1000 {
			q.Pop(background)
		}
	})
}

func TestEmptyQueueGivesMemoryBack(t *testing.T) {
	t.Run("32 bytes", func(t *testing.T) { testBursts[[32]byte](t, 100_000, 64<<10) })
	t.Run("pointers", func(t *testing.T) { testBursts[[4]*int](t, 100_000, 64<<10) })
	t.Run("5 KB", func(t *testing.T) { testBursts[[5 << 10]byte](t, 500, 64<<10) })
	t.Run("96 KB", func(t *testing.T) { testBursts[[96 << 10]byte](t, 50, 2*96<<10) })
}

func testBursts[T any](t *testing.T, burst int, bytesPerShard int64) {
	const bursts, slack = 4, 24 << 10
	q := queue.New[T](burst)
	before := testkit.LiveHeap()
	for range bursts {
		var v T
		for p := q.Producer(); p.TryPush(v) == nil; {
		}
		for range burst {
			q.TryPop()
		}
	}
	if held := testkit.LiveHeap() - before; held > bursts*bytesPerShard+slack {
		t.Errorf("%d shards hold %d bytes", bursts, held)
	}
	testkit.Equal(t, "Len", q.Len(), 0)
}

// A local variable this large would be on the heap, and made under a lock.
func TestHugeValuesDoNotAllocate(t *testing.T) {
	q := queue.New[[200 << 10]byte](1)
	p := q.Producer()
	dst := make([][200 << 10]byte, 1)
	allocations := testing.AllocsPerRun(20, func() {
		p.TryPush(dst[0])
		q.PopBatch(background, dst)
	})
	if allocations > 1 { // the argument of TryPush
		t.Errorf("%v allocations", allocations)
	}
}
