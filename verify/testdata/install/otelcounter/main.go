// This program reads 8000 through OpenTelemetry's SDK.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/otelcounter"
)

func main() {
	var c atomiccounter.Int64
	reader := sdk.NewManualReader()
	_, err := otelcounter.Int64(sdk.NewMeterProvider(sdk.WithReader(reader)).Meter("m"), &c, otelcounter.Opts{Name: "n"})
	for range 8000 {
		c.Inc()
	}
	var collected metricdata.ResourceMetrics
	if err := errors.Join(err, reader.Collect(context.Background(), &collected)); err != nil {
		log.Fatal(err)
	}
	gauge := collected.ScopeMetrics[0].Metrics[0].Data.(metricdata.Gauge[int64])
	fmt.Println(gauge.DataPoints[0].Value, "on", atomiccounter.Implementation())
}
