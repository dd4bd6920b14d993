package orders

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Shop has the activities. Its service keeps one reservation and one charge for each order, so a repeat is harmless.
type Shop struct {
	URL string
}

func (shop *Shop) ReserveStock(ctx context.Context, order Order) error {
	return shop.send(ctx, http.MethodPut, "reservations", order)
}

func (shop *Shop) ReleaseStock(ctx context.Context, order Order) error {
	return shop.send(ctx, http.MethodDelete, "reservations", order)
}

func (shop *Shop) ChargeCard(ctx context.Context, order Order) error {
	return shop.send(ctx, http.MethodPut, "charges", order)
}

func (shop *Shop) RefundCard(ctx context.Context, order Order) error {
	return shop.send(ctx, http.MethodDelete, "charges", order)
}

func (shop *Shop) send(ctx context.Context, method, kind string, order Order) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	body, err := json.Marshal(order)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, shop.URL+"/"+kind+"/"+order.ID, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, reply)
	}
	return err
}
