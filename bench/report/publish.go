package main

import (
	"cmp"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
)

const (
	benchmarksFile = "../docs/benchmarks.md"
	designFile     = "../docs/design.md"
	chartFile      = "../docs/add.svg"
	readmeFile     = "../README.md"
)

// A comparison is a row's result.
type comparison struct {
	ours, peer figure
	peerName   string
}

// measured keeps the README's figures the same as those on the page.
var measured = map[row]comparison{}

func (r row) compare() (comparison, error) {
	r.label = ""
	if c, ok := measured[r]; ok {
		return c, nil
	}
	log.Print(r.benchmark)
	at := place{r.benchmark, cmp.Or(r.unit, nanoseconds), cmp.Or(r.ours, "ours")}
	all, err := measure(at.benchmark, at.unit, append([]string{at.impl}, strings.Fields(r.peers)...))
	if err != nil {
		return comparison{}, err
	}
	c := comparison{ours: all.figures[at]}
	if peer, ok := all.bestPeer(at); ok {
		c.peer = all.figures[peer]
		c.peerName = cmp.Or(peerNames[peer.impl], peer.impl)
	}
	measured[r] = c
	return c, nil
}

// cells returns our figure, the best peer's with its name, and the gain.
// They are empty for the zero row.
func (r row) cells() ([]string, error) {
	if r == (row{}) {
		return make([]string, 3), nil
	}
	c, err := r.compare()
	if err != nil || c.peerName == "" {
		return []string{c.ours.format(r.unit), "", ""}, err
	}
	return []string{c.ours.format(r.unit), c.peer.format(r.unit) + ", " + c.peerName, gain(c.ours, c.peer)}, nil
}

// A step makes the table with its name, for a file.
type step struct {
	name, file string
	table      func() (string, error)
}

func publish(wanted *regexp.Regexp) error {
	var steps []step
	for _, t := range tables {
		steps = append(steps, step{t.name, benchmarksFile, t.markdown})
	}
	steps = append(steps, step{"Generations", designFile, generationsTable}, step{"headline", readmeFile, headlineTable})
	for _, s := range steps {
		if !wanted.MatchString(s.name) {
			continue
		}
		text, err := s.table()
		if err != nil {
			return err
		}
		err = cmp.Or(fillIn(s.file, s.name, text), replace(s.file, `(<!-- machine -->)[^<]*`, caption()))
		if err != nil {
			return err
		}
	}
	if !wanted.MatchString("chart") {
		return nil
	}
	svg, err := chart()
	if err != nil {
		return err
	}
	return os.WriteFile(chartFile, []byte(svg), 0o644)
}

func (t table) markdown() (string, error) {
	text := tableLine("Workload", "Ours", "Best peer", "Gain") + tableLine("---", "--:", "---", "--:")
	for _, r := range t.rows {
		cells, err := r.cells()
		if err != nil {
			return "", err
		}
		text += tableLine(append([]string{r.label}, cells...)...)
	}
	return text, nil
}

func headlineTable() (string, error) {
	text := tableLine("Workload", "One call, alone", "Contended", "Best peer, contended", "Gain", "Memory") +
		tableLine("---", "--:", "--:", "---", "--:", "--:")
	for _, h := range headlines {
		alone, aloneErr := h.alone.cells()
		contended, contendedErr := h.contended.cells()
		if err := cmp.Or(aloneErr, contendedErr); err != nil {
			return "", err
		}
		memory := h.fixedMemory
		if memory == "" {
			measured, err := h.memory.compare()
			if err != nil {
				return "", err
			}
			memory = measured.ours.format(bytesEach)
		}
		text += tableLine(slices.Concat([]string{h.label, alone[0]}, contended, []string{memory})...)
	}
	return text, nil
}

func generationsTable() (string, error) {
	impls := []string{"ours-park", "ours-spin", "ours-handoff"}
	text := tableLine("8 goroutines", "Parks", "Also spins", "Also hands off") + tableLine("---", "--:", "--:", "--:")
	for _, r := range generations {
		all, err := measure(r.benchmark, nanoseconds, impls)
		if err != nil {
			return "", err
		}
		cells := []string{r.label}
		for _, impl := range impls {
			cells = append(cells, all.figures[place{r.benchmark, nanoseconds, impl}].format(nanoseconds))
		}
		text += tableLine(cells...)
	}
	return text, nil
}
