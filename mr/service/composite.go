package service

import (
	"context"
	"errors"
	"slices"
)

// NewComposite returns a service that inits and starts its children in order,
// and stops them in reverse, going on past errors. A child that fails, at any
// time, fails the composite with the same cause.
func NewComposite(name string, children ...Service) *Lifecycle {
	inOrder := func(move func(Service, context.Context) error) func(context.Context) error {
		return func(ctx context.Context) error {
			for _, child := range children {
				if err := move(child, ctx); err != nil {
					return err
				}
			}
			return nil
		}
	}
	var composite *Lifecycle
	composite = New(name, Hooks{
		Init:  inOrder(Service.Init),
		Start: inOrder(Service.Start),
		Stop: func() error {
			var errs []error
			for _, child := range slices.Backward(children) {
				errs = append(errs, child.Stop())
				<-child.Done() // Another goroutine may be the one that stops it.
				composite.record(child.Err())
			}
			return errors.Join(errs...)
		},
	})
	for _, child := range children {
		child.Listen(func(state State) {
			if err := child.Err(); state == Stopped && err != nil {
				composite.RequestStop(err)
			}
		})
	}
	return composite
}
