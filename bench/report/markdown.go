package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// fillIn replaces what stands between a file's markers:
//
//	<!-- name -->  or  <!-- name against impl -->
//	<!-- end -->
func fillIn(file, name string, text func(against string) string) error {
	doc, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	parts := regexp.MustCompile(`(?s)^(.*?<!-- ` + name + `(?: against (\S+))? -->\n).*?(<!-- end -->.*)$`).FindStringSubmatch(string(doc))
	if parts == nil {
		return fmt.Errorf("%s has no markers for %s", file, name)
	}
	return os.WriteFile(file, []byte(parts[1]+text(parts[2])+parts[3]), 0o644)
}

var tablesElsewhere = map[string]string{"Generations": "../docs/mutex.md"}

func fillInTables(tables []*table, caption string) (err error) {
	byBenchmark := map[string][]*table{}
	for _, t := range tables {
		byBenchmark[t.benchmark] = append(byBenchmark[t.benchmark], t)
	}
	for name, tables := range byBenchmark {
		err = errors.Join(err, fillIn(cmp.Or(tablesElsewhere[name], docFile), name, func(against string) (text string) {
			for _, t := range tables {
				text += "\n" + t.markdown(against)
			}
			return fmt.Sprintf("%s\n<sub>Benchmark%s: %s.</sub>\n", text, name, caption)
		}))
	}
	return err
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
