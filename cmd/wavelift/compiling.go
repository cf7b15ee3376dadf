package main

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/wavelift/wavelift/internal/progress"
)

// showCompiles keeps a line on a terminal for as long as a driver is slow to compile.
// The cursor stays at its start, so other output replaces it.
func showCompiles(out io.Writer, patience time.Duration) (stop func()) {
	const erase = "\r\x1b[K"
	ticker, stopped, shown := time.NewTicker(patience/2), make(chan struct{}), false
	var running sync.WaitGroup
	running.Go(func() {
		for ended := false; !ended; {
			select {
			case <-ticker.C:
			case <-stopped:
				ended = true
			}
			if oldest, count := progress.Oldest(); !ended && count > 0 && time.Since(oldest.Began) >= patience {
				fmt.Fprintf(out, "%swavelift: the driver has been compiling %.30s for %.0f s%s\r", erase, oneLine(oldest.Name), time.Since(oldest.Began).Seconds(), andMore(count-1))
				shown = true
			} else if shown {
				fmt.Fprint(out, erase)
				shown = false
			}
		}
	})
	return func() {
		ticker.Stop()
		close(stopped)
		running.Wait()
	}
}

func andMore(others int) string {
	if others == 0 {
		return ""
	}
	return fmt.Sprintf(", and %d more", others)
}
