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
	"unicode/utf8"
)

// A Series is a total and its label values.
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

// Collect returns a series for each of about size keys, with invalid UTF-8
// replaced. It leaves out keys that do not have width values, and returns an
// error for one of them.
func Collect[K comparable](all iter.Seq2[K, int64], size, width int, values func(K) []string) (series []Series, err error) {
	series, text := make([]Series, 0, size), make([]string, 0, size*width)
	for key, total := range all {
		own := values(key) // the function may reuse this slice
		if len(own) != width {
			err = checkWidth(key, own, width)
			continue
		}
		for _, value := range own {
			if !utf8.ValidString(value) {
				value = strings.ToValidUTF8(value, "\uFFFD")
			}
			text = append(text, value)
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
