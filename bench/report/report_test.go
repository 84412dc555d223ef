package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

func TestOnlySettledFiguresGetAMedianAndAGain(t *testing.T) {
	var rounds strings.Builder
	for _, line := range [][4]float64{{10, 20, 10.5, 30}, {10, 20, 9.5, 40}, {10, 20, 11, 50}, {10, 20, 10, 60}, {10, 20, 10, 70}, {10, 20, 10, 900}} {
		for i, impl := range []string{"ours", "steady", "level", "erratic"} {
			fmt.Fprintf(&rounds, "BenchmarkX/impl=%s-2 100 %v ns/op\n", impl, line[i])
		}
	}
	r, err := summarise([]byte(rounds.String()))
	testkit.Equal(t, "the error", err, nil)
	of := func(impl string) figure { return r.figures[place{"X", nanoseconds, impl}] }

	testkit.Equal(t, "a steady figure", of("steady").format(nanoseconds), "20.0 ns")
	testkit.Equal(t, "an erratic one", of("erratic").format(nanoseconds), "30.0–900 ns")
	testkit.Equal(t, "the gain over a steady peer", gain(of("ours"), of("steady")), "2.0x")
	testkit.Equal(t, "over a level one", gain(of("ours"), of("level")), "~")
	testkit.Equal(t, "over an erratic one", gain(of("ours"), of("erratic")), "3.0x–90x")
}
