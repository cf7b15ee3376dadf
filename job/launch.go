package job

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

const maxObjectBytes = 1 << 30

var le = binary.LittleEndian

// object is a code object's file.
type object struct {
	data   []byte
	parsed *codeobject.Object
	parts  [][]byte // instead of parsed, if it is a bundle or a HIP program
	err    error
}

// launch runs a kernel.
type launch struct {
	kernel    string
	object    *object
	grid      wavelift.Grid
	arguments []argument
	refusal   error
}

// argument is some bytes, or a pointer that is known once its region is mapped.
type argument struct {
	bytes  []byte
	region *region
	offset uint64
}

func (l *loader) readLaunch(t table) action {
	t.require("object", "grid", "group")
	k := &launch{
		kernel: t.string("kernel"),
		grid:   wavelift.Grid{Size: t.extent("grid"), Group: t.extent("group"), LDS: uint32(t.unsigned("lds", work.MaxLDSBytes))},
	}
	shape := codeobject.Launch{Grid: k.grid.Size, Group: k.grid.Group, LDS: k.grid.LDS}
	for _, given := range t.tables("args") {
		a := l.readArgument(given)
		k.arguments, shape.Arguments = append(k.arguments, a), append(shape.Arguments, a.bytes)
	}
	file := l.file(t, "object")
	if t.err != nil {
		return k
	}
	k.object = l.readObject(file).holding(k.kernel, l.profile)
	if key, err := k.check(&shape); errors.As(err, new(*wavelift.Refusal)) {
		k.refusal = err
	} else if err != nil {
		t.fail(key, "%w", err)
	}
	return k
}

// check returns what is wrong with a launch, and the key that is to blame.
func (k *launch) check(shape *codeobject.Launch) (key string, err error) {
	if k.object.err != nil {
		return "object", k.object.err
	}
	kernel, err := k.object.parsed.Kernel(k.kernel)
	if err != nil {
		return "kernel", err
	}
	return "", kernel.Check(shape)
}

func (l *loader) readObject(file datafile.File) *object {
	path := file.Path
	if o := l.objects[path]; o != nil {
		return o
	}
	o := &object{}
	l.objects[path] = o
	chip := l.profile.Chip
	opened, info, err := file.Open()
	o.err = err
	if err != nil {
		return o
	}
	defer opened.Close()
	// Of a library, only the parts for this chip are read.
	if o.parts, o.err = codeobject.Unbundle(opened, info.Size(), chip); o.parts == nil && o.err == nil {
		if o.data, o.err = file.Read(chip, min(maxObjectBytes, l.room())); o.err != nil {
			return o
		}
		o.parts, o.err = codeobject.Unbundle(bytes.NewReader(o.data), int64(len(o.data)), chip)
	}
	for _, data := range append(o.parts, o.data) {
		l.total += uint64(len(data))
	}
	if o.parts == nil && o.err == nil {
		o.parse(l.profile)
	}
	if o.err != nil {
		o.err = fmt.Errorf("%s: %w", path, o.err)
	}
	return o
}

func (o *object) parse(gpu *profile.Profile) {
	if o.parsed, o.err = codeobject.Parse(o.data); o.err == nil {
		o.err = o.parsed.RunsOn(gpu)
	}
}

// holding returns the part of a bundle that has a kernel, or o if it is no bundle.
func (o *object) holding(kernel string, gpu *profile.Profile) *object {
	if o.parts == nil {
		return o
	}
	part := &object{}
	if _, part.data, part.err = codeobject.FindKernel(o.parts, kernel); part.err == nil {
		part.parse(gpu)
	}
	return part
}

// extent reads a size along one to three axes.
func (t table) extent(key string) [3]uint32 {
	extent := [3]uint32{1, 1, 1}
	values := t.list(key)
	if len(values) == 0 || len(values) > len(extent) {
		t.fail(key, "it has %d numbers, and needs x, y and z", len(values))
		return extent
	}
	for axis, value := range values {
		extent[axis] = uint32(t.integer(key, value, 1, math.MaxUint32))
	}
	return extent
}

func (l *loader) readArgument(t table) (a argument) {
	kinds := []string{"memory", "u32", "i32", "u64", "f32", "f64", "bytes"}
	t.allow(append(kinds, "offset")...)
	kind := t.oneOf(kinds...)
	if kind != "memory" && t.has("offset") {
		t.fail("offset", "it needs the key \"memory\"")
	}
	switch value := t.values[kind]; kind {
	case "memory":
		a = argument{make([]byte, 8), l.region(t, "memory"), t.unsigned("offset", int64(memory.Limit-1))}
	case "u32":
		a.bytes = le.AppendUint32(nil, uint32(t.unsigned(kind, math.MaxUint32)))
	case "i32":
		a.bytes = le.AppendUint32(nil, uint32(t.integer(kind, value, math.MinInt32, math.MaxInt32)))
	case "u64":
		a.bytes = le.AppendUint64(nil, t.long(kind, math.MaxInt64))
	case "f32":
		a.bytes = le.AppendUint32(nil, math.Float32bits(t.single(kind, value)))
	case "f64":
		a.bytes = le.AppendUint64(nil, math.Float64bits(t.float(kind, value)))
	case "bytes":
		var err error
		if a.bytes, err = hex.DecodeString(strings.Join(strings.Fields(t.string(kind)), "")); err != nil {
			t.fail(kind, "%s is not pairs of hexadecimal digits", show(value))
		}
	}
	return a
}

func (k *launch) start(ctx context.Context, r *run) error {
	if k.refusal != nil {
		return k.refusal
	}
	loaded, err := r.gpu.Load(k.object.data)
	if err != nil {
		return err
	}
	kernel, err := loaded.Kernel(k.kernel)
	if err != nil {
		return err
	}
	arguments := make([]any, len(k.arguments))
	for i, a := range k.arguments {
		arguments[i] = a.bytes
		if a.region != nil {
			arguments[i] = r.mapped[a.region].at + wavelift.Address(a.offset)
		}
	}
	return r.gpu.Launch(ctx, kernel, k.grid, arguments...)
}

func (k *launch) String() string { return "kernel " + k.kernel }
