package coordinator

import (
	"errors"
	"fmt"
	"time"

	"mapreduce/mr/internal/jobdir"
	"mapreduce/mr/internal/protocol"
)

const killPatience = 10 * time.Second

// Kill asks the coordinator of an output folder to end its job, and waits until it has.
func Kill(dir jobdir.Dir) error {
	running, err := dir.IsLocked()
	if err == nil && !running {
		return fmt.Errorf("no job is running with the output folder %s", dir)
	}
	var lastErr error // A coordinator takes the lock before it listens.
	asked := false
	for deadline := time.Now().Add(killPatience); running && err == nil; running, err = dir.IsLocked() {
		if time.Now().After(deadline) {
			return errors.Join(fmt.Errorf("the job in %s has not ended after %v; its coordinator may be frozen", dir, killPatience), lastErr)
		}
		if !asked {
			lastErr = askToEnd(dir, deadline)
			asked = lastErr == nil
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}

func askToEnd(dir jobdir.Dir, deadline time.Time) error {
	address, err := dir.Address()
	if err != nil {
		return err
	}
	client, err := protocol.Dial(address.Socket)
	if err != nil {
		return err
	}
	defer client.Close()
	var reply protocol.KillReply
	select {
	case call := <-client.Go(protocol.Kill, protocol.KillArgs{RunID: address.RunID}, &reply, nil).Done:
		if call.Error == nil && !reply.Accepted {
			return fmt.Errorf("socket %s belongs to another job", address.Socket)
		}
		return call.Error
	case <-time.After(time.Until(deadline)):
		return errors.New("it does not answer")
	}
}
