package index

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

// checkSpread fails if hashes repeat, or crowd a shard's slot far past chance.
func checkSpread[K comparable](t *testing.T, keys []K) {
	t.Helper()
	var index Index[K, int]
	index.create()
	seen := map[uint64]K{}
	var crowd [1 << shardBits][64]int
	for _, key := range keys {
		_, hash := index.Find(key)
		if other, ok := seen[hash]; ok && other != key {
			t.Fatalf("%#v and %#v collide", key, other)
		}
		seen[hash] = key
		crowd[shardOf(hash)][hash%64]++
	}
	for _, slots := range crowd {
		if most, mean := slices.Max(slots[:]), len(keys)/64>>shardBits; most > 2*mean+30 {
			t.Fatalf("a slot has %d keys, against a mean of %d", most, mean)
		}
	}
}

func TestEveryByteOfAStringCounts(t *testing.T) {
	var keys []string
	for n := range 40 {
		zeros := strings.Repeat("\x00", n)
		keys = append(keys, zeros)
		for i := range n {
			for c := range 32 {
				keys = append(keys, zeros[:i]+string(rune(1+c))+zeros[i+1:])
			}
		}
	}
	for i := range 20_000 {
		keys = append(keys, fmt.Sprint(i), fmt.Sprint("/api/v1/item/", i))
	}
	checkSpread(t, keys)
}

func TestEveryBitOfAnIntegerCounts(t *testing.T) {
	for shift := 0; shift <= 48; shift += 8 {
		keys := make([]uint64, 1<<15)
		for i := range keys {
			keys[i] = uint64(i) << shift
		}
		checkSpread(t, keys)
	}
}

func TestEveryFieldOfAStructCounts(t *testing.T) {
	type key struct {
		a, b  string
		small uint8
		wide  [2]int16
		n     int32
	}
	var keys []key
	for i := range 4000 {
		text := fmt.Sprint(i)
		keys = append(keys, key{a: text}, key{b: text}, key{a: text, b: text}, key{a: text[:1], b: text[1:]},
			key{small: uint8(i), n: int32(i >> 8)}, key{wide: [2]int16{int16(i), 0}}, key{wide: [2]int16{0, int16(i)}})
	}
	checkSpread(t, keys)
}

func TestPaddingAndBlankFieldsDoNotCount(t *testing.T) {
	type key struct {
		small uint8
		_     uint16
		large uint64
	}
	var index Index[key, int]
	inserted := index.Insert(key{small: 1}, 0, nil)
	littered := key{small: 1}
	copy((*[4]byte)(unsafe.Pointer(&littered))[1:], "abc")
	if found, _ := index.Find(littered); found != inserted || littered.large != 0 {
		t.Error("an equal key was not found")
	}
}
