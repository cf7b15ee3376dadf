package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"
	"unsafe"

	"github.com/wavelift/wavelift"
)

// fileNames counts the uses of each name, as a file system that ignores case would.
type fileNames map[string]int

var reservedName = regexp.MustCompile(`^(?i:con|prn|aux|nul|com\d|lpt\d|)$`) // by Windows, or empty

func (used fileNames) stem(name string) string {
	const longest = 120
	stem := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.$-", r) {
			return '_'
		}
		return r
	}, name)
	if reservedName.MatchString(stem) {
		stem = "_"
	} else if stem[0] == '.' || stem[0] == '-' {
		stem = "_" + stem[1:]
	}
	if stem != name || len(stem) > longest {
		stem = fmt.Sprintf("%.*s-%.6x", longest-13, stem, sha256.Sum256([]byte(name)))
	}
	for unique := stem; ; unique = fmt.Sprintf("%s-%d", stem, used[strings.ToLower(stem)]) {
		used[strings.ToLower(unique)]++
		if used[strings.ToLower(unique)] == 1 {
			return unique
		} else if unique != stem {
			used[strings.ToLower(stem)]++
		}
	}
}

// soloTime is how long one core translates alone. Each other one needs fresh memory of its
// own and slows the rest, which is not worth it for a command that is soon over.
const soloTime = 250 * time.Millisecond

// write translates on all cores, if that takes long. The files appear once all of them are ready.
func (f *translateFlags) write(ctx context.Context, input string, tasks []*task) error {
	folder, err := createOutputFolder(f.folder, input, f.host)
	if err != nil {
		return err
	}
	defer folder.discard()
	var next atomic.Int64
	work := func() {
		var encoder moduleEncoder
		for i := next.Add(1) - 1; int(i) < len(tasks) && ctx.Err() == nil; i = next.Add(1) - 1 {
			t := tasks[i]
			t.err = f.run(t, folder, &encoder)
			t.translate, t.image = nil, nil // so that a library's objects go as they are done
		}
	}
	var others sync.WaitGroup
	done := make(chan struct{})
	others.Go(func() {
		select {
		case <-done:
		case <-time.After(soloTime):
			for range runtime.GOMAXPROCS(0) - 1 {
				others.Go(work)
			}
		}
	})
	work()
	close(done)
	others.Wait()
	if err := cmp.Or(ctx.Err(), firstFailure(tasks)); err != nil {
		return err
	}
	return folder.publish()
}

// firstFailure lists the refusals of all kernels, unless something else went wrong.
func firstFailure(tasks []*task) error {
	var all wavelift.Refusal
	for _, t := range tasks {
		if refusal, ok := errors.AsType[*wavelift.Refusal](t.err); ok {
			all.Reasons = append(all.Reasons, refusal.Reasons...)
		} else if t.err != nil {
			return t.err
		}
	}
	if all.Reasons == nil {
		return nil
	}
	return &all
}

func (f *translateFlags) run(t *task, folder *outputFolder, encoder *moduleEncoder) error {
	m, err := t.translate(f.options)
	if err != nil {
		return err
	}
	defer m.Release()
	t.summary = fmt.Sprintf("wave%d, %s", m.Wave, m.Lowering)
	description := moduleFile{SPIRV: t.stem + ".spv", Module: m}
	// SPIR-V may be in either byte order.
	files := map[string][]byte{description.SPIRV: unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(m.SPIRV))), 4*len(m.SPIRV))}
	if m.CodeAddress != 0 {
		var image []byte
		description.Image, image = t.image(m.CodeAddress)
		if image != nil {
			files[description.Image] = image
		}
	}
	if files[t.stem+".json"], err = encoder.encode(&description); err != nil {
		return err
	}
	for name, data := range files {
		if err := folder.write(name, data); err != nil {
			return err
		}
	}
	return nil
}
