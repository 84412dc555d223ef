// Package series turns a Map's keys into labelled series, for every exporter.
//
// The adapters' modules import it, and users can pair an old adapter with a
// new root. So its API may grow, but not change.
package series

import (
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Series is a total and its label values.
type Series struct {
	Values []string
	Total  int64
}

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

// Check reports what can be known, before any scrape, to be wrong with values:
// that it is nil, or does not return width values for the zero key or a present
// one. A function that panics for the zero key, a nil pointer say, passes.
func Check[K comparable](all iter.Seq2[K, int64], width int, values func(K) []string) error {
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
			err = fmt.Errorf("key %.100q: panic: %.200s", Name(key), Name(cause))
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
func Valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func checkWidth[K any](key K, values []string, width int) error {
	if len(values) != width {
		return fmt.Errorf("key %.100q has %d label values, want %d", Name(key), len(values), width)
	}
	return nil
}

// Collect returns a series for each of about size keys, with invalid UTF-8
// replaced. It leaves out keys that do not have width values, and returns an
// error for one of them.
func Collect[K comparable](all iter.Seq2[K, int64], size, width int, values func(K) []string) (series []Series, err error) {
	series = make([]Series, 0, size)
	text := make([]string, 0, size*width)
	for key, total := range all {
		var mistake error
		text, mistake = AppendValues(text, key, width, values)
		if mistake != nil {
			err = mistake
			continue
		}
		series = append(series, Series{slices.Clip(text[len(text)-width:]), total})
	}
	return series, err
}

// Merge sorts series by their values, and sums those that are alike, in place.
func Merge(series []Series) []Series {
	slices.SortFunc(series, compare)
	merged := series[:0]
	for _, s := range series {
		if last := len(merged) - 1; last >= 0 && compare(merged[last], s) == 0 {
			merged[last].Total += s.Total
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// compare reads each string once, where slices.Compare would read it twice.
func compare(a, b Series) int { return slices.CompareFunc(a.Values, b.Values, strings.Compare) }
