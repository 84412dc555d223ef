// Report runs the benchmarks that the docs publish, and rewrites their tables. With -sweep
// it changes no document, and instead lists every benchmark's ratio to its best peer, worst
// first.
//
// Usage, in bench/:
//
//	go run ./report [-run regexp] [-rounds 18] [-benchtime 100ms]
//	go run ./report -sweep [-run regexp] [-rounds 6] [-benchtime 100ms]
package main

import (
	"cmp"
	"flag"
	"log"
	"os"
	"regexp"
)

var (
	sweeping   = flag.Bool("sweep", false, "run every benchmark on both tiers, and print the ratios")
	pattern    = flag.String("run", ".", "only the tables, or with -sweep the benchmarks, whose names match this `regexp`")
	mostRounds = flag.Int("rounds", 0, "the most rounds for a row that will not settle (default 18, or 6 with -sweep)")
	benchtime  = flag.String("benchtime", "100ms", "the length of an implementation's turn in a round")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	err := report()
	if err != nil {
		log.Fatal("report: ", err)
	}
}

func report() error {
	wanted, err := regexp.Compile(*pattern)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "report")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	err = compileAll(dir)
	if err != nil {
		return err
	}
	if *sweeping {
		*mostRounds = cmp.Or(*mostRounds, leastRounds)
		return sweep()
	}
	*mostRounds = cmp.Or(*mostRounds, 3*leastRounds)
	return publish(wanted)
}
