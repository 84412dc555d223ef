package main

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
)

const (
	nanoseconds = "ns/op"
	bytesEach   = "B/each"
)

// format gives a settled figure with its interval, and any other as the range of its rounds.
func (f figure) format(unit string) string {
	names := []string{"ns", "µs", "ms", "s"}
	switch {
	case strings.HasPrefix(unit, "B/"):
		names = []string{"B", "kB", "MB", "GB"}
	case unit == "allocs/op":
		names = []string{"allocations", "thousand", "million"}
	}
	power := min(len(names)-1, int(math.Log10(max(f.median, 1)))/3)
	scaled := func(x float64) string { return threeDigits(x / math.Pow(1000, float64(power))) }
	switch {
	case !f.settled():
		return fmt.Sprintf("%s–%s %s", scaled(f.least), scaled(f.most), names[power])
	case f.spread == 0:
		return scaled(f.median) + " " + names[power]
	}
	return fmt.Sprintf("%s %s ±%.0f%%", scaled(f.median), names[power], 100*f.spread)
}

// threeDigits formats x with three significant digits, or as a whole number.
func threeDigits(x float64) string {
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Log10(max(x, 1)))), 64)
}

// gain says how many times better ours is, or "~" if the intervals cannot tell. If either
// figure has not settled, it gives the range between the ends of their intervals.
func gain(ours, peer figure) string {
	if ours.overlaps(peer) {
		return "~"
	}
	if ours.settled() && peer.settled() {
		return times(peer.median / ours.median)
	}
	ourLow, ourHigh := ours.interval()
	peerLow, peerHigh := peer.interval()
	return times(peerLow/ourHigh) + "–" + times(peerHigh/ourLow)
}

func times(ratio float64) string {
	switch {
	case ratio < 1.095:
		return fmt.Sprintf("%.2fx", ratio)
	case ratio < 9.95:
		return fmt.Sprintf("%.1fx", ratio)
	}
	return fmt.Sprintf("%.0fx", ratio)
}

func tableLine(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// fillIn replaces what follows the line that ends in <!-- name -->: a blank line, and a table.
func fillIn(file, name, table string) error {
	return replace(file, `(<!-- `+regexp.QuoteMeta(name)+` -->\n\n)(?:\|.*\n)*`, table)
}

// replace puts text after the first group of each match of a pattern, in place of the rest.
func replace(file, pattern, text string) error {
	doc, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	marked := regexp.MustCompile(pattern)
	if !marked.Match(doc) {
		return fmt.Errorf("%s has nothing like %s", file, pattern)
	}
	return os.WriteFile(file, marked.ReplaceAll(doc, []byte("${1}"+text)), 0o644)
}
