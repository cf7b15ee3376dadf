package job

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
)

// expectation is an [[expect]] table about memory.
type expectation struct {
	number              int // among all [[expect]] tables, from 1
	region              *region
	offset              uint64
	data                []byte
	element             *element
	tolerance, relative float64
	outliers            uint64

	// If it is about pixels: which bytes of data they are, and where in their surface data starts.
	pixels  *pixels
	covered []bool
	start   uint64
}

// element is a type that memory is compared as.
type element struct {
	name  string
	size  int
	float func(bits uint64) float64 // nil for integers
}

var elements = map[string]*element{
	"u8":  {"u8", 1, nil},
	"u16": {"u16", 2, nil},
	"u32": {"u32", 4, nil},
	"f32": {"f32", 4, func(bits uint64) float64 { return float64(math.Float32frombits(uint32(bits))) }},
	"f64": {"f64", 8, math.Float64frombits},
}

func (t table) element() *element {
	return elements[cmp.Or(t.choice("type", "u8", "u16", "u32", "f32", "f64"), "u32")]
}

// pixelKeys mean something only beside "pixel".
var pixelKeys = []string{"extent", "layer", "sample", "image"}

// stops are the values of the key "stop".
var stops = []string{string(Hang), string(Fault), string(Refused)}

func (l *loader) readExpectation(t table) {
	l.expectTables++
	t.allow("memory", "offset", "file", "values", "type", "tolerance", "relative", "outliers", "stop", "pixel", "extent", "layer", "sample", "image")
	if t.oneOf("memory", "stop") == "stop" {
		t.allow("stop")
		must := Status(t.choice("stop", stops...))
		if l.mustStop != "" && l.mustStop != must {
			t.fail("stop", "the job is already expected to stop as %q", l.mustStop)
		}
		l.mustStop = must
		return
	}
	e := expectation{
		number: l.expectTables, region: l.region(t, "memory"), offset: t.unsigned("offset", math.MaxInt64),
		element:   t.element(),
		tolerance: t.margin("tolerance"), relative: t.margin("relative"), outliers: t.unsigned("outliers", math.MaxInt64),
	}
	key := t.oneOf("file", "values")
	if key == "file" {
		e.data = l.readFile(t)
	} else {
		e.data = t.encode("values", e.element)
	}
	if t.has("pixel") {
		e.pixels = l.readPixels(t, e.region.surface)
		if e.pixels != nil {
			l.scatter(t, key, &e)
		}
	} else if slices.ContainsFunc(pixelKeys, t.has) {
		t.require("pixel")
	}
	switch size := uint64(len(e.data)); {
	case e.region.sparse:
		t.fail("memory", "region %q is sparse, so it has no bytes", e.region.name)
	case size == 0:
		t.fail(key, "it is empty, so nothing would be checked")
	case len(e.data)%e.element.size != 0:
		t.fail(key, "its %d bytes are not a whole number of %s elements", size, e.element.name)
	case e.offset+size > e.region.Size:
		t.fail(key, "%d bytes at offset %d pass the end of region %q, which has %d", size, e.offset, e.region.name, e.region.Size)
	}
	l.expects = append(l.expects, e)
}

func (t table) margin(key string) float64 {
	if !t.has(key) {
		return 0
	}
	margin := t.float(key, t.values[key])
	if !(margin >= 0) || math.IsInf(margin, 0) {
		t.fail(key, "%v is not a finite number from 0 up", margin)
	}
	return margin
}

// encode returns a list of numbers as memory holds them.
func (t table) encode(key string, e *element) (data []byte) {
	for _, value := range t.list(key) {
		switch e.name {
		case "u8":
			data = append(data, byte(t.integer(key, value, 0, math.MaxUint8)))
		case "u16":
			data = le.AppendUint16(data, uint16(t.integer(key, value, 0, math.MaxUint16)))
		case "u32":
			data = le.AppendUint32(data, uint32(t.integer(key, value, 0, math.MaxUint32)))
		case "f32":
			data = le.AppendUint32(data, math.Float32bits(t.single(key, value)))
		case "f64":
			data = le.AppendUint64(data, math.Float64bits(t.float(key, value)))
		}
	}
	return data
}

func (e *element) bits(data []byte) uint64 {
	var whole [8]byte
	copy(whole[:], data[:e.size])
	return le.Uint64(whole[:])
}

func (e *element) show(bits uint64) string {
	if e.float == nil {
		return fmt.Sprintf("%#0*x (%d)", 2*e.size, bits, bits)
	}
	var value any = e.float(bits)
	if e.size == 4 {
		value = math.Float32frombits(uint32(bits))
	}
	return fmt.Sprintf("%v (%#0*x)", value, 2*e.size, bits)
}

// matches compares two elements whose bits differ.
func (e *expectation) matches(wantBits, gotBits uint64) bool {
	want, got := float64(wantBits), float64(gotBits)
	if e.element.float != nil {
		want, got = e.element.float(wantBits), e.element.float(gotBits)
	}
	switch {
	case math.IsNaN(want) || math.IsNaN(got):
		return math.IsNaN(want) && math.IsNaN(got)
	case math.IsInf(want, 0) || math.IsInf(got, 0) || e.tolerance == 0 && e.relative == 0:
		return false
	}
	// The conversion keeps the product from being fused on some platforms.
	return math.Abs(got-want) <= e.tolerance+float64(e.relative*math.Abs(want))
}

// misses reports whether the element at an offset of got fails.
func (e *expectation) misses(got []byte, at int) bool {
	want, have := e.element.bits(e.data[at:]), e.element.bits(got[at:])
	return want != have && e.covers(at) && !e.matches(want, have)
}

func (e *expectation) covers(at int) bool { return e.covered == nil || e.covered[at] }

// compare returns the offset of the first miss, or -1 if got meets the expectation.
func (e *expectation) compare(got []byte) (first int, misses uint64) {
	if bytes.Equal(got, e.data) {
		return -1, 0
	}
	for at := 0; at < len(e.data); at += e.element.size {
		if e.misses(got, at) {
			misses++
			if misses == 1 {
				first = at
			}
		}
	}
	if misses <= e.outliers {
		return -1, misses
	}
	return first, misses
}

// check returns "" if got meets the expectation, and otherwise how it fails.
func (e *expectation) check(got []byte) string {
	first, misses := e.compare(got)
	if first < 0 {
		return ""
	}
	size, allowed := e.element.size, ""
	if e.tolerance != 0 || e.relative != 0 {
		allowed = fmt.Sprintf(" by more than %v + %v * |expected|", e.tolerance, e.relative)
	}
	if e.outliers > 0 {
		allowed += fmt.Sprintf(", and only %d may", e.outliers)
	}
	count, which := len(e.data)/size, fmt.Sprint("element ", first/size)
	if p := e.pixels; p != nil {
		count, which = p.area.Dx()*p.area.Dy()*int(p.ElementBytes())/size, e.pixelAt(first)
	}
	return fmt.Sprintf("expect %d: in region %q, %d of %d %s elements differ%s; the first is %s, at offset %#x: expected %s, got %s",
		e.number, e.region.name, misses, count, e.element.name, allowed, which, e.offset+uint64(first),
		e.element.show(e.element.bits(e.data[first:])), e.element.show(e.element.bits(got[first:])))
}
