package worker

import (
	"context"
	"os"
	"runtime/pprof"

	"mapreduce/mr/service"
)

// newProfiler returns a service that writes a CPU profile, unless path is empty.
func newProfiler(path string) service.Service {
	var file *os.File
	return service.New("profiler", service.Hooks{
		Init: func(context.Context) (err error) {
			if path == "" {
				return nil
			}
			if file, err = os.Create(path); err != nil {
				return err
			}
			return pprof.StartCPUProfile(file)
		},
		Stop: func() error {
			if file == nil {
				return nil
			}
			pprof.StopCPUProfile()
			return file.Close()
		},
	})
}
