package sanitizer

import (
	"debug/elf"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/wavelift/wavelift/internal/debug/source"
)

// call is one that the program has made on the host.
type call struct {
	name, detail string
	frames       source.Stack // the program's own; none without DWARF
}

func (c call) String() string {
	if len(c.frames) == 0 {
		return c.name
	}
	return c.name + " at " + c.frames[0].FileLine()
}

// callers finds the source lines of calls. Any goroutine may use it.
type callers struct {
	lock   sync.Mutex
	files  map[string]*source.File // nil for one that cannot be read
	stacks map[string]source.Stack // by the callers' lines
}

// parse takes a call as an observe.Note has it.
func (c *callers) parse(text string) call {
	name, rest, _ := strings.Cut(text, "\n")
	detail, lines, _ := strings.Cut(rest, "\n")
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.stacks == nil {
		c.files, c.stacks = map[string]*source.File{}, map[string]source.Stack{}
	}
	stack, known := c.stacks[lines]
	if !known {
		for line := range strings.SplitSeq(lines, "\n") {
			stack = append(stack, c.resolve(line)...)
		}
		// The compiler makes a stub for each kernel, and gives it the kernel's line.
		stack = slices.DeleteFunc(stack, func(f source.Frame) bool { return f.IsSystem() || strings.HasPrefix(f.Function, "__device_stub__") })
		c.stacks[lines] = stack
	}
	return call{source.Printable(name), source.Printable(detail), stack}
}

func (c *callers) resolve(line string) source.Stack {
	number, path, _ := strings.Cut(line, " ")
	address, err := strconv.ParseUint(number, 16, 64)
	if _, known := c.files[path]; !known {
		c.files[path] = open(path)
	}
	if err != nil || c.files[path] == nil {
		return nil
	}
	return c.files[path].Stack(address)
}

// open leaves a file open if it has DWARF, to read that when it is needed.
func open(path string) *source.File {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := elf.Open(path)
	if err != nil {
		return nil
	} else if file.Section(".debug_info") == nil {
		file.Close()
		return nil
	}
	return source.Of(file)
}
