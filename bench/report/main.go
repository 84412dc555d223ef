// Report runs the benchmarks and rewrites the tables of docs/benchmarks.md. A full
// run also rewrites the README's table and chart.
//
// Usage, in bench/:
//
//	go run ./report [-run regexp] [-rounds 6] [-benchtime 100ms] [-n] [-reuse]
//
// It ends by listing each row's ratio to its best peer, worst first.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
)

const (
	resultsFile = "results.txt"
	docFile     = "../docs/benchmarks.md"
	chartFile   = "../docs/add.svg"
	readmeFile  = "../README.md"
)

var (
	pattern   = flag.String("run", "", "run only the benchmarks that match this `regexp`")
	rounds    = flag.Int("rounds", 6, "how many times each implementation takes its turn")
	benchtime = flag.String("benchtime", "100ms", "the length of a turn")
	dryRun    = flag.Bool("n", false, "print the tables, and change no document")
	reuse     = flag.Bool("reuse", false, "run nothing, and tabulate the last run; give its other flags again")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := report(); err != nil {
		log.Fatal("report: ", err)
	}
}

func report() error {
	if !*reuse {
		if err := runRounds(cmp.Or(*pattern, "."), *rounds, *benchtime); err != nil {
			return err
		}
	}
	tables, err := summarise(resultsFile)
	if err != nil {
		return err
	}
	if *dryRun {
		for _, t := range tables {
			fmt.Printf("%s\n%s\n", t.benchmark, t.markdown(""))
		}
		return nil
	}
	fmt.Print(worstFirst(tables))
	caption := caption(*rounds, *benchtime)
	if err := fillInTables(tables, caption); err != nil || *pattern != "" {
		return err
	}
	return errors.Join(
		fillIn(readmeFile, "headline", func(string) string { return headline(tables, caption) }),
		os.WriteFile(chartFile, []byte(chart(tables, caption)), 0o644))
}
