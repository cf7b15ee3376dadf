package main

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/wavelift/wavelift/internal/progress"
)

func TestALongCompileIsShown(t *testing.T) {
	defer progress.Begin("saxpy")()
	defer progress.Begin("sgemm")()
	screen, out := io.Pipe()
	stop := showCompiles(out, time.Millisecond)
	shown, _ := bufio.NewReader(screen).ReadString(',')
	screen.Close()
	stop()
	if !strings.Contains(shown, "the driver has been compiling saxpy for") {
		t.Errorf("the terminal shows %q", shown)
	}
}
