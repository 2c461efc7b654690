package worker

import (
	"context"
	"errors"
	"fmt"
	"net/rpc"
	"os"
	"time"

	"mapreduce/mr/event"
	"mapreduce/mr/internal/protocol"
	"mapreduce/mr/service"
)

const (
	redialInterval = 20 * time.Millisecond
	// minPatience is the least time that a coordinator gets to answer, whatever -wait is.
	minPatience = 3 * time.Second
)

// ErrDismissed is wrapped by the error of a worker that was sent away without a success.
var ErrDismissed = errors.New("dismissed")

var errFrozen = errors.New("the coordinator does not answer")

// A link joins a coordinator, sends heartbeats, and joins again if the connection breaks.
type link struct {
	*service.Lifecycle
	config Config
	intro  protocol.JoinArgs
	post   func(event.Event)
	beat   func() protocol.BeatArgs
	// client stays open until Stop: a coordinator takes its closing to mean
	// that the attempt's processes are gone.
	client *rpc.Client
}

func newLink(config Config, intro protocol.JoinArgs, post func(event.Event), beat func() protocol.BeatArgs) *link {
	intro.Version, intro.PID = protocol.Version, os.Getpid()
	l := &link{config: config, intro: intro, post: post, beat: beat}
	l.Lifecycle = service.New("link", service.Hooks{Run: l.run, Stop: func() error { l.hangUp(); return nil }})
	return l
}

func (l *link) hangUp() {
	if l.client != nil {
		_ = l.client.Close() // Nothing that is still wanted can be lost.
		l.client = nil
	}
}

func (l *link) run(ctx context.Context) error {
	for {
		var dismissal *protocol.Dismissal
		var err error
		if l.client, dismissal, err = l.join(ctx); err != nil {
			return err
		}
		if dismissal == nil {
			l.post(happening{kind: joined, client: l.client})
			dismissal, err = l.sendBeats(ctx)
		}
		switch {
		case dismissal != nil && dismissal.Reason == "":
			l.post(happening{kind: dismissed})
			return nil
		case dismissal != nil:
			l.post(happening{kind: dismissed, cause: fmt.Errorf("%w: %s", ErrDismissed, dismissal.Reason)})
			return nil
		case isFinal(err):
			return err
		}
		l.hangUp()
		l.post(happening{kind: disconnected})
	}
}

// isFinal is false for the errors of a connection that broke.
func isFinal(err error) bool {
	_, refused := errors.AsType[rpc.ServerError](err)
	return refused || errors.Is(err, errFrozen) || errors.Is(err, context.Canceled)
}

// join returns a connection that has been either admitted or dismissed.
func (l *link) join(ctx context.Context) (*rpc.Client, *protocol.Dismissal, error) {
	for waited := time.Duration(0); ; waited += redialInterval {
		client, err := protocol.Dial(l.config.Socket)
		if err != nil && !errors.Is(err, protocol.ErrAbsent) {
			return nil, nil, err
		}
		for client != nil {
			var reply protocol.JoinReply
			if err = l.await(ctx, client.Go(protocol.Join, l.intro, &reply, nil).Done); err != nil {
				_ = client.Close()
				break
			}
			if waited = 0; reply.JobID != "" || reply.Dismissal != nil {
				l.intro.JobID = reply.JobID
				return client, reply.Dismissal, nil
			}
		}
		if isFinal(err) {
			return nil, nil, err
		}
		if waited >= l.config.Wait {
			return nil, nil, fmt.Errorf("%w; gave up after %v (-wait)", err, l.config.Wait)
		}
		select {
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-time.After(redialInterval):
		}
	}
}

func (l *link) sendBeats(ctx context.Context) (*protocol.Dismissal, error) {
	for {
		var reply protocol.BeatReply
		// Sending blocks if a frozen coordinator's socket is full, so it too is awaited.
		answered := make(chan *rpc.Call, 1)
		go l.client.Go(protocol.Beat, l.beat(), &reply, answered)
		if err := l.await(ctx, answered); err != nil {
			return nil, err
		}
		if reply.Dismissal != nil {
			return reply.Dismissal, nil
		}
		if reply.Abort.Number != 0 {
			l.post(happening{kind: aborted, attempt: reply.Abort})
		}
	}
}

// await gives a call the deadline that net/rpc lacks. It counts ticks, so time
// in which this process was itself frozen counts for little.
func (l *link) await(ctx context.Context, answered <-chan *rpc.Call) error {
	const ticks = 10
	patience := max(l.config.Wait, minPatience)
	ticker := time.NewTicker(patience / ticks)
	defer ticker.Stop()
	for range ticks {
		select {
		case call := <-answered:
			return call.Error
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
	}
	return fmt.Errorf("socket %s: %w; gave up after %v", l.config.Socket, errFrozen, patience)
}

// next reports and asks for work, without waiting. A broken connection is
// for the heartbeat to notice.
func (l *link) next(client *rpc.Client, report protocol.NextArgs) {
	go func() {
		var reply protocol.NextReply
		if err := client.Call(protocol.Next, report, &reply); isFinal(err) {
			l.RequestStop(err)
		} else if err == nil && reply.Spec != nil {
			l.post(happening{kind: assigned, client: client, spec: reply.Spec})
		}
	}()
}
