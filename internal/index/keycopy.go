package index

import (
	"reflect"
	"strings"
	"unsafe"
)

// ownCopy returns key with a fresh copy of each string in it. The caller's string
// may be part of a large buffer, or of one that will be reused.
func ownCopy[K comparable](key K) K {
	copyStrings(reflect.ValueOf(&key).Elem())
	return key
}

// copyStrings replaces the strings in v, which must be addressable. It follows no
// pointer, since a pointer is compared by its address.
func copyStrings(v reflect.Value) {
	address := unsafe.Pointer(v.UnsafeAddr())
	switch v.Kind() {
	case reflect.String:
		text := (*string)(address)
		*text = strings.Clone(*text)
	case reflect.Struct:
		for i := range v.NumField() {
			copyStrings(v.Field(i))
		}
	case reflect.Array:
		if isInteger(v.Type().Elem().Kind()) {
			return
		}
		for i := range v.Len() {
			copyStrings(v.Index(i))
		}
	case reflect.Interface:
		if v.IsNil() {
			return
		}
		v = reflect.NewAt(v.Type(), address).Elem() // settable, even in an unexported field
		held := reflect.New(v.Elem().Type()).Elem()
		held.Set(v.Elem())
		copyStrings(held)
		v.Set(held)
	}
}

func isInteger(kind reflect.Kind) bool { return reflect.Bool <= kind && kind <= reflect.Uintptr }
