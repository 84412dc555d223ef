package striped

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"unsafe"
)

// A hasher hashes keys with a secret seed. The usual kinds of key get a shorter
// way than maphash.Comparable, which under -tags purego is also slow.
type hasher[K comparable] struct {
	kind   reflect.Kind // String, Uint64, or Invalid for any other way
	seed   maphash.Seed
	secret uint64
}

func newHasher[K comparable]() hasher[K] {
	h := hasher[K]{seed: maphash.MakeSeed(), secret: rand.Uint64()}
	if kind := reflect.TypeFor[K]().Kind(); kind == reflect.String {
		h.kind = kind
	} else if reflect.Bool <= kind && kind <= reflect.Uintptr {
		h.kind = reflect.Uint64
	}
	return h
}

// nonZero is set in every hash, and chooses neither shard nor slot.
const nonZero = 1 << (63 - shardBits)

func (h *hasher[K]) hash(key K) uint64 {
	switch h.kind {
	case reflect.String:
		return maphash.String(h.seed, *(*string)(unsafe.Pointer(&key))) | nonZero
	case reflect.Uint64:
		var word uint64
		*(*K)(unsafe.Pointer(&word)) = key
		return fold(fold(word^h.secret)) | nonZero
	}
	return maphash.Comparable(h.seed, key) | nonZero
}

// fold spreads x's bits by multiplying it by 2^64 over the golden ratio.
func fold(x uint64) uint64 {
	high, low := bits.Mul64(x, 0x9e3779b97f4a7c15)
	return high ^ low
}
