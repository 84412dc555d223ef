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
		series S
		room   Room
	})
	text := unsafe.Slice((*byte)(unsafe.Pointer(&both.room)), len(key))
	copy(text, key)
	return &both.series, unsafe.String(&text[0], len(text))
}
