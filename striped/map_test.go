package striped_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/striped"
)

type label struct {
	route string
	code  uint8
}

func TestMapMatchesModel(t *testing.T) {
	testkit.SkipUnderRace(t)
	t.Run("string", func(t *testing.T) { testMap(t, strconv.Itoa) })
	t.Run("int16", func(t *testing.T) { testMap(t, func(i int) int16 { return int16(-i) }) })
	t.Run("uint64", func(t *testing.T) { testMap(t, func(i int) uint64 { return uint64(i) << 50 }) })
	t.Run("struct", func(t *testing.T) { testMap(t, func(i int) label { return label{strconv.Itoa(i / 3), uint8(i % 3)} }) })
	t.Run("any", func(t *testing.T) {
		testMap(t, func(i int) any {
			return []any{i, 0.0, math.Copysign(0, -1), nan, strconv.Itoa(i), nil, [1]error{}}[i%7]
		})
	})
}

// heatNewKey creates a key with a total of 0, and turns it hot.
func heatNewKey[K comparable](m *striped.Map[K], key K) {
	before := testkit.HotParts(m)
	testkit.HeatUntil(func() bool { return testkit.HotParts(m) > before }, func() {
		for range 16 { // counting the hot keys is slow, so do it less often
			m.Add(key, 0)
		}
	})
}

func testMap[K comparable](t *testing.T, key func(int) K) {
	const maxKeys = 150
	m, want := striped.NewMap[K](maxKeys), map[K]int64{}
	var overflow int64
	var steps, created int
	compareWithModel(t, func(random *rand.Rand) {
		steps++
		k, deleting := key(random.IntN(500)), []int{10, 98}[steps/2500%2] // fill, then empty
		if random.IntN(100) < deleting {
			testkit.Equal(t, "Delete", m.Delete(k), want[k])
			delete(want, k)
		} else {
			n := pick[int64](random, 0, 1, -1, math.MinInt64, math.MaxInt64)
			switch _, present := want[k]; {
			case present:
				want[k] += n
			case k == k && len(want) < maxKeys:
				want[k] = n
				if created%100 == 0 {
					heatNewKey(m, k)
				}
				created++
			default:
				overflow += n
			}
			m.Add(k, n)
		}
		testkit.Equal(t, "Read", m.Read(k), want[k])
		testkit.Equal(t, "Len", m.Len(), len(want))
		testkit.Equal(t, "Overflow", m.Overflow(), overflow)
		if steps%100 == 0 && !maps.Equal(maps.Collect(m.All()), want) {
			t.Errorf("All = %v, want %v", maps.Collect(m.All()), want)
		}
	})
}

func TestZeroMap(t *testing.T) {
	var m striped.Map[float64]
	testkit.NoAllocs(t, "reads of the zero value", func() {
		if m.Read(1) != 0 || m.Delete(1) != 0 || m.Len() != 0 || m.Overflow() != 0 {
			t.Error("the zero Map is not empty")
		}
	})
	testkit.Equal(t, "keys", len(maps.Collect(m.All())), 0)
	testkit.Parallel(8, func(int) {
		for i := range 5000 {
			m.Add(float64(i), 1)
		}
		m.Add(nan, 1)
	})
	testkit.Equal(t, "Len", m.Len(), 5000)
	testkit.Equal(t, "Overflow", m.Overflow(), 8)
	for _, n := range m.All() {
		testkit.Equal(t, "a total", n, 8)
	}
}

func TestUncomparableKeyLeavesTheMapUsable(t *testing.T) {
	var m striped.Map[any]
	testkit.Panics(t, "unhashable", func() { m.Add([]int{1}, 1) })
	m.Add(1, 2)
	testkit.Equal(t, "Read", m.Read(1), 2)
	testkit.Equal(t, "Len", m.Len(), 1)
}

// There is always room for the keys, so nothing may overflow either. Key 1 is deleted all the
// time, and so is seldom hot. Key 0 is left to turn hot first.
func TestDeleteTakesEachAddOnce(t *testing.T) {
	m := striped.NewMap[int](2)
	var taken atomic.Int64
	writes := whileDraining(t, m, func(round int) { m.Add(round%2, 1) }, func() {
		if n := m.Read(0); n < 0 || n > 800_000 {
			t.Errorf("Read = %d", n)
		}
		taken.Add(m.Delete(1))
		if testkit.IsHot(m) {
			taken.Add(m.Delete(0))
		}
	})
	testkit.Equal(t, "adds taken", taken.Load()+m.Read(0), writes)
	testkit.Equal(t, "Overflow", m.Overflow(), 0)
}

func TestMapHoldsNoMoreThanMaxKeys(t *testing.T) {
	testkit.SetProcs(t, 4)
	maps := make([]*striped.Map[int], 5000)
	for i := range maps {
		maps[i] = striped.NewMap[int](3)
	}
	testkit.Parallel(4, func(goroutine int) {
		for _, m := range maps {
			for key := range 4 {
				m.Add((key+goroutine)%4, 1)
			}
		}
	})
	for _, m := range maps {
		// Whichever key came last, all of its adds overflowed, and no others.
		if m.Len() != 3 || m.Overflow() != 4 {
			t.Fatalf("Len = %d and Overflow = %d, want 3 and 4", m.Len(), m.Overflow())
		}
	}
}

func TestAllYieldsEachKeyOnceWhileTheMapChanges(t *testing.T) {
	var m striped.Map[int]
	for key := range 200 {
		m.Add(key, 1)
	}
	var next int
	defer testkit.InBackground(func() { // keys below 100 stay
		next++
		m.Add(100+next%400, 1)
		m.Delete(100 + next*7%400)
	})()
	testkit.For(t, raceTime, func() {
		var seen [500]int
		for key := range m.All() {
			if seen[key]++; key >= 100 {
				m.Add(key, m.Delete(key))
			}
		}
		for key, times := range seen {
			if times > 1 || key < 100 && times == 0 {
				t.Errorf("key %d came %d times", key, times)
			}
		}
	})
	for range m.All() {
		break
	}
}

func TestDeletedKeysReturnTheirMemory(t *testing.T) {
	testkit.SkipUnderRace(t)
	keys := 1_000_000
	if rt.Race {
		keys /= 10
	}
	var m striped.Map[int]
	before := testkit.LiveHeap()
	for key := range keys {
		m.Add(key, 1)
	}
	for key := range keys {
		m.Delete(key)
	}
	if left := testkit.LiveHeap() - before; left > 200_000 {
		t.Errorf("%d bytes are still held", left)
	}
	runtime.KeepAlive(&m)
}

func TestNewKeysStringsAreCopied(t *testing.T) {
	type name string
	type nested struct {
		id    [4]byte
		names [2]name
		extra any
	}
	testKeyIsCopied(t, func(s string) string { return s })
	testKeyIsCopied(t, func(s string) label { return label{s, 1} })
	testKeyIsCopied(t, func(s string) any { return name(s) })
	testKeyIsCopied(t, func(s string) nested { return nested{id: [4]byte{1}, names: [2]name{1: name(s)}, extra: label{s, 2}} })
}

func testKeyIsCopied[K comparable](t *testing.T, key func(string) K) {
	buffer := []byte("first")
	var m striped.Map[K]
	m.Add(key(unsafe.String(&buffer[0], len(buffer))), 1)
	copy(buffer, "later")
	testkit.Equal(t, "Read", m.Read(key("first")), 1)
	for got := range m.All() {
		testkit.Equal(t, "the key", got, key("first"))
	}
}

func TestHotKeyTakesAnyAmount(t *testing.T) {
	var m striped.Map[int]
	heatNewKey(&m, 0)
	m.Add(0, math.MinInt64)
	m.Add(0, 1)
	testkit.Equal(t, "Read", m.Read(0), math.MinInt64+1)
}
