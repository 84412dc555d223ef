// Server is a small HTTP server that measures itself with atomiccounter.
//
// Usage:
//
//	go run . [-addr 127.0.0.1:8080] [-limit 256]
//
// It answers /hello/NAME and /slow, and shows its metrics at /metrics and
// /debug/vars. On an interrupt it finishes the requests that have begun.
package main

import (
	"context"
	"expvar"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	log.SetFlags(0)
	addr := flag.String("addr", "127.0.0.1:8080", "the `address` to listen on")
	limit := flag.Int64("limit", 256, "how many requests may run at once")
	flag.Parse()
	if *limit < 1 {
		log.Fatal("server: -limit must be at least 1")
	}
	slots.SetLimit(*limit)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal("server: ", err)
	}
	log.Printf("listening on http://%s", listener.Addr())
	err = serve(ctx, listener, routes())
	if err != nil {
		log.Fatal("server: ", err)
	}
	log.Printf("served %v requests", &requests)
}

func routes() http.Handler {
	app := http.NewServeMux()
	app.HandleFunc("GET /hello/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		fmt.Fprintf(w, "Hello, %s.\n", r.PathValue("name"))
	})
	app.HandleFunc("GET /slow", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(250 * time.Millisecond)
		fmt.Fprintln(w, "Done.")
	})

	// The metrics stay outside the limit, so that they show an overload.
	all := http.NewServeMux()
	all.Handle("GET /metrics", prometheusHandler())
	all.Handle("GET /debug/vars", expvar.Handler())
	all.Handle("/", instrument(app))
	return all
}

// serve runs until ctx is done, and then waits for the requests in flight.
func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 5 * time.Second, IdleTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		return server.Shutdown(ctx)
	}
}
