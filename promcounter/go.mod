module github.com/atomiccounter/atomiccounter/promcounter

go 1.24.0

require (
	github.com/klauspost/compress v1.17.11
	github.com/prometheus/client_golang v1.21.1
	github.com/prometheus/client_model v0.6.1
	github.com/prometheus/common v0.62.0
	github.com/atomiccounter/atomiccounter v0.0.0-20270104160656-978f5f15ec42
	google.golang.org/protobuf v1.36.1
)

require (
	github.com/beorn7/perks v1.0.1 // indirect
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	github.com/kylelemons/godebug v1.1.0 // indirect
	github.com/munnerz/goautoneg v0.0.0-20191010083416-a7dc8b61c822 // indirect
	github.com/prometheus/procfs v0.15.1 // indirect
	golang.org/x/sys v0.41.0 // indirect
)

replace github.com/atomiccounter/atomiccounter => ../
