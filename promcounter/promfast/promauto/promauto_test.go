package promauto_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	clients "github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast/promauto"
)

func Example() {
	requests := promauto.NewCounterVec(prometheus.CounterOpts{Name: "requests_total"}, []string{"code"})
	defer prometheus.Unregister(requests)

	requests.WithLabelValues("200").Inc()
	fmt.Println(testutil.GatherAndCount(prometheus.DefaultGatherer, "requests_total"))
	// Output: 1 <nil>
}

func ExampleFactory() {
	registry := prometheus.NewRegistry()
	promauto.With(registry).NewGauge(prometheus.GaugeOpts{Name: "workers"}).Set(4)
	fmt.Println(testutil.ToFloat64(registry))
	// Output: 4
}

func TestEachFunctionRegistersByDefault(t *testing.T) {
	functions := []any{
		promauto.NewCounter, promauto.NewCounterVec, promauto.NewCounterFunc,
		promauto.NewGauge, promauto.NewGaugeVec, promauto.NewGaugeFunc,
		promauto.NewHistogram, promauto.NewHistogramVec,
		promauto.NewSummary, promauto.NewSummaryVec, promauto.NewUntypedFunc,
	}
	testkit.Equal(t, "functions", len(functions), reflect.TypeFor[clients.Factory]().NumMethod())
	for _, function := range functions {
		f := reflect.ValueOf(function)
		var arguments []reflect.Value
		for i := range f.Type().NumIn() {
			arguments = append(arguments, reflect.New(f.Type().In(i)).Elem())
		}
		arguments[0].FieldByName("Name").SetString("name")
		made := f.Call(arguments)[0].Interface().(prometheus.Collector)
		testkit.Equal(t, fmt.Sprintf("a %T is registered", made), prometheus.Unregister(made), true)
		useFreshRegistry(t) // which has not seen the name with other labels
	}
}

func useFreshRegistry(t *testing.T) {
	old := prometheus.DefaultRegisterer
	prometheus.DefaultRegisterer = prometheus.NewRegistry()
	t.Cleanup(func() { prometheus.DefaultRegisterer = old })
}
