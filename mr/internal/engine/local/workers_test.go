package local

import (
	"testing"
	"testing/fstest"
)

func TestTheDefaultWorkersFitAContainersMemory(t *testing.T) {
	const gib = "1073741824\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  int
	}{
		"no groups":     {nil, 32},
		"no limit":      {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"}, 32},
		"its own":       {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": gib}, 3},
		"a parent's":    {map[string]string{"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/memory.max": gib, "sys/fs/cgroup/a/b/memory.max": "max\n"}, 3},
		"version 1":     {map[string]string{"proc/self/cgroup": "3:cpu:/x\n2:memory:/docker/1\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": gib}, 3},
		"less than one": {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "1000000"}, 1},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := workersFor(32, 256<<20, root); got != c.want {
			t.Errorf("%s: got %d workers, want %d", name, got, c.want)
		}
	}
}
