package main

import (
	"cmp"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"strings"
)

func sweep() error {
	names, err := output(exec.Command(builds[""].binary, "-test.list", *pattern))
	if err != nil {
		return err
	}
	var rounds []byte
	for name := range strings.FieldsSeq(string(names)) {
		log.Print(name)
		for range *mostRounds {
			for _, tier := range []string{"", "ours-generic"} {
				lines, err := builds[tier].run("^" + name + "$")
				if err != nil {
					return err
				}
				rounds = append(rounds, lines...)
			}
		}
	}
	r, err := summarise(rounds)
	if err != nil {
		return err
	}
	fmt.Println(caption())
	printWorstFirst(r)
	return nil
}

// printWorstFirst ends with the figures that have no peer.
func printWorstFirst(r results) {
	type line struct {
		ratio float64
		text  string
	}
	var compared, alone []line
	for _, at := range r.places {
		if !isOurs(at.impl) {
			continue
		}
		ours := r.figures[at]
		text := fmt.Sprintf("%s (%s): %s %s", at.benchmark, at.unit, at.impl, ours.format(at.unit))
		peer, ok := r.bestPeer(at)
		if !ok {
			alone = append(alone, line{text: strings.Repeat(" ", 8) + text})
			continue
		}
		theirs := r.figures[peer]
		text = fmt.Sprintf("%6s  %s, %s %s", gain(ours, theirs), text, peer.impl, theirs.format(at.unit))
		compared = append(compared, line{theirs.median / ours.median, text})
	}
	slices.SortFunc(compared, func(a, b line) int { return cmp.Compare(a.ratio, b.ratio) })
	for _, l := range append(compared, alone...) {
		fmt.Println(l.text)
	}
}
