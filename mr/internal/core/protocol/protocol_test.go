package protocol

import (
	"errors"
	"net"
	"net/rpc"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"mapreduce/mr/internal/data/shuffle"
	"mapreduce/mr/internal/task/ids"
	"mapreduce/mr/internal/task/task"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSocketPath(t *testing.T) string {
	path, remove, err := PrivateSocket()
	must(t, err)
	t.Cleanup(func() { must(t, remove()) })
	return path
}

func TestASocketIsPrivateAndHasOneCoordinator(t *testing.T) {
	path := newSocketPath(t)
	listener, err := Listen(path)
	must(t, err)
	defer listener.Close()
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %v, %v", info, err)
	}
	if _, err := Listen(path); err == nil || !strings.Contains(err.Error(), "another coordinator") {
		t.Errorf("a second Listen gave %v", err)
	}
	client, err := Dial(path)
	must(t, err)
	must(t, client.Close())
}

func TestTheSocketOfADeadCoordinatorIsAbsentAndIsReplaced(t *testing.T) {
	path := newSocketPath(t)
	if _, err := Dial(path); !errors.Is(err, ErrAbsent) {
		t.Errorf("with no socket, Dial gave %v", err)
	}
	dead, err := Listen(path)
	must(t, err)
	dead.(*net.UnixListener).SetUnlinkOnClose(false)
	must(t, dead.Close())
	if _, err := Dial(path); !errors.Is(err, ErrAbsent) {
		t.Errorf("with a stale socket, Dial gave %v", err)
	}
	listener, err := Listen(path)
	must(t, err)
	must(t, listener.Close())
}

func TestAPathThatCannotBeASocketIsRefused(t *testing.T) {
	file := newSocketPath(t)
	must(t, os.WriteFile(file, []byte("kept"), 0o600))
	tooLong := filepath.Join(filepath.Dir(file), strings.Repeat("x", maxSocketPath))
	for path, want := range map[string]string{file: "not a socket", tooLong: "longer than the limit"} {
		_, listenErr := Listen(path)
		_, dialErr := Dial(path)
		for _, err := range []error{listenErr, dialErr} {
			if err == nil || errors.Is(err, ErrAbsent) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
	if text, _ := os.ReadFile(file); string(text) != "kept" {
		t.Errorf("the file now holds %q", text)
	}
}

type echo struct{}

func (echo) Next(report *Report, reply *Report) error {
	*reply = *report
	return nil
}

func TestAPipeCarriesAReportUntilItIsClosed(t *testing.T) {
	pipe := NewPipe()
	server := rpc.NewServer()
	must(t, server.RegisterName(Service, echo{}))
	go func() {
		if conn, err := pipe.Accept(); err == nil {
			server.ServeConn(conn)
		}
	}()
	client, err := pipe.Dial()
	must(t, err)
	defer client.Close()
	sent := Report{
		Attempt: ids.AttemptID{Task: ids.TaskID{Phase: ids.Reduce, Index: 3}, Number: 2},
		Failure: &task.Failure{Cause: "why", Final: true, Damaged: []shuffle.DamageError{{Path: "f", Cause: "short"}}},
	}
	var received Report
	must(t, client.Call(Next, sent, &received))
	if !reflect.DeepEqual(received, sent) {
		t.Errorf("got %#v", received)
	}

	must(t, errors.Join(pipe.Close(), pipe.Close()))
	_, dialErr := pipe.Dial()
	_, acceptErr := pipe.Accept()
	if !errors.Is(dialErr, ErrAbsent) || !errors.Is(acceptErr, net.ErrClosed) {
		t.Errorf("after Close, Dial gave %v and Accept gave %v", dialErr, acceptErr)
	}
}
