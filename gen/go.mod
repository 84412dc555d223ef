module github.com/atomiccounter/atomiccounter/gen

go 1.24.0

require (
	github.com/mmcloughlin/avo v0.6.0
	github.com/atomiccounter/atomiccounter v0.0.0
	golang.org/x/tools v0.38.0
)

require (
	golang.org/x/mod v0.29.0 // indirect
	golang.org/x/sync v0.17.0 // indirect
)

replace github.com/atomiccounter/atomiccounter => ../
