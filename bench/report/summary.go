package main

import (
	"bytes"
	"encoding/csv"
	"math"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A place names a figure: a benchmark without its impl, a unit and an implementation.
type place struct{ benchmark, unit, impl string }

// Results are figures, and their places in the order that they ran. Less is better in all.
type results struct {
	places  []place
	figures map[place]figure
}

// A figure is in nanoseconds or bytes.
type figure struct {
	median      float64
	spread      float64 // benchstat's 95% confidence interval, as a fraction of the median
	least, most float64 // of the rounds
}

// A figure with a wider interval than this is given as a range.
const settledSpread = 0.25

func (f figure) settled() bool { return f.spread <= settledSpread }

func (f figure) interval() (low, high float64) {
	if !f.settled() {
		return f.least, f.most
	}
	return max(f.least, f.median*(1-f.spread)), min(f.most, f.median*(1+f.spread))
}

func (f figure) overlaps(other figure) bool {
	low, high := f.interval()
	otherLow, otherHigh := other.interval()
	return low <= otherHigh && otherLow <= high
}

var benchmarkName = regexp.MustCompile(`^(?:Benchmark)?(.*)/impl=(.*?)(-\d+)?$`)

// summarise has benchstat reduce the output of some rounds.
func summarise(rounds []byte) (results, error) {
	benchstat := exec.Command("go", "tool", "benchstat", "-format", "csv", "-")
	benchstat.Stdin = bytes.NewReader(rounds)
	out, err := output(benchstat)
	if err != nil {
		return results{}, err
	}
	reader := csv.NewReader(bytes.NewReader(out))
	reader.FieldsPerRecord = -1
	records, err := reader.ReadAll()
	if err != nil {
		return results{}, err
	}

	r := results{figures: map[place]figure{}}
	samples := samplesIn(rounds)
	var unit string
	for _, record := range records {
		if len(record) == 3 && record[2] == "CI" {
			unit = record[1]
		}
		name := benchmarkName.FindStringSubmatch(record[0])
		if name == nil {
			continue
		}
		median, err := strconv.ParseFloat(record[1], 64)
		if err != nil {
			return results{}, err
		}
		percent, err := strconv.ParseFloat(strings.TrimSuffix(record[2], "%"), 64)
		if err != nil { // there were too few rounds for an interval
			percent = math.Inf(1)
		}
		at := place{name[1], strings.Replace(unit, "sec/", "ns/", 1), name[2]}
		if at.unit != unit {
			median *= 1e9
		}
		r.places = append(r.places, at)
		r.figures[at] = figure{median, percent / 100, slices.Min(samples[at]), slices.Max(samples[at])}
	}
	return r, nil
}

// samplesIn returns each round's own figure, which benchstat does not give.
func samplesIn(rounds []byte) map[place][]float64 {
	samples := map[place][]float64{}
	for line := range strings.Lines(string(rounds)) {
		fields := strings.Fields(line)
		if len(fields) < 4 {
			continue
		}
		name := benchmarkName.FindStringSubmatch(fields[0])
		for i := 2; name != nil && i+1 < len(fields); i += 2 {
			value, _ := strconv.ParseFloat(fields[i], 64) // benchstat has read it
			at := place{name[1], fields[i+1], name[2]}
			samples[at] = append(samples[at], value)
		}
	}
	return samples
}

func isOurs(impl string) bool { return strings.HasPrefix(impl, "ours") }

// A floor does not do the same job, and is no peer.
func isFloor(impl string) bool { return strings.HasPrefix(impl, "floor") }

// bestPeer returns the peer with the least figure beside ours, or false if there is none.
func (r results) bestPeer(ours place) (best place, ok bool) {
	for _, at := range r.places {
		beside := at.benchmark == ours.benchmark && at.unit == ours.unit
		if beside && !isOurs(at.impl) && !isFloor(at.impl) && (!ok || r.figures[at].median < r.figures[best].median) {
			best = at
			ok = true
		}
	}
	return best, ok
}
