package spark

import (
	"cmp"
	"errors"
	"net/rpc"
	"os"
	"slices"
	"strings"
	"time"

	"mapreduce/mr/internal/jobdir"
	"mapreduce/mr/internal/output"
	"mapreduce/mr/internal/plan"
	"mapreduce/mr/internal/protocol"
	"mapreduce/mr/internal/status"
)

// claimFolder refuses an output folder that holds a result. One on this machine
// is also locked and given a history and a socket, for mr status and mr kill.
func (r *run) claimFolder(kill func()) (release func() error, err error) {
	var undo []func() error
	release = func() (err error) {
		for _, step := range slices.Backward(undo) {
			err = errors.Join(err, step())
		}
		return err
	}
	path, isLocal := strings.CutPrefix(r.dir, "file:")
	var lock *jobdir.Lock
	if isLocal {
		if lock, err = jobdir.Dir(path).Lock(); err != nil {
			return release, err
		}
		undo = append(undo, lock.Release)
	}
	names, err := output.Results(r.storage, r.dir)
	if err == nil && len(names) > 0 && !r.Overwrite {
		err = plan.RefuseOverwrite(r.OutputDir)
	}
	if err != nil || !isLocal {
		return release, err
	}

	socket, removeSocket, err := protocol.PrivateSocket()
	if err != nil {
		return release, err
	}
	undo = append(undo, removeSocket)
	listener, err := protocol.Listen(socket)
	if err != nil {
		return release, err
	}
	undo = append(undo, listener.Close)
	server := rpc.NewServer()
	go func() {
		for conn, err := listener.AcceptUnix(); err == nil; conn, err = listener.AcceptUnix() {
			go server.ServeConn(conn)
		}
	}()
	r.history.path = jobdir.Dir(path).History()
	return release, cmp.Or(server.RegisterName(protocol.Service, &killer{r.order.RunID, kill}),
		r.history.save(), lock.Announce(jobdir.Address{RunID: r.order.RunID, Socket: socket}))
}

// A killer is the one RPC that a job on Spark answers.
type killer struct {
	runID string
	kill  func()
}

func (k *killer) Kill(args *protocol.KillArgs, reply *protocol.KillReply) error {
	if reply.Accepted = args.RunID == k.runID; reply.Accepted {
		k.kill()
	}
	return nil
}

// A history has the job's plan and its end. The attempts between are in Spark's own.
type history struct {
	model   *status.Model
	began   time.Time
	records []status.Record
	path    string // empty if it is not stored
}

func newHistory(outputDir string) *history {
	h := &history{model: status.NewModel(), began: time.Now()}
	h.note(status.Record{Began: &status.Began{Version: status.Version, Time: h.began, Output: outputDir}})
	return h
}

func (h *history) note(record status.Record) {
	record.At = time.Since(h.began)
	h.model.Apply(record)
	h.records = append(h.records, record)
}

func (h *history) save() error {
	if h.path == "" {
		return nil
	}
	var text []byte
	for _, record := range h.records {
		line, err := record.Encode()
		if err != nil {
			return err
		}
		text = append(text, line...)
	}
	return os.WriteFile(h.path, text, 0o666)
}
