package hostmem

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"
)

func TestLowestLimit(t *testing.T) {
	for want, files := range map[string][]string{
		"its memory and swap, 40 MiB": {"0::/a\n", "a/memory.max", "max\n"},
		"its cgroup's memory, 12 MiB": {"0::/a/b\n", "a/b/memory.max", "max\n", "a/memory.max", "4194304\n"},
		"its cgroup's memory, 4 MiB":  {"0::/\n", "memory.max", "4194304\n", "memory.swap.max", "0\n"},
		"its cgroup's memory, 5 MiB": {"5:cpu:/\n4:memory:/outside/container\n0::/\n",
			"memory/memory.limit_in_bytes", "4194304\n", "memory/memory.memsw.limit_in_bytes", "5242880\n"},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(files[0])}}
		for i := 1; i < len(files); i += 2 {
			root["sys/fs/cgroup/"+files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
		}
		if got := lowestLimit(root, 32<<20, 8<<20).String(); got != want {
			t.Errorf("%q: %s, want %s", files, got, want)
		}
	}
}

func TestOnlyWrittenBytesCountAgainstACgroup(t *testing.T) {
	defer func(real func() limit) { memoryLimit = real }(memoryLimit)
	memoryLimit = func() limit { return limit{512 << 20, "its cgroup's memory"} }
	if err := Check(600<<20, 100<<20); err != nil {
		t.Error(err)
	}
	if _, err := Make(600<<20, 600<<20); !errors.As(err, new(*Error)) || !strings.HasSuffix(err.Error(), "600 MiB more within its cgroup's memory, 512 MiB") {
		t.Errorf("got %v", err)
	}
}
