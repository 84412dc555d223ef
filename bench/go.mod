module github.com/atomiccounter/atomiccounter/bench

go 1.26.0

require (
	github.com/klauspost/cpuid/v2 v2.4.2
	github.com/puzpuzpuz/xsync/v4 v4.6.0
	github.com/atomiccounter/atomiccounter v0.0.0
)

require (
	github.com/aclements/go-moremath v0.0.0-20210112150236-f10218a38794 // indirect
	golang.org/x/perf v0.0.0-20260929162123-406019bb8b68 // indirect
	golang.org/x/sys v0.48.0 // indirect
)

replace github.com/atomiccounter/atomiccounter => ../

tool golang.org/x/perf/cmd/benchstat
