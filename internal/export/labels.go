package export

import (
	"errors"
	"fmt"
	"iter"

	"github.com/atomiccounter/atomiccounter/internal/jsontext"
)

// CheckValues reports what can be known, before any scrape, to be wrong with values:
// that it is nil, or does not return width values for the zero key or a present
// one. A function that panics for the zero key, a nil pointer say, passes.
func CheckValues[K, V any](all iter.Seq2[K, V], width int, values func(K) []string) error {
	if values == nil {
		return errors.New("the function from key to label values is nil")
	}
	var zero K
	own, err := Call(values, zero)
	if err == nil {
		err = checkWidth(zero, own, width)
		if err != nil {
			return err
		}
	}
	for key := range all {
		_, err := AppendValues(nil, key, width, values)
		if err != nil {
			return err
		}
	}
	return nil
}

// Call returns f(key), where f is the user's. If f panics, that is the error.
func Call[K, R any](f func(K) R, key K) (result R, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("key %.100q: panic: %.200s", jsontext.Name(key), jsontext.Name(cause))
		}
	}()
	return f(key), nil
}

// AppendValues appends key's width label values to text, with invalid UTF-8
// replaced. If it returns an error, it has appended nothing.
func AppendValues[K any](text []string, key K, width int, values func(K) []string) ([]string, error) {
	own, err := Call(values, key) // the function may reuse this slice
	if err == nil {
		err = checkWidth(key, own, width)
	}
	if err != nil {
		return text, err
	}
	for _, value := range own {
		text = append(text, Valid(value))
	}
	return text, nil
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
