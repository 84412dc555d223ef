package jsontext

import (
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"
)

// Name returns a key as fmt.Sprint prints it, but follows no pointer: what that
// points to may be private, or changing under a lock that we do not hold.
func Name[K any](key K) string {
	if text, ok := any(key).(string); ok {
		return text
	}
	return nameOf(key)
}

func nameOf(key any) string {
	switch key := key.(type) {
	case reflect.Value: // fmt would print what it holds
		return key.String()
	case fmt.Formatter, fmt.Stringer, error:
		return fmt.Sprint(key)
	}
	// fmt follows a pointer only at the top level.
	if v := reflect.ValueOf(key); v.Kind() == reflect.Pointer && !v.IsNil() {
		return fmt.Sprintf("%p", key)
	}
	return fmt.Sprint(key)
}

// Valid returns text with invalid UTF-8 replaced.
func Valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
