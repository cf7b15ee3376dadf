package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/shader"
)

// fileNames counts the uses of each name, as a file system that ignores case would.
type fileNames map[string]int

var unsafeInName = regexp.MustCompile(`[^\w.$-]|^[.-]|^$|^(?i:con|prn|aux|nul|com\d|lpt\d)$`)

func (used fileNames) stem(name string) string {
	const longest = 120
	stem := unsafeInName.ReplaceAllString(name, "_")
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

// write translates on all cores. The files appear once all of them are ready.
func (f *translateFlags) write(ctx context.Context, input string, tasks []*task) error {
	folder, err := createOutputFolder(f.folder, input, f.host)
	if err != nil {
		return err
	}
	defer folder.discard()
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := next.Add(1) - 1; int(i) < len(tasks) && ctx.Err() == nil; i = next.Add(1) - 1 {
				t := tasks[i]
				t.err = f.run(t, folder)
				t.translate, t.image = nil, nil // so that a library's objects go as they are done
			}
		})
	}
	workers.Wait()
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

func (f *translateFlags) run(t *task, folder *outputFolder) error {
	m, err := t.translate(f.options)
	if err != nil {
		return err
	}
	t.summary = fmt.Sprintf("wave%d, %s", m.Wave, m.Lowering)
	description := moduleFile{SPIRV: t.stem + ".spv", Module: m}
	// SPIR-V may be in either byte order.
	files := map[string][]byte{description.SPIRV: unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(m.SPIRV))), 4*len(m.SPIRV))}
	if m.CodeAddress != 0 {
		var image []byte
		if description.Image, image = t.image(m.CodeAddress); image != nil {
			files[description.Image] = image
		}
	}
	if files[t.stem+".json"], err = description.text(); err != nil {
		return err
	}
	for name, data := range files {
		if err := folder.write(name, data); err != nil {
			return err
		}
	}
	return nil
}

// moduleFile is the JSON beside a module.
type moduleFile struct {
	SPIRV string `json:"spirv"`
	Image string `json:"code_image,omitempty"`
	*shader.Module
	Stops struct{} `json:"stops,omitzero"` // hides the module's, which text writes
}

// text gives each stop one line, and spares the encoder them: a module may have
// thousands, of a few kinds.
func (f *moduleFile) text() ([]byte, error) {
	var head bytes.Buffer
	head.Grow(4096 + 96*len(f.Module.Stops))
	if err := printJSON(&head, f); err != nil {
		return nil, err
	}
	text := append(bytes.TrimSuffix(head.Bytes(), []byte("\n}\n")), ",\n  \"stops\": ["...)
	kinds := map[[2]string]string{}
	for _, s := range f.Module.Stops {
		key := [2]string{s.Kind, s.What}
		if kinds[key] == "" {
			what, err := json.Marshal(s.What)
			if err != nil {
				return nil, err
			}
			kinds[key] = fmt.Sprintf(`, "kind": %q, "what": %s, "offset": `, s.Kind, what)
		}
		text = strconv.AppendUint(append(text, "\n    {\"site\": "...), uint64(s.Site), 10)
		text = append(strconv.AppendInt(append(text, kinds[key]...), s.Offset, 10), "},"...)
	}
	return append(bytes.TrimSuffix(text, []byte(",")), "\n  ]\n}\n"...), nil
}
