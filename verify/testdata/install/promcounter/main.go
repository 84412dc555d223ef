// This program reads 8000 through Prometheus's client.
package main

import (
	"fmt"
	"log"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/promcounter"
)

func main() {
	var c atomiccounter.Int64
	registry := prometheus.NewRegistry()
	registry.MustRegister(promcounter.Int64(&c, prometheus.CounterOpts{Name: "n_total"}))
	for range 8000 {
		c.Inc()
	}
	families, err := registry.Gather()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(families[0].Metric[0].Counter.GetValue(), "on", atomiccounter.Implementation())
}
