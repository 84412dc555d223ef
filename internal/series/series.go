// Package series turns a Map's keys into labelled series, for every exporter.
//
// The adapters' modules import it, and users can pair an old adapter with a
// new root. So its API may grow, but not change.
package series

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// A Series is the sum of the keys that have the same label values.
type Series struct {
	Values []string
	Total  int64
}

// Check reports what can be known, before any scrape, to be wrong with values:
// that it is nil, or does not return width values for the zero key or a present
// one. A function that panics for the zero key, a nil pointer say, passes.
func Check[K comparable](all iter.Seq2[K, int64], width int, values func(K) []string) error {
	if values == nil {
		return errors.New("the function from key to label values is nil")
	}
	if err := checkZeroKey(width, values); err != nil {
		return err
	}
	for key := range all {
		if err := checkWidth(key, values(key), width); err != nil {
			return err
		}
	}
	return nil
}

func checkZeroKey[K comparable](width int, values func(K) []string) error {
	defer func() { _ = recover() }()
	var zero K
	return checkWidth(zero, values(zero), width)
}

func checkWidth(key any, values []string, width int) error {
	if len(values) != width {
		return fmt.Errorf("key %.100q has %d label values, want %d", fmt.Sprint(key), len(values), width)
	}
	return nil
}

// Collect returns the series of about size keys, sorted by their values, in
// which invalid UTF-8 is replaced. It leaves out keys that do not have width
// values, and returns an error for one of them.
func Collect[K comparable](all iter.Seq2[K, int64], size, width int, values func(K) []string) (series []Series, err error) {
	series, text := make([]Series, 0, size), make([]string, 0, size*width)
	for key, total := range all {
		own := values(key) // the function may reuse this slice
		if len(own) != width {
			err = checkWidth(key, own, width)
			continue
		}
		for _, value := range own {
			text = append(text, Valid(value))
		}
		series = append(series, Series{slices.Clip(text[len(text)-width:]), total})
	}
	slices.SortFunc(series, func(a, b Series) int { return slices.Compare(a.Values, b.Values) })

	merged := series[:0]
	for _, s := range series {
		if last := len(merged) - 1; last >= 0 && slices.Equal(merged[last].Values, s.Values) {
			merged[last].Total += s.Total
		} else {
			merged = append(merged, s)
		}
	}
	return merged, err
}

// Valid replaces each run of invalid UTF-8 with U+FFFD.
func Valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
