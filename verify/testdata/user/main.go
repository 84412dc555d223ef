// User instantiates the generic types, and imports nothing that they use.
package main

import "github.com/atomiccounter/atomiccounter/striped"

var counts striped.Map[string]

func main() {
	counts.Add("key", 1)
}
