//go:build linux

package server

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/pm4"
)

const a, b = 0x20_0000, 0x30_0000

func TestOnlyTheOwnerReachesTheSocket(t *testing.T) {
	defer unix.Umask(unix.Umask(0))
	r := start(t, Options{})
	if info, err := os.Stat(r.socket); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %v, %v", info.Mode(), err)
	}
	if _, err := Listen(r.socket, Options{GPU: wavelift.Options{Backend: wavelift.CPU}}); err == nil {
		t.Error("a second server took a socket that is in use")
	}
	r.connect().run()
	r.stop()
	if _, err := os.Stat(r.socket); err == nil {
		t.Error("the socket outlived the server")
	}
}

func TestGreetings(t *testing.T) {
	r := start(t, Options{})
	for want, greeting := range map[string][]byte{
		"speaks version 2 of the protocol, and this server version 1": message(1, 2, magic),
		"not a wavelift greeting":                                     message(5, 0, 0),
		"a message of 5 bytes":                                        []byte("hello"),
	} {
		if got := r.dial().ask(greeting); got.status != 6 || !strings.Contains(got.text, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestWrongRequestsHaveNoEffect(t *testing.T) {
	c := start(t, Options{}).connect()
	words := c.share(a, 4096, 0)
	fd, _ := c.file(4096, true)
	var pipe [2]int
	c.must(unix.Pipe2(pipe[:], unix.O_CLOEXEC))
	defer unix.Close(pipe[0])
	defer unix.Close(pipe[1])
	readOnly, err := os.Open(os.Args[0])
	c.must(err)
	defer readOnly.Close()

	for _, test := range []struct {
		want    string
		message []byte
		fds     []int
	}{
		{"request 99 is not one", message(99, 0, 0), nil},
		{"request 1 is not one", message(1, 1, magic), nil},
		{"a descriptor goes with", message(2, 0, 0, a, 4096), nil},
		{"a descriptor goes with", message(3, 0, 0, a, 4096), []int{fd}},
		{"not of a file", message(2, 0, 0, a, 4096), pipe[:1]},
		{"not open for reading and writing", message(2, 0, 0, a, 4096), []int{int(readOnly.Fd())}},
		{"pass the end of the file", message(2, 0, 0, a, 8192), []int{fd}},
		{"pass the end of the file", message(2, 0, 1<<64-4096, a, 4096), []int{fd}},
		{"multiples of 4096", message(2, 0, 0, a+4, 4096), []int{fd}},
		{"is empty", message(2, 0, 0, a, 0), []int{fd}},
		{"flags 0x8 are unknown", message(2, 8, 0, a, 4096), []int{fd}},
		{"takes 16 bytes after its head, not 0", message(3, 0, 0), nil},
		{"unused fields", message(3, 1, 0, a, 4096), nil},
		{"48-bit address space", message(3, 0, 0, a, 1<<64-4096), nil},
		{"no queue 256", message(5, 256, 0), nil},
		{"no submission has the fence 0x100", message(5, 0, 0x100), nil},
		{"no submission has the fence 0x7", message(5, 0, 7), nil},
		{"aligned dwords", message(5, 0, 0, a, 6), nil},
	} {
		if got := c.ask(test.message, test.fds...); got.status != 2 || !strings.Contains(got.text, test.want) {
			t.Errorf("got %+v, want %q", got, test.want)
		}
	}
	c.run(store(a, 7))
	c.expect(words, 7)
}

func TestMalformedMessagesEndOnlyTheirConnection(t *testing.T) {
	r := start(t, Options{})
	bystander := r.connect()
	fd, _ := bystander.file(4096, true)
	for want, send := range map[string]func(*client){
		"a message of 24 bytes":    func(c *client) { c.send(message(3, 0, 0, a)) },
		"more than 1024 ranges":    func(c *client) { c.send(message(5, 0, make([]uint64, 1+2*1025)...)) },
		"more than one descriptor": func(c *client) { c.send(message(2, 0, 0, a, 4096), fd, fd, fd) },
	} {
		c := r.connect()
		send(c)
		if got := c.read(); got.kind != 3 || got.status != 6 || !strings.Contains(got.text, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
		if _, err := c.conn.Read(make([]byte, 64)); err != io.EOF {
			t.Errorf("after %q came %v", want, err)
		}
	}
	bystander.run()
}

func TestAnyRequestIsAnswered(t *testing.T) {
	r := start(t, Options{Patience: time.Millisecond})
	fd, _ := r.dial().file(16<<10, false)
	numbers := rapid.SampledFrom([]uint64{0, 4, 256, 4096, 8192, 12288, commandsAt, 1 << 47, 1<<48 - 4096, 1<<64 - 1})
	rapid.Check(t, func(t *rapid.T) {
		c := r.dial()
		defer c.conn.Close()
		c.ok(message(1, 1, magic))
		for range 30 {
			kind, detail := rapid.Uint32Range(2, 5).Draw(t, "kind"), rapid.Uint32Range(0, 6).Draw(t, "detail")
			request := message(kind, detail, rapid.SliceOfN(numbers, 3, 3).Draw(t, "words")...)
			if kind == 2 && detail&1 == 0 {
				c.ask(request, fd)
			} else if got := c.ask(request); kind == 5 && got.status == 0 {
				c.wait(got.value)
			}
		}
	})
}

func TestStopsLoseTheGPU(t *testing.T) {
	for _, test := range []struct {
		status status
		want   string
		packet pm4.Packet
	}{
		{3, "submission 2: refused: unknown packet", packet(pm4.New(0x01, 0, 0))},
		{4, "submission 2: fault: writing: address 0x300000 is not mapped", store(b, 1)},
		{5, "submission 2: after 20ms: hang: a wait that nothing can satisfy", waitFor(a, 1)},
	} {
		c := start(t, Options{Patience: 20 * time.Millisecond}).connect()
		c.share(a, 4096, 0)
		c.run(store(a, 2))
		if got := c.wait(c.submit(0, 0, test.packet)); got == nil || got.status != test.status || !strings.Contains(got.text, test.want) {
			t.Errorf("got %+v, want %q", got, test.want)
		}
		if got := c.ask(message(5, 0, 0)); got.status != test.status {
			t.Errorf("the next request got %+v", got)
		}
		if !strings.Contains(c.log(), test.want) {
			t.Errorf("the server said %q", c.log())
		}
	}
}

func TestAShrinkingFileIsAFault(t *testing.T) {
	c := start(t, Options{}).connect()
	fd, words := c.file(4096, false)
	c.ok(message(2, 0, 0, a, 4096), fd)
	c.run(c.increment(a, a))
	c.expect(words, 1)
	c.must(unix.Ftruncate(fd, 0))
	if got := c.wait(c.submit(0, 0, dispatch)); got == nil || got.status != 4 || !strings.Contains(got.text, "has shrunk") {
		t.Errorf("got %+v", got)
	}
}

func TestALeavingClientEndsItsWork(t *testing.T) {
	r := start(t, Options{Once: true})
	c := r.connect()
	c.submit(0, 0, waitFor(commandsAt, 1))
	c.conn.Close()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(time.Millisecond) {
		if _, err := os.Stat(r.socket); err != nil {
			break
		} else if time.Now().After(deadline) {
			t.Fatal("the server is still there")
		}
	}
	r.stop()
	if r.log() != "" {
		t.Errorf("the server said %q", r.log())
	}
}
