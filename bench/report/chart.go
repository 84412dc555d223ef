package main

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
)

type bar struct {
	impl, label string
	time        float64
}

var bars = []bar{
	{impl: "ours-local", label: "atomiccounter, Local"},
	{impl: "ours", label: "atomiccounter"},
	{impl: "ours-generic", label: "atomiccounter, generic tier"},
	{impl: "model-mhash", label: "M-hash, 4 KB a counter (model)"},
	{impl: "model-pinstore", label: "proposed sync.Counter (model)"},
	{impl: "xsync", label: "xsync.Counter"},
	{impl: "atomic", label: "atomic.Int64"},
	{impl: "mutex", label: "sync.Mutex"},
}

// chart draws a bar for each way to add to one counter, as SVG.
func chart() (string, error) {
	const benchmark = "Add/goroutines=16"
	var impls []string
	for _, b := range bars {
		impls = append(impls, b.impl)
	}
	r, err := measure(benchmark, nanoseconds, impls)
	if err != nil {
		return "", err
	}
	for i := range bars {
		bars[i].time = r.figures[place{benchmark, nanoseconds, bars[i].impl}].median
	}
	slices.SortFunc(bars, func(a, b bar) int { return cmp.Compare(a.time, b.time) })

	const width, left, longest, top, pitch = 720, 230, 420, 48, 26
	height := top + pitch*len(bars) + 30
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%%" height="100%%" rx="6" fill="#fff"/>
<text x="16" y="28" font-size="15" font-weight="bold">16 goroutines add to one counter: median wall time for each add</text>
`, width, height)
	for i, b := range bars {
		y := top + pitch*i
		length := longest * b.time / bars[len(bars)-1].time
		colour := "#afb8c1"
		if isOurs(b.impl) {
			colour = "#0969da"
		}
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.1f" height="18" fill="%s"/><text x="%.1f" y="%d">%s ns</text>`+"\n",
			left-8, y+14, b.label, left, y, length, colour, left+length+6, y+14, threeDigits(b.time))
	}
	fmt.Fprintf(&svg, `<text x="16" y="%d" font-size="11" fill="#59636e">%s</text>`+"\n</svg>\n", height-12, html.EscapeString(caption()))
	return svg.String(), nil
}
