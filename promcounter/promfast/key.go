package promfast

import (
	"encoding/binary"
	"unsafe"
)

// A key is a series's label values in one string, each after its length as a uvarint. It is
// allocated with the series, so that a lookup reads one object and no other.

// appendKey appends values to a key.
func appendKey(key []byte, values ...string) []byte {
	for _, value := range values {
		key = binary.AppendUvarint(key, uint64(len(value)))
		key = append(key, value...)
	}
	return key
}

// cutValue returns the first value in a key, and the rest.
func cutValue(key string) (value, rest string) {
	length, shift := 0, 0
	for ; key[0] >= 0x80; key = key[1:] {
		length |= int(key[0]&0x7f) << shift
		shift += 7
	}
	length |= int(key[0]) << shift
	return key[1 : 1+length], key[1+length:]
}

// hasValues reports whether key is the key for values, of which it has as many.
//
// It is every lookup's fast path, so it makes no call. It steps by the lengths of values, and so
// no load waits for the one before.
func hasValues(key string, values []string) bool {
	at := 0
	var differences uint64
	for _, want := range values {
		n := len(want)
		length := n
		for ; length >= 0x80 && key[at] == byte(length)|0x80; at++ {
			length >>= 7
		}
		if int(key[at]) != length || length >= 0x80 {
			return false
		}
		at++

		// The value has the right length, so these loads stay inside it. They may overlap.
		switch {
		case n >= 8:
			for i := 0; i < n-8; i += 8 {
				differences |= load64(key, at+i) ^ load64(want, i)
			}
			differences |= load64(key, at+n-8) ^ load64(want, n-8)
		case n >= 4:
			differences |= load32(key, at) ^ load32(want, 0)
			differences |= load32(key, at+n-4) ^ load32(want, n-4)
		case n >= 2:
			differences |= load16(key, at) ^ load16(want, 0)
			differences |= load16(key, at+n-2) ^ load16(want, n-2)
		case n == 1:
			differences |= uint64(key[at] ^ want[0])
		}
		at += n
	}
	return differences == 0
}

func load64(text string, at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(address(text, at))[:])
}

func load32(text string, at int) uint64 {
	return uint64(binary.LittleEndian.Uint32((*[4]byte)(address(text, at))[:]))
}

func load16(text string, at int) uint64 {
	return uint64(binary.LittleEndian.Uint16((*[2]byte)(address(text, at))[:]))
}

func address(text string, at int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at)
}

// appendValues appends the values in a key. They share its memory.
func appendValues(values []string, key string) []string {
	for key != "" {
		var value string
		value, key = cutValue(key)
		values = append(values, value)
	}
	return values
}

// valueAt returns value i of a key.
func valueAt(key string, i int) (value string) {
	for range i + 1 {
		value, key = cutValue(key)
	}
	return value
}

// withKey returns a new S, and a copy of key. A short key is in the same allocation.
func withKey[S any](key []byte) (*S, string) {
	switch {
	case len(key) == 0:
		return new(S), ""
	case len(key) <= 32:
		return withInline[S, [32]byte](key)
	case len(key) <= 64:
		return withInline[S, [64]byte](key)
	case len(key) <= 128:
		return withInline[S, [128]byte](key)
	}
	return new(S), string(key)
}

func withInline[S any, Room [32]byte | [64]byte | [128]byte](key []byte) (*S, string) {
	both := new(struct {
		room   Room // beside the hash, which a lookup reads first
		series S
	})
	text := unsafe.Slice((*byte)(unsafe.Pointer(&both.room)), len(key))
	copy(text, key)
	return &both.series, unsafe.String(&text[0], len(text))
}
