package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"mapreduce/mr/internal/base/display"
)

// A program is a running decompressor or iconv. Reading gives what it prints.
type program struct {
	cmd  *exec.Cmd
	out  io.Reader
	wait func() error
}

// startProgram has a command convert src. kind says what src holds, for a message.
func startProgram(kind string, src io.Reader, name string, args ...string) (io.ReadCloser, error) {
	cmd, said := exec.Command(name, args...), &strings.Builder{}
	if cmd.Err != nil {
		return nil, fmt.Errorf("it is %s, and the program %s, which reads that, is not on PATH; install it", kind, name)
	}
	cmd.Env = slices.DeleteFunc(os.Environ(), isDecompressorSetting)
	cmd.Stdin, cmd.Stderr = src, said
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	wait := sync.OnceValue(func() error {
		// A complaint counts even with the status 0, which lz4 gives when it passes over data that it cannot read.
		if err := cmd.Wait(); err != nil || said.Len() > 0 {
			complaint := display.Line(strings.TrimSpace(said.String()))
			return fmt.Errorf("%s could not read all of it (%v): %s",
				name, cmp.Or(err, errors.New("a warning")), complaint)
		}
		return nil
	})
	return program{cmd, out, wait}, cmd.Start()
}

// isDecompressorSetting reports whether a variable, such as XZ_OPT=-v, could make a decompressor talk or read
// differently.
func isDecompressorSetting(variable string) bool {
	return strings.HasPrefix(variable, "XZ_") || strings.HasPrefix(variable, "LZ4_")
}

func (p program) Read(buf []byte) (int, error) {
	n, err := p.out.Read(buf)
	if err == io.EOF {
		err = cmp.Or(p.wait(), err)
	}
	return n, err
}

// Close kills the program, whose output is no longer wanted. It returns nil, since Read reports any error that
// matters.
func (p program) Close() error {
	_ = p.cmd.Process.Kill()
	_ = p.wait()
	return nil
}
