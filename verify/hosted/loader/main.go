// Loader runs the plugin that its argument names.
package main

import (
	"fmt"
	"log"
	"os"
	"plugin"
)

func main() {
	loaded, err := plugin.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	run, err := loaded.Lookup("Run")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.(func() string)())
}
