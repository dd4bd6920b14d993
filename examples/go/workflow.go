// Package orders reserves an order's stock and charges for it, or else undoes both.
package orders

import (
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

const TaskQueue = "orders"

type Order struct {
	ID    string `json:"id"`
	Cents int    `json:"cents"`
}

func PlaceOrder(ctx workflow.Context, order Order) (err error) {
	var shop *Shop
	var undos []any
	ctx = workflow.WithStartToCloseTimeout(ctx, time.Minute)

	defer func() {
		if err == nil {
			return
		}
		for _, undo := range slices.Backward(undos) {
			err = errors.Join(err, workflow.ExecuteActivity(ctx, undo, order).Get(ctx, nil))
		}
	}()

	steps := workflow.WithRetryPolicy(ctx, temporal.RetryPolicy{MaximumAttempts: 3})
	// Each undo is registered first, since a step that fails may still have had its effect.
	undos = append(undos, shop.ReleaseStock)
	if err := workflow.ExecuteActivity(steps, shop.ReserveStock, order).Get(steps, nil); err != nil {
		return err
	}
	undos = append(undos, shop.RefundCard)
	return workflow.ExecuteActivity(steps, shop.ChargeCard, order).Get(steps, nil)
}
