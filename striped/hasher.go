package striped

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A hasher hashes keys under random secrets, so that nobody outside the process
// can choose keys that collide. Integers and short strings are the usual keys,
// and hashing them here takes a fraction of the time of a call into maphash.
type hasher[K comparable] struct {
	isString, isInteger bool
	seed                maphash.Seed
	secrets             [3]uint64
}

func newHasher[K comparable]() hasher[K] {
	kind := reflect.TypeFor[K]().Kind()
	return hasher[K]{
		isString:  kind == reflect.String,
		isInteger: isInteger(kind),
		seed:      maphash.MakeSeed(),
		secrets:   [...]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64()},
	}
}

// nonZero is set in every hash, and chooses neither shard nor slot.
const nonZero = 1 << (63 - shardBits)

func (h *hasher[K]) hash(key K) uint64 {
	// These three hold the whole key between them. Reads may overlap.
	var x, y, length uint64
	switch {
	case h.isString:
		s := *(*string)(unsafe.Pointer(&key))
		b := unsafe.Slice(unsafe.StringData(s), len(s))
		switch n := len(b); {
		case n > 32:
			return maphash.String(h.seed, s) | nonZero
		case n > 16:
			x, y = load64(b[n-16:]), load64(b[n-8:])
			y ^= fold(load64(b)^h.secrets[0], load64(b[8:])^h.secrets[2])
		case n >= 8:
			x, y = load64(b), load64(b[n-8:])
		case n >= 4:
			x, y = load32(b), load32(b[n-4:])
		case n > 0:
			x, y = uint64(b[0]), uint64(b[n/2])<<8|uint64(b[n-1])
		}
		length = uint64(len(b))
	case h.isInteger:
		*(*K)(unsafe.Pointer(&x)) = key
	case rt.PureGo: // where maphash, before Go 1.27, allocates and panics on a nil interface
		x = uint64(rt.Hash(key, uintptr(h.secrets[2])))
	default:
		return maphash.Comparable(h.seed, key) | nonZero
	}
	const goldenRatio = 0x9e3779b97f4a7c15
	return fold(fold(x^h.secrets[0], y^h.secrets[1])^length, goldenRatio) | nonZero
}

// fold mixes two words through both halves of their product.
func fold(x, y uint64) uint64 {
	high, low := bits.Mul64(x, y)
	return high ^ low
}

// Generic code is compiled in the user's package, which can inline a function
// of a third only if some plain function here has inlined it.
func load32(b []byte) uint64 { return uint64(binary.LittleEndian.Uint32(b)) }
func load64(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }
