package otelcounter_test

import (
	"context"
	"fmt"
	"log"

	"go.opentelemetry.io/otel/attribute"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/otelcounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

func ExampleOpts() {
	reader := sdk.NewManualReader()
	meter := sdk.NewMeterProvider(sdk.WithReader(reader)).Meter("shop")

	var hits atomiccounter.Int64
	if _, err := otelcounter.Int64(meter, &hits, otelcounter.Opts{Name: "cache.hits", Counter: true}); err != nil {
		log.Fatal(err)
	}
	hits.Inc()

	var collected metricdata.ResourceMetrics
	if err := reader.Collect(context.Background(), &collected); err != nil {
		log.Fatal(err)
	}
	m := collected.ScopeMetrics[0].Metrics[0]
	fmt.Println(m.Name, m.Data.(metricdata.Sum[int64]).DataPoints[0].Value)
	// Output: cache.hits 1
}

func ExampleProducer() {
	var histograms otelcounter.Producer
	reader := sdk.NewManualReader(sdk.WithProducer(&histograms))
	sdk.NewMeterProvider(sdk.WithReader(reader))

	latency, err := striped.NewHistogram([]float64{0.01, 0.1})
	if err != nil {
		log.Fatal(err)
	}
	route := []attribute.KeyValue{attribute.String("http.route", "/users")}
	if err := histograms.Histogram(latency, otelcounter.Opts{Name: "latency", Unit: "s", Attributes: route}); err != nil {
		log.Fatal(err)
	}
	latency.Observe(0.05)

	var collected metricdata.ResourceMetrics
	if err := reader.Collect(context.Background(), &collected); err != nil {
		log.Fatal(err)
	}
	m := collected.ScopeMetrics[0].Metrics[0]
	fmt.Println(m.Name, m.Data.(metricdata.Histogram[float64]).DataPoints[0].BucketCounts)
	// Output: latency [0 1 0]
}
