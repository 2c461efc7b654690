package worker

import (
	"context"
	"errors"
	"fmt"
	"net/rpc"
	"sync"
	"time"

	"mapreduce/mr/internal/core/protocol"
	"mapreduce/mr/internal/task/task"
)

const (
	redialInterval = 20 * time.Millisecond
	// minPatience is the least time that a connected coordinator gets to answer, however short -wait is.
	minPatience = 3 * time.Second
)

// Two of the causes for which a link's context ends.
var (
	errSucceeded    = errors.New("the job has succeeded")
	errDisconnected = errors.New("the connection to the coordinator broke")
)

// A link is the worker's connection to one coordinator after another.
type link struct {
	config   Config
	executor *executor
	waited   time.Duration // the time spent redialling since a coordinator last answered a heartbeat

	client *rpc.Client
	beats  sync.WaitGroup // waits for the goroutine that sends heartbeats
	// ctx ends when the connection is of no more use, and its cause says why.
	ctx context.Context
	end context.CancelCauseFunc
}

// connect closes any earlier connection, waits for a coordinator, and starts the heartbeats.
func (l *link) connect(ctx context.Context) error {
	if l.client != nil {
		l.hangUp()
		if err := l.pauseBeforeRedial(ctx, protocol.ErrAbsent); err != nil {
			return err
		}
	}
	client, err := l.config.Dial()
	for errors.Is(err, protocol.ErrAbsent) {
		if err := l.pauseBeforeRedial(ctx, err); err != nil {
			return err
		}
		client, err = l.config.Dial()
	}
	if err != nil {
		return err
	}
	l.client = client
	l.ctx, l.end = context.WithCancelCause(ctx)
	l.beats.Go(func() { l.end(l.sendBeats()) })
	return nil
}

// pauseBeforeRedial sleeps for one interval. Once Config.Wait is used up, it returns an error that wraps cause.
func (l *link) pauseBeforeRedial(ctx context.Context, cause error) error {
	l.waited += redialInterval
	if l.waited > l.config.Wait {
		return fmt.Errorf("%w; gave up after %v (-wait)", cause, l.config.Wait)
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(redialInterval):
		return nil
	}
}

func (l *link) hangUp() {
	if l.client != nil {
		l.end(errDisconnected)
		_ = l.client.Close() // An error does not matter, since no reply on this connection is wanted any more.
		l.beats.Wait()
		l.client = nil
	}
}

// send starts a call, and returns the channel on which it completes. It uses a goroutine
// because even [rpc.Client.Go] blocks when the socket of a suspended coordinator is full.
func send[Args, Reply protocol.Message](client *rpc.Client, method string, args Args, reply *Reply) <-chan *rpc.Call {
	answered := make(chan *rpc.Call, 1)
	go client.Go(method, args, reply, answered)
	return answered
}

// await returns nil once a call has succeeded, or else the cause of the link's end.
// If the connection breaks, it lets sendBeats end the link. The last reply to a heartbeat
// may have been a dismissal, and then the worker must exit instead of reconnecting.
func (l *link) await(answered <-chan *rpc.Call) error {
	select {
	case call := <-answered:
		if call.Error == nil {
			return nil
		}
		if _, refused := errors.AsType[rpc.ServerError](call.Error); refused {
			l.end(call.Error)
		}
	case <-l.ctx.Done():
	}
	return l.ended()
}

// ended waits for the link to end, and returns the cause.
func (l *link) ended() error {
	<-l.ctx.Done()
	return context.Cause(l.ctx)
}

func (l *link) join(intro protocol.JoinArgs) (*protocol.JoinReply, error) {
	reply := &protocol.JoinReply{}
	err := l.await(send(l.client, protocol.Join, intro, reply))
	switch {
	case err != nil:
		return nil, err
	case reply.Dismissal != nil:
		return nil, dismissed(reply.Dismissal)
	case reply.JobID == "":
		return nil, l.ended() // The coordinator is closing the connection.
	}
	return reply, nil
}

func (l *link) next(report protocol.Report) (*task.Spec, error) {
	reply := &protocol.NextReply{}
	if err := l.await(send(l.client, protocol.Next, report, reply)); err != nil {
		return nil, err
	}
	if reply.Spec == nil {
		return nil, l.ended() // The coordinator is closing the connection.
	}
	return reply.Spec, nil
}

// dismissed turns a dismissal into the cause of the link's end.
func dismissed(d *protocol.Dismissal) error {
	if d.Reason == "" {
		return errSucceeded
	}
	return fmt.Errorf("%w: %s", ErrDismissed, d.Reason)
}

// sendBeats sends each heartbeat as soon as the last is answered. It returns why the link should end.
func (l *link) sendBeats() error {
	// Silence is counted in ticks, so a suspension of this process counts as one tick, however long it was.
	const ticks = 10
	patience := max(l.config.Wait, minPatience)
	ticker := time.NewTicker(patience / ticks)
	defer ticker.Stop()
	reply := &protocol.BeatReply{}
	answered := send(l.client, protocol.Beat, l.executor.beat(), reply)
	for missed := 0; missed <= ticks; {
		select {
		case <-l.ctx.Done():
			return nil
		case <-ticker.C:
			if l.config.GiveUpOnSilence {
				missed++
			}
		case call := <-answered:
			switch {
			case call.Error != nil:
				return errDisconnected
			case reply.Dismissal != nil:
				return dismissed(reply.Dismissal)
			}
			l.executor.abort(reply.Abort)
			missed = 0
			l.waited = 0
			reply = &protocol.BeatReply{}
			answered = send(l.client, protocol.Beat, l.executor.beat(), reply)
		}
	}
	return fmt.Errorf("the coordinator does not answer; gave up after %v", patience)
}
