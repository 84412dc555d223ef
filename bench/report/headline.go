package main

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
)

// The README's table. Each is a row that the goals name, against the peer that
// users would otherwise reach for.
var headlines = []struct{ label, benchmark, row, ours, peer, peerLabel string }{
	{"`Int64.Add`", "Add", "goroutines=8", "ours", "atomic", "`atomic.Int64`"},
	{"`Int64.Add`", "Add", "goroutines=8", "ours", "xsync", "xsync.Counter"},
	{"`Int64.Add`, generic tier", "Add", "goroutines=8", "ours-generic", "xsync", "xsync.Counter"},
	{"`Histogram.Observe`", "Histogram", "bounds=11, goroutines=16", "ours", "prometheus", "Prometheus's client"},
	{"Four metrics for a request", "Request", "request, goroutines=16", "ours", "prometheus", "Prometheus's client"},
	{"`Queue`, 8 to 8", "Queue", "bytes=8, work=0s, 8-to-8", "ours", "channel", "A channel"},
	{"`Stack`", "Stack", "bytes=8, work=0s, goroutines=8", "ours", "mutex", "A locked slice"},
	{"`Mutex`", "Mutex", "goroutines=8", "ours", "sync", "`sync.Mutex`"},
}

// nanoseconds returns the median time of an implementation in a row.
func nanoseconds(tables []*table, benchmark, row, impl string) float64 {
	i := slices.IndexFunc(tables, func(t *table) bool { return t.benchmark == benchmark && t.unit == "sec/op" })
	return 1e9 * tables[i].figures[place{row, impl}].median
}

func headline(tables []*table, caption string) string {
	var text strings.Builder
	text.WriteString("\n| Contended | ns/op | Against | ns/op | Gain |\n| --- | --: | --- | --: | --: |\n")
	for _, h := range headlines {
		ours, peer := nanoseconds(tables, h.benchmark, h.row, h.ours), nanoseconds(tables, h.benchmark, h.row, h.peer)
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %.1fx |\n", h.label, threeDigits(ours), h.peerLabel, threeDigits(peer), peer/ours)
	}
	return fmt.Sprintf("%s\n<sub>%s.</sub>\n", &text, caption)
}

// chart draws a bar for each way to add to one counter, as SVG.
func chart(tables []*table, caption string) string {
	type bar struct {
		impl, label string
		time        float64
	}
	bars := []bar{
		{impl: "ours", label: "atomiccounter"},
		{impl: "ours-generic", label: "atomiccounter, generic tier"},
		{impl: "model-mhash", label: "M-hash, 4 KB a counter (model)"},
		{impl: "model-pinstore", label: "proposed sync.Counter (model)"},
		{impl: "model-longadder", label: "LongAdder (model)"},
		{impl: "xsync", label: "xsync.Counter"},
		{impl: "atomic", label: "atomic.Int64"},
		{impl: "mutex", label: "sync.Mutex"},
	}
	for i := range bars {
		bars[i].time = nanoseconds(tables, "Add", "goroutines=8", bars[i].impl)
	}
	slices.SortFunc(bars, func(a, b bar) int { return cmp.Compare(a.time, b.time) })

	const width, left, longest, top, pitch = 720, 230, 420, 48, 26
	height := top + pitch*len(bars) + 30
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%%" height="100%%" rx="6" fill="#fff"/>
<text x="16" y="28" font-size="15" font-weight="bold">Add from 8 goroutines: shorter is faster</text>
`, width, height)
	for i, b := range bars {
		y, length, colour := top+pitch*i, longest*b.time/bars[len(bars)-1].time, "#afb8c1"
		if role(b.impl) == ours {
			colour = "#0969da"
		}
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.1f" height="18" fill="%s"/><text x="%.1f" y="%d">%s ns</text>`+"\n",
			left-8, y+14, b.label, left, y, length, colour, left+length+6, y+14, threeDigits(b.time))
	}
	fmt.Fprintf(&svg, `<text x="16" y="%d" font-size="11" fill="#59636e">%s</text>`+"\n</svg>\n", height-12, html.EscapeString(caption))
	return svg.String()
}
