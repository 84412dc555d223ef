package export

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/atomiccounter/atomiccounter/internal/jsontext"
)

// Values is the Labeller for a function that gives label values as strings. It replaces
// invalid UTF-8 in them.
type Values[K any] struct {
	width int
	of    func(K) []string
	last  []string
}

// NewValues returns the labeller for a function that should return width values. It reports
// what can be known to be wrong before any collection: that the function is nil, or returns
// another number of values for the zero key or a present one. A function that panics for
// the zero key, a nil pointer say, passes.
func NewValues[K comparable, F any](source Source[K, F], width int, of func(K) []string) (*Values[K], error) {
	if of == nil {
		return nil, errors.New("the function from key to label values is nil")
	}
	v := &Values[K]{width: width, of: of}
	var zero K
	values, err := Call(of, zero)
	if err == nil {
		err = checkWidth(zero, values, width)
		if err != nil {
			return nil, err
		}
	}
	var id []byte
	for present := range source.keys {
		id, err = v.AppendID(id[:0], present.Key)
		if err != nil {
			return nil, err
		}
	}
	return v, nil
}

// AppendID is a Labeller's.
func (v *Values[K]) AppendID(id []byte, key K) ([]byte, error) {
	values, err := Call(v.of, key)
	if err == nil {
		err = checkWidth(key, values, v.width)
	}
	if err != nil {
		return id, err
	}
	v.last = v.last[:0]
	for _, value := range values { // the function may reuse its slice
		v.last = append(v.last, Valid(value))
	}
	return AppendID(id, v.last...), nil
}

// Labels is a Labeller's.
func (v *Values[K]) Labels() []string { return slices.Clone(v.last) }

// Call returns f(key), where f is the user's. If f panics, that is the error.
func Call[K, R any](f func(K) R, key K) (result R, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = KeyError(key, panicError(cause))
		}
	}()
	return f(key), nil
}

// Valid returns text with invalid UTF-8 replaced.
func Valid(text string) string { return jsontext.Valid(text) }

func checkWidth[K any](key K, values []string, width int) error {
	if len(values) != width {
		return fmt.Errorf("key %.100q has %d label values, want %d", jsontext.Name(key), len(values), width)
	}
	return nil
}

// KeyError returns err with the key's name before it.
func KeyError[K any](key K, err error) error {
	return fmt.Errorf("key %.100q: %w", jsontext.Name(key), err)
}

// AppendID appends label values to a series's id, so that no two lists of them give the
// same bytes.
func AppendID(id []byte, values ...string) []byte {
	for _, value := range values {
		id = binary.AppendUvarint(id, uint64(len(value)))
		id = append(id, value...)
	}
	return id
}
