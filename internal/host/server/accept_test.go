//go:build linux

package server

import (
	"encoding/binary"
	"net"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestServerOutlastsALackOfDescriptors(t *testing.T) {
	r := start(t, Options{})
	first := r.connect()
	words := first.share(a, 4096, 0)
	first.run(store(a, 1))

	var limit unix.Rlimit
	r.must(unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
	r.must(unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 256, Max: limit.Max}))
	defer unix.Setrlimit(unix.RLIMIT_NOFILE, &limit)
	// The clients' own descriptors are made first, since the server shares this process.
	var late []*client
	for range 3 {
		fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET, 0)
		r.must(err)
		file := os.NewFile(uintptr(fd), "")
		conn, err := net.FileConn(file)
		r.must(err)
		file.Close()
		defer conn.Close()
		late = append(late, &client{rig: r, conn: conn.(*net.UnixConn)})
	}
	var fillers []*os.File
	for file, err := os.Open(os.DevNull); err == nil; file, err = os.Open(os.DevNull) {
		fillers = append(fillers, file)
	}
	for _, c := range late {
		raw, err := c.conn.SyscallConn()
		r.must(err)
		r.must(raw.Control(func(fd uintptr) { r.must(unix.Connect(int(fd), &unix.SockaddrUnix{Name: r.socket})) }))
		// A client that is slow to greet may find the reply there and the connection closed.
		c.conn.Write(message(1, 1, binary.LittleEndian.Uint64([]byte("wavelift"))))
		if got := c.read(); got.status != 6 || !strings.Contains(got.text, "too many files open") {
			t.Errorf("a late client got %+v", got)
		}
	}
	first.run(store(a, 2))
	first.expect(words, 2)
	for _, file := range fillers {
		file.Close()
	}
	r.connect()
	if n := strings.Count(r.log(), "turned away"); n != 1 {
		t.Errorf("the server said:\n%s", r.log())
	}
}
