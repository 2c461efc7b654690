package service_test

import (
	"context"
	"errors"
	"fmt"

	"mapreduce/mr/service"
)

func ExampleNewComposite() {
	part := func(name string) service.Service {
		return service.New(name, service.Hooks{
			Start: func(context.Context) error { fmt.Println("start", name); return nil },
			Stop:  func() error { fmt.Println("stop", name); return nil },
		})
	}
	app := service.NewComposite("app", part("store"), part("server"))
	app.Listen(func(state service.State) { fmt.Println("app is", state) })

	ctx := context.Background()
	if err := errors.Join(app.Init(ctx), app.Start(ctx), app.Stop()); err != nil {
		fmt.Println(err)
	}
	// Output:
	// app is INITED
	// start store
	// start server
	// app is STARTED
	// stop server
	// stop store
	// app is STOPPED
}

func ExampleNew() {
	store := service.New("store", service.Hooks{
		Init: func(context.Context) error { return errors.New("no room") },
	})
	fmt.Println(store.Init(context.Background()), store.State())
	fmt.Println(store.Start(context.Background()))
	// Output:
	// no room STOPPED
	// service store: invalid life cycle move from STOPPED to STARTED
}
