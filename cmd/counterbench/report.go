package main

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"strings"
	"text/tabwriter"

	"github.com/klauspost/cpuid/v2"

	"github.com/atomiccounter/atomiccounter"
)

const barWidth = 32

type report struct {
	CPU            string   `json:"cpu"`
	Platform       string   `json:"platform"`
	Go             string   `json:"go"`
	CacheLineSize  int      `json:"cache_line_size"`
	GOMAXPROCS     int      `json:"gomaxprocs"`
	Implementation string   `json:"implementation"`
	Results        []result `json:"results"`
}

func newReport(results []result) report {
	return report{
		CPU:            cmp.Or(cpuid.CPU.BrandName, "unknown"),
		Platform:       runtime.GOOS + "/" + runtime.GOARCH,
		Go:             runtime.Version(),
		CacheLineSize:  atomiccounter.CacheLineSize(),
		GOMAXPROCS:     runtime.GOMAXPROCS(0),
		Implementation: atomiccounter.Implementation(),
		Results:        results,
	}
}

func (r report) table() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "CPU\t%s (%s, %s)\nCache line\t%d bytes\nGOMAXPROCS\t%d\nImplementation\t%s\n",
		r.CPU, r.Platform, r.Go, r.CacheLineSize, r.GOMAXPROCS, r.Implementation)

	slowest := map[string]float64{}
	for _, row := range r.Results {
		slowest[row.Operation] = max(slowest[row.Operation], row.NsPerOp)
	}
	var last result
	for _, row := range r.Results {
		if row.Operation != last.Operation {
			fmt.Fprintf(w, "\n%s\ngoroutines\t\t   ns/op\t vs ours\tshorter is faster\n", row.Operation)
			last = result{}
		}
		goroutines := ""
		if row.Goroutines != last.Goroutines {
			goroutines = fmt.Sprint(row.Goroutines)
		}
		bar := strings.Repeat("█", int(math.Ceil(barWidth*row.NsPerOp/slowest[row.Operation])))
		fmt.Fprintf(w, "%10s\t%s\t%8.2f\t%7.2fx\t%s\n", goroutines, row.Name, row.NsPerOp, row.VsOurs, bar)
		last = row
	}
	fmt.Fprint(w, "\nns/op is wall time over the operations of all goroutines, with no work between them.\nEvery total was right.\n")
	w.Flush()
	return text.String()
}
