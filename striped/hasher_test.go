package striped

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// checkSpread fails if hashes repeat, or crowd a shard's slot far past chance.
func checkSpread[K comparable](t *testing.T, keys []K) {
	t.Helper()
	h, seen := newHasher[K](), map[uint64]K{}
	var crowd [1 << shardBits][64]int
	for _, key := range keys {
		hash := h.hash(key)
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
