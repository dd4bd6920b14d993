package main

import (
	"log"
	"os"

	"example.com/orders"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
)

func main() {
	temporal, err := client.Dial(client.Options{HostPort: os.Getenv("TEMPORAL_ADDRESS")})
	if err != nil {
		log.Fatal(err)
	}
	defer temporal.Close()

	w := worker.New(temporal, orders.TaskQueue, worker.Options{})
	w.RegisterWorkflow(orders.PlaceOrder)
	w.RegisterActivity(&orders.Shop{URL: os.Getenv("SHOP_URL")})
	if err := w.Run(worker.InterruptCh()); err != nil {
		log.Fatal(err)
	}
}
