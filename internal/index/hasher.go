package index

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"slices"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A Plan hashes keys of one shape, field by field, under random secrets, so that
// nobody outside the process can choose keys that collide. Integers and short strings
// are the usual fields, and this takes a fraction of the time of a call into maphash.
type Plan struct {
	fields []field
	seed   maphash.Seed // for long strings
	fixed  uint64       // the sum for the strings that Fix has taken out
}

// A field is a string in a key, or 1, 2, 4 or 8 bytes that are compared as they are.
// Each has secrets of its own, so the fields can be mixed side by side, and summed.
type field struct {
	offset  uintptr
	size    uintptr // 0 for a string
	secrets [3]uint64
}

func newField(offset, size uintptr) field {
	return field{offset, size, [...]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64()}}
}

// PlanForStrings returns the plan for lists of n strings.
func PlanForStrings(n int) *Plan {
	p := &Plan{seed: maphash.MakeSeed()}
	for i := range uintptr(n) {
		p.fields = append(p.fields, newField(i*unsafe.Sizeof(""), 0))
	}
	return p
}

// HashStrings hashes a list of the length that the plan was made for.
func (p *Plan) HashStrings(list []string) uint64 {
	if len(list) != len(p.fields) {
		panic("index: the list does not fit the plan")
	}
	return spread(p.sum(unsafe.Pointer(unsafe.SliceData(list))))
}

// Fix returns the plan for lists that lack string i. It hashes such a list as p hashes the
// same list with text in that place. p must be a plan for strings.
func (p *Plan) Fix(i int, text string) *Plan {
	alone := Plan{fields: []field{{secrets: p.fields[i].secrets}}, seed: p.seed, fixed: p.fixed}
	rest := &Plan{fields: slices.Delete(slices.Clone(p.fields), i, i+1), seed: p.seed, fixed: alone.sum(unsafe.Pointer(&text))}
	for at := range rest.fields {
		rest.fields[at].offset = uintptr(at) * unsafe.Sizeof("")
	}
	return rest
}

// Past this many fields, maphash is no slower.
const maxFields = 8

// planFor returns false for a type that needs hashAny.
func planFor(t reflect.Type) (Plan, bool) {
	fields, ok := appendFields(nil, t, 0)
	return Plan{fields: fields, seed: maphash.MakeSeed()}, ok
}

// appendFields lists the parts of a value of type t, leaving out padding and blank
// fields. It gives up on floats, whose two zeros are equal, on interfaces, and on
// pointers, which change when a stack moves.
func appendFields(fields []field, t reflect.Type, offset uintptr) (_ []field, ok bool) {
	ok = true
	switch kind := t.Kind(); {
	case kind == reflect.String:
		fields = append(fields, newField(offset, 0))
	case isInteger(kind):
		fields = append(fields, newField(offset, t.Size()))
	case kind == reflect.Struct:
		for i := 0; i < t.NumField() && ok; i++ {
			if f := t.Field(i); f.Name != "_" {
				fields, ok = appendFields(fields, f.Type, offset+f.Offset)
			}
		}
	case kind == reflect.Array && t.Len() <= maxFields:
		for i := 0; i < t.Len() && ok; i++ {
			fields, ok = appendFields(fields, t.Elem(), offset+uintptr(i)*t.Elem().Size())
		}
	default:
		ok = false
	}
	return fields, ok && len(fields) <= maxFields
}

// nonZero is set in every hash, and chooses neither shard nor slot.
const nonZero = 1 << (63 - shardBits)

// sum returns what spread makes into the key's hash.
func (p *Plan) sum(key unsafe.Pointer) uint64 {
	sum := p.fixed
	for i := range p.fields {
		f := &p.fields[i]
		at := unsafe.Add(key, f.offset)

		// x and y together hold the field. A long string is first reduced to fit.
		var x, y uint64
		switch {
		case f.size == 0:
			text := *(*string)(at)
			b := unsafe.Slice(unsafe.StringData(text), len(text))
			switch n := len(b); { // reads may overlap
			case n > 32:
				x = maphash.String(p.seed, text)
			case n > 16:
				x = load64(b[n-16:])
				y = load64(b[n-8:]) ^ fold(load64(b)^f.secrets[0], load64(b[8:])^f.secrets[2])
			case n >= 8:
				x = load64(b)
				y = load64(b[n-8:])
			case n >= 4:
				x = load32(b)
				y = load32(b[n-4:])
			case n > 0:
				x = uint64(b[0])
				y = uint64(b[n/2])<<8 | uint64(b[n-1])
			}
			y ^= uint64(len(b)) * f.secrets[2]
		case f.size == 8:
			x = *(*uint64)(at)
		case f.size == 4:
			x = uint64(*(*uint32)(at))
		case f.size == 2:
			x = uint64(*(*uint16)(at))
		default:
			x = uint64(*(*uint8)(at))
		}
		sum += fold(x^f.secrets[0], y^f.secrets[1])
	}
	return sum
}

// hashAny hashes a key of a type that has no plan.
func hashAny[K comparable](seed maphash.Seed, key K) uint64 {
	if rt.PureGo { // where maphash, before Go 1.27, allocates and panics on a nil interface
		return spread(uint64(rt.Hash(key, uintptr(maphash.String(seed, "seed")))))
	}
	return maphash.Comparable(seed, key) | nonZero
}

func spread(hash uint64) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return fold(hash, goldenRatio) | nonZero
}

// fold mixes two words through both halves of their product.
func fold(x, y uint64) uint64 {
	high, low := bits.Mul64(x, y)
	return high ^ low
}

func load32(b []byte) uint64 { return uint64(binary.LittleEndian.Uint32(b)) }
func load64(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }
