package codeobject

import (
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/debug/source"
)

// Source returns what is known of the kernel's source.
func (k *Kernel) Source() *source.Kernel {
	k.once.Do(k.describe)
	return k.source
}

// Title returns the name that the source gives the kernel.
func (k *Kernel) Title() string {
	k.once.Do(k.describe)
	return k.title
}

func (k *Kernel) describe() {
	s := &source.Kernel{File: k.object.Debug, Entry: k.entry, ArgumentSGPR: slices.Index(k.UserDataNames(), "kernel_arguments.low")}
	// HIP's kernels claim to be OpenCL C, since its device libraries are. But they have no type names.
	if k.metadata.Language != "" && k.metadata.Language != "Assembler" {
		s.Language = source.HIP
	}
	s.Parameters = slices.Grow(s.Parameters, len(k.metadata.Arguments))
	for _, a := range k.metadata.Arguments {
		if a.TypeName != "" && strings.HasPrefix(k.metadata.Language, "OpenCL") {
			s.Language = source.OpenCL
		}
		if !a.hidden() {
			s.Parameters = append(s.Parameters, source.Parameter{Name: a.Name, Offset: a.Offset, Size: a.Size})
		}
	}
	k.source, k.title = s, source.Demangle(k.Name)
	if k.title != k.Name && s.Language == source.Assembly {
		s.Language = source.HIP
	}
}

// KernelAt returns the kernel that starts at an offset in the image, or nil.
func (o *Object) KernelAt(offset uint64) *Kernel {
	if i := slices.IndexFunc(o.Kernels, func(k *Kernel) bool { return k.entry == offset }); i >= 0 {
		return o.Kernels[i]
	}
	return nil
}

// kernelTitled returns the one kernel that has a name in the source, or nil.
func (o *Object) kernelTitled(title string) (found *Kernel) {
	for _, k := range o.Kernels {
		if source.Demangle(k.Name) == title {
			if found != nil {
				return nil
			}
			found = k
		}
	}
	return found
}
