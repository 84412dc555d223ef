// Counterbench measures what atomiccounter gains on this machine.
//
// Usage:
//
//	counterbench [-all] [-time 5s] [-goroutines 1,2,8,64] [-json]
//
// It checks every total. The exit status is 1 if one is wrong, and 2 for a bad
// flag.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxGoroutines = 100_000

type options struct {
	time       time.Duration
	goroutines []int
	json       bool
	contests   []contest
}

func main() {
	progress := io.Discard
	if info, err := os.Stderr.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		progress = os.Stderr
	}
	opts, err := parseFlags(os.Args[1:], os.Stdout)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	exitOn(err, 2)
	exitOn(run(opts, os.Stdout, progress), 1)
}

func exitOn(err error, status int) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "counterbench:", err)
		os.Exit(status)
	}
}

func run(opts options, out, progress io.Writer) error {
	results, err := measureAll(opts, progress)
	if err != nil {
		return err
	}
	report := newReport(results)
	if opts.json {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	}
	_, err = io.WriteString(out, report.table())
	return err
}

func parseFlags(args []string, help io.Writer) (options, error) {
	procs := runtime.GOMAXPROCS(0)
	opts := options{goroutines: []int{1, procs, 4 * procs, 32 * procs}, contests: counterContests}

	flags := flag.NewFlagSet("counterbench", flag.ContinueOnError)
	flags.SetOutput(io.Discard) // an error is one line, without the usage
	all := flags.Bool("all", false, "also compare striped, stack, queue and mutex with the standard library")
	flags.Func("time", "the `duration` of the whole run (default 5s, or 20s with -all)", func(text string) (err error) {
		opts.time, err = time.ParseDuration(text)
		if err != nil || opts.time <= 0 {
			return errors.New("want a duration above zero, such as 5s")
		}
		return nil
	})
	flags.BoolVar(&opts.json, "json", false, "print JSON instead of a table")
	flags.Func("goroutines", "goroutine `counts`, such as 1,8,200 (default 1, and 1, 4 and 32 times GOMAXPROCS)", func(list string) (err error) {
		opts.goroutines, err = parseCounts(list)
		return err
	})
	err := flags.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		flags.SetOutput(help)
		flags.Usage()
		return opts, err
	case err != nil:
		return opts, err
	case flags.NArg() > 0:
		return opts, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case *all:
		opts.contests = slices.Concat(counterContests, otherContests)
		opts.time = cmp.Or(opts.time, 20*time.Second)
	}
	opts.time = cmp.Or(opts.time, 5*time.Second)
	slices.Sort(opts.goroutines)
	opts.goroutines = slices.Compact(opts.goroutines)
	return opts, nil
}

func parseCounts(list string) (counts []int, err error) {
	for field := range strings.SplitSeq(list, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || n < 1 || n > maxGoroutines {
			return nil, fmt.Errorf("want whole numbers from 1 to %d, separated by commas", maxGoroutines)
		}
		counts = append(counts, n)
	}
	return counts, nil
}
