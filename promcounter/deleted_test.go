//go:build go1.25

package promcounter_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomiccounter/atomiccounter/promcounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

func TestFlushedMapLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m striped.Map[string]
		registry := register(
			promcounter.Map(&m, counter{Name: "adds_total"}, []string{"key"}, itself),
			promcounter.Map(&m, gauge{Name: "level"}, []string{"key"}, itself),
		)
		for second := 1; second <= 60; second++ {
			m.Add("a", 100)
			m.Delete("a")
			time.Sleep(time.Second)
			if second%15 == 0 {
				_, _ = scrape(registry)
			}
		}
		time.Sleep(time.Minute)
		scrapes(t, registry, `
# TYPE adds_total counter
adds_total{key="a"} 6000
`)
		time.Sleep(time.Second)
		scrapes(t, registry, "\n")
	})
}
