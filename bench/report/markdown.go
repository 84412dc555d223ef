package main

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// fillIn replaces what stands between each benchmark's markers:
//
//	<!-- Name -->  or  <!-- Name against impl -->
//	<!-- end -->
func fillIn(doc string, tables []*table, caption string) (string, error) {
	byBenchmark := map[string][]*table{}
	for _, t := range tables {
		byBenchmark[t.benchmark] = append(byBenchmark[t.benchmark], t)
	}
	for name, tables := range byBenchmark {
		at := regexp.MustCompile(`(?s)<!-- ` + name + `(?: against (\S+))? -->\n(.*?)<!-- end -->`).FindStringSubmatchIndex(doc)
		if at == nil {
			return "", fmt.Errorf("%s has no markers for %s", docFile, name)
		}
		against := ""
		if at[2] >= 0 {
			against = doc[at[2]:at[3]]
		}
		var text strings.Builder
		for _, t := range tables {
			fmt.Fprintf(&text, "\n%s", t.markdown(against))
		}
		doc = fmt.Sprintf("%s%s\n<sub>Benchmark%s: %s.</sub>\n%s", doc[:at[4]], &text, name, caption, doc[at[5]:])
	}
	return doc, nil
}

func (t *table) markdown(against string) string {
	unit, inSeconds := strings.CutSuffix(t.unit, "sec/op")
	scale := 1.0
	if inSeconds {
		unit, scale = unit+"ns/op", 1e9
	}
	lines := [][]string{
		append(append([]string{unit}, t.impls...), "Gain over "+cmp.Or(against, "the best peer")),
		strings.Fields("--- " + strings.Repeat("--: ", len(t.impls)) + "---"),
	}
	for _, row := range t.rows {
		line := []string{row}
		for _, impl := range t.impls {
			text := ""
			if f, ok := t.figures[place{row, impl}]; ok {
				text = threeDigits(f.median * scale)
				if f.spread != "0%" && strings.HasSuffix(f.spread, "%") {
					text += " ±" + f.spread
				}
			}
			line = append(line, text)
		}
		var gains []string
		for _, r := range t.ratios(row, against) {
			gains = append(gains, fmt.Sprintf("%.2fx", r.times))
		}
		lines = append(lines, append(line, strings.Join(gains, ", ")))
	}
	var text strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(line, " | "))
	}
	return text.String()
}

// threeDigits formats x with three significant digits, or as a whole number.
func threeDigits(x float64) string {
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Log10(max(x, 1)))), 64)
}
