// Package progress lists the compiles that are under way in the process, so that a
// command can tell its user what it is waiting for.
package progress

import (
	"slices"
	"sync"
	"time"
)

// Compile is a program in the driver's hands.
type Compile struct {
	Name  string
	Began time.Time
}

var (
	lock     sync.Mutex
	underWay []*Compile
)

// Begin lists a compile until end is called.
func Begin(name string) (end func()) {
	c := &Compile{name, time.Now()}
	lock.Lock()
	defer lock.Unlock()
	underWay = append(underWay, c)
	return func() {
		lock.Lock()
		defer lock.Unlock()
		underWay = slices.DeleteFunc(underWay, func(other *Compile) bool { return other == c })
	}
}

// Oldest returns the compile that began first, and how many are under way.
func Oldest() (oldest Compile, count int) {
	lock.Lock()
	defer lock.Unlock()
	if len(underWay) > 0 {
		oldest = *underWay[0]
	}
	return oldest, len(underWay)
}
