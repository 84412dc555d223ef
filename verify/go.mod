module github.com/atomiccounter/atomiccounter/verify

go 1.24.0

require (
	github.com/anishathalye/porcupine v1.3.1
	github.com/atomiccounter/atomiccounter v0.0.0
)

require (
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	golang.org/x/sys v0.41.0 // indirect
)

replace github.com/atomiccounter/atomiccounter => ../
