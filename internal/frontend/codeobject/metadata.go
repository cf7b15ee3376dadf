package codeobject

import (
	"bytes"
	"debug/elf"
	"errors"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// kernelMetadata is one entry of amdhsa.kernels.
type kernelMetadata struct {
	Name          string     `msgpack:".name"`
	Symbol        string     `msgpack:".symbol"`
	Language      string     `msgpack:".language"`
	Arguments     []argument `msgpack:".args"`
	ArgumentBytes uint64     `msgpack:".kernarg_segment_size"`
	MaxGroupSize  uint64     `msgpack:".max_flat_workgroup_size"`
	RequiredGroup []uint32   `msgpack:".reqd_workgroup_size"`
	// WholeGroups is 1 if the kernel relies on every group having the full size.
	WholeGroups uint32 `msgpack:".uniform_work_group_size"`
}

type argument struct {
	Name     string `msgpack:".name"`
	Offset   uint64 `msgpack:".offset"`
	Size     uint64 `msgpack:".size"`
	Kind     string `msgpack:".value_kind"`
	TypeName string `msgpack:".type_name"`
}

func (a argument) hidden() bool { return strings.HasPrefix(a.Kind, "hidden_") }

// metadata returns the kernels of all NT_AMDGPU_METADATA notes. Linking
// several objects leaves a note for each.
func (f *File) metadata() ([]kernelMetadata, error) {
	const (
		headerBytes  = 12
		metadataNote = 32
	)
	var kernels []kernelMetadata
	for _, section := range f.elf.Sections {
		if section.Type != elf.SHT_NOTE {
			continue
		}
		for notes := f.contents(section); len(notes) >= headerBytes; {
			ownerSize, bodySize, kind := uint64(le.Uint32(notes)), uint64(le.Uint32(notes[4:])), le.Uint32(notes[8:])
			bodyAt := headerBytes + roundUp(ownerSize, 4)
			body, ok := slice(notes, bodyAt, bodySize)
			if !ok {
				return nil, errors.New("a note passes the end of its section")
			}
			if kind == metadataNote && string(notes[headerBytes:][:ownerSize]) == "AMDGPU\x00" {
				more, err := decodeMetadata(body)
				if err != nil {
					return nil, err
				}
				kernels = append(kernels, more...)
			}
			notes = notes[min(bodyAt+roundUp(bodySize, 4), uint64(len(notes))):]
		}
	}
	return kernels, nil
}

func decodeMetadata(body []byte) ([]kernelMetadata, error) {
	const maxDepth = 32
	if err := skipValue(msgpack.NewDecoder(bytes.NewReader(body)), maxDepth); err != nil {
		return nil, err
	}
	var document struct {
		Kernels []kernelMetadata `msgpack:"amdhsa.kernels"`
	}
	err := msgpack.Unmarshal(body, &document)
	return document.Kernels, err
}

// skipValue proves that a value is whole and shallow. The decoder proper
// would allocate whatever length it is told, and recurse to any depth.
func skipValue(d *msgpack.Decoder, depth int) error {
	code, err := d.PeekCode()
	if err != nil {
		return err
	}
	var children int
	switch {
	case depth == 0:
		return errors.New("it is nested too deeply")
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		children, err = d.DecodeArrayLen()
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		children, err = d.DecodeMapLen()
		children *= 2
	default:
		return d.Skip()
	}
	for ; children > 0 && err == nil; children-- {
		err = skipValue(d, depth-1)
	}
	return err
}
