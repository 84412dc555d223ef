package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A table is one benchmark's results in one unit. Less is better in every unit.
type table struct {
	benchmark, unit string
	rows, impls     []string // in the order that they ran
	figures         map[place]figure
}

type place struct{ row, impl string }

type figure struct {
	median float64
	spread string // benchstat's 95% confidence interval
}

var benchmarkName = regexp.MustCompile(`^(\w+)/(.*)/impl=(.*?)(-\d+)?$`)

// summarise has benchstat reduce the rounds, and sorts its lines into tables.
func summarise(file string) (tables []*table, err error) {
	out, err := output("go", "tool", "benchstat", "-format", "csv", file)
	if err != nil {
		return nil, err
	}
	reader := csv.NewReader(bytes.NewReader(out))
	reader.FieldsPerRecord = -1
	records, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	var unit string
	for _, record := range records {
		if len(record) == 3 && record[2] == "CI" {
			unit = record[1]
		} else if name := benchmarkName.FindStringSubmatch(record[0]); name != nil {
			median, err := strconv.ParseFloat(record[1], 64)
			if err != nil {
				return nil, err
			}
			i := slices.IndexFunc(tables, func(t *table) bool { return t.benchmark == name[1] && t.unit == unit })
			if i < 0 {
				i, tables = len(tables), append(tables, &table{benchmark: name[1], unit: unit, figures: map[place]figure{}})
			}
			tables[i].put(place{strings.ReplaceAll(name[2], "/", ", "), name[3]}, figure{median, record[2]})
		}
	}
	return tables, nil
}

func (t *table) put(at place, f figure) {
	t.figures[at] = f
	if !slices.Contains(t.rows, at.row) {
		t.rows = append(t.rows, at.row)
	}
	if !slices.Contains(t.impls, at.impl) {
		t.impls = append(t.impls, at.impl)
		slices.SortStableFunc(t.impls, func(a, b string) int { return role(a) - role(b) })
	}
}

const (
	ours = iota
	peer
	floor
)

func role(impl string) int {
	switch {
	case strings.HasPrefix(impl, "ours"):
		return ours
	case strings.HasPrefix(impl, "floor"):
		return floor
	}
	return peer
}

// A ratio says how many times better than a peer one of ours is.
type ratio struct {
	place
	peer  string
	times float64
}

// ratios compares each of ours in a row with the named peer, or else the best.
func (t *table) ratios(row, against string) (ratios []ratio) {
	median := func(impl string) float64 { return t.figures[place{row, impl}].median }
	if against == "" {
		for _, impl := range t.impls {
			if role(impl) == peer && median(impl) > 0 && (against == "" || median(impl) < median(against)) {
				against = impl
			}
		}
	}
	for _, impl := range t.impls {
		if role(impl) == ours && median(impl) > 0 && median(against) > 0 {
			ratios = append(ratios, ratio{place{row, impl}, against, median(against) / median(impl)})
		}
	}
	return ratios
}

func worstFirst(tables []*table) string {
	var all []ratio
	for _, t := range tables {
		for _, row := range t.rows {
			for _, r := range t.ratios(row, "") {
				r.row = fmt.Sprintf("%s %s (%s)", t.benchmark, row, t.unit)
				all = append(all, r)
			}
		}
	}
	slices.SortFunc(all, func(a, b ratio) int { return cmp.Compare(a.times, b.times) })
	var list strings.Builder
	for _, r := range all {
		fmt.Fprintf(&list, "%8.2fx  %s: %s against %s\n", r.times, r.row, r.impl, r.peer)
	}
	return list.String()
}
