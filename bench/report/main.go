// Report runs the benchmarks and rewrites the tables of docs/benchmarks.md.
//
// Usage, in bench/:
//
//	go run ./report [-run regexp] [-rounds 6] [-benchtime 100ms] [-n]
//
// It ends by listing each row's ratio to its best peer, worst first.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
)

const (
	resultsFile = "results.txt"
	docFile     = "../docs/benchmarks.md"
)

func main() {
	log.SetFlags(0)
	pattern := flag.String("run", ".", "run only the benchmarks that match this `regexp`")
	rounds := flag.Int("rounds", 6, "how many times each implementation takes its turn")
	benchtime := flag.String("benchtime", "100ms", "the length of a turn")
	dryRun := flag.Bool("n", false, "print the tables, and change no document")
	flag.Parse()

	if err := report(*pattern, *rounds, *benchtime, *dryRun); err != nil {
		log.Fatal("report: ", err)
	}
}

func report(pattern string, rounds int, benchtime string, dryRun bool) error {
	if err := runRounds(pattern, rounds, benchtime); err != nil {
		return err
	}
	tables, err := summarise(resultsFile)
	if err != nil {
		return err
	}
	if dryRun {
		for _, t := range tables {
			fmt.Printf("%s\n%s\n", t.benchmark, t.markdown(""))
		}
		return nil
	}
	doc, err := os.ReadFile(docFile)
	if err != nil {
		return err
	}
	text, err := fillIn(string(doc), tables, caption(rounds, benchtime))
	if err != nil {
		return err
	}
	fmt.Print(worstFirst(tables))
	return os.WriteFile(docFile, []byte(text), 0o644)
}
