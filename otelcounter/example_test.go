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

func byRoute(route string) []attribute.KeyValue {
	return []attribute.KeyValue{attribute.String("http.route", route)}
}

// A meter observes a Vec of numbers.
func ExampleObservable() {
	reader := sdk.NewManualReader()
	meter := sdk.NewMeterProvider(sdk.WithReader(reader)).Meter("shop")

	largest := striped.NewVec[string, striped.Max](100, nil)
	if _, err := otelcounter.Vec(meter, largest, otelcounter.Opts{Name: "body.largest"}, byRoute); err != nil {
		log.Fatal(err)
	}
	largest.Get("/upload").Observe(512)

	var collected metricdata.ResourceMetrics
	if err := reader.Collect(context.Background(), &collected); err != nil {
		log.Fatal(err)
	}
	fmt.Println(collected.ScopeMetrics[0].Metrics[0].Data.(metricdata.Gauge[int64]).DataPoints[0].Value)
	// Output: 512
}

// A Vec of sketches goes through a Producer, which a reader takes with WithProducer.
func ExampleDistribution() {
	producer := &otelcounter.Producer{Deltas: true}
	latency := striped.NewVec[string, striped.Sketch](100, nil)
	if err := otelcounter.HistogramVec(producer, latency, otelcounter.Opts{Name: "latency", Unit: "s"}, byRoute); err != nil {
		log.Fatal(err)
	}
	latency.Get("/users").Observe(0.25)

	scopes, _ := producer.Produce(context.Background())
	data := scopes[0].Metrics[0].Data.(metricdata.ExponentialHistogram[float64])
	fmt.Println(data.Temporality, data.DataPoints[0].Sum)
	// Output: DeltaTemporality 0.25
}
