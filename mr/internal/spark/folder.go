package spark

import (
	"cmp"
	"errors"
	"net/rpc"
	"os"
	"slices"

	"mapreduce/mr/internal/jobdir"
	"mapreduce/mr/internal/journal"
	"mapreduce/mr/internal/output"
	"mapreduce/mr/internal/plan"
	"mapreduce/mr/internal/protocol"
)

// findFolder resolves the output folder. Each run stages in a folder of its own,
// since the driver of one that was killed may still be clearing up.
func (r *run) findFolder() error {
	if r.isLocal(r.OutputDir) {
		path, err := jobdir.RealFolder(PathOf(r.OutputDir))
		r.localDir, r.dir = jobdir.Dir(path), fileScheme+path
		r.order.Stage = fileScheme + r.localDir.Stage() + "/" + r.order.RunID
		return err
	}
	reply, err := r.ask(say("qualify", r.OutputDir))
	if err == nil {
		r.dir = string(reply[0])
		r.order.Stage = r.dir + "/" + jobdir.Name + "/staged-" + r.order.RunID
	}
	return err
}

func (r *run) volume() output.Volume {
	if r.localDir != "" {
		return output.Disk{}
	}
	return r.storage
}

func (r *run) checkOverwrite() error {
	names, err := output.Results(r.volume(), PathOf(r.dir))
	if err == nil && len(names) > 0 && !r.Overwrite {
		return plan.RefuseOverwrite(r.OutputDir)
	}
	return err
}

// discardUnfinished does what -fresh does to the files of an earlier job.
func (r *run) discardUnfinished() error {
	dir := r.localDir
	if dir == "" {
		return nil
	}
	doomed := []string{dir.Stage(), dir.Scratch("")}
	if data, err := os.ReadFile(dir.Journal()); err == nil {
		r.Console.Say("starting afresh, not resuming the unfinished job: -spark")
		if past, err := journal.Replay(data); err == nil {
			doomed = append(doomed, past.Scratches...)
		}
	}
	err := jobdir.Remove(dir.Journal())
	for _, path := range doomed {
		if path == dir.Stage() || dir.OwnsScratch(path) {
			err = errors.Join(err, jobdir.Destroy(path))
		}
	}
	return err
}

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
	if r.localDir == "" {
		return release, r.checkOverwrite()
	}
	lock, err := r.localDir.Lock()
	if err != nil {
		return release, err
	}
	undo = append(undo, lock.Release, func() error {
		_ = os.Remove(r.localDir.Stage()) // only if it is empty
		return nil
	})
	if err := r.checkOverwrite(); err != nil {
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
	r.history.path = r.localDir.History()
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
