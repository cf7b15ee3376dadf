package gpu

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu"
	"github.com/wavelift/wavelift/internal/backend/vulkan"
)

type (
	// Backend names what carries out the work.
	Backend string
	// Float says whose floating point a Vulkan device computes with.
	Float string
	// Filter says whose sampler a Vulkan device filters textures with.
	Filter string
)

// The choices.
const (
	Auto   Backend = "auto"
	CPU    Backend = "cpu"
	Vulkan Backend = "vulkan"

	FloatExact Float = "exact"
	FloatHost  Float = "host"

	FilterHost  Filter = "host"
	FilterExact Filter = "exact"
)

// Options has the fields of wavelift.Options, which converts to it.
type Options struct {
	GPU     string
	Backend Backend
	Float   Float
	Filter  Filter
	Budget  uint64
	Device  string
}

func (o Options) check() error {
	switch {
	case !slices.Contains([]Float{"", FloatExact, FloatHost}, o.Float):
		return fmt.Errorf("unknown float mode %q: the choices are %s, %s", o.Float, FloatExact, FloatHost)
	case !slices.Contains([]Backend{"", Auto, CPU, Vulkan}, o.Backend):
		return fmt.Errorf("unknown back end %q: the choices are %s, %s, %s", o.Backend, Auto, CPU, Vulkan)
	case o.Backend == CPU && o.Device != "":
		return fmt.Errorf("device %q was asked for, but the %s back end uses none", o.Device, CPU)
	case o.Filter != "":
		return o.Filter.Check()
	}
	return nil
}

// Check returns an error unless f is one of the choices.
func (f Filter) Check() error {
	if f != FilterHost && f != FilterExact {
		return fmt.Errorf("unknown filter %q: the choices are %s, %s", f, FilterHost, FilterExact)
	}
	return nil
}

// openBackend fails only if a device is required, and there is none.
func (g *GPU) openBackend(choice Backend, device string, o backend.Options) error {
	o.Impatient = choice == Auto
	if choice != CPU {
		if err := g.openVulkan(device, o); err == nil || choice == Vulkan || device != "" {
			if err == nil && choice == Auto {
				g.fallback = newFallback(g.engine, &g.space, o)
				g.engine = g.fallback
			}
			return err
		}
	}
	g.primary = cpu.New(&g.space, o)
	g.engine, g.kind, g.name = g.primary, CPU, "CPU"
	return nil
}

func (g *GPU) openVulkan(device string, o backend.Options) error {
	index, err := findDevice(device)
	if err != nil {
		return err
	}
	b, err := vulkan.New(&g.space, o, index)
	if err != nil {
		return err
	}
	g.primary, g.engine, g.kind, g.name = b, newCoarseGrid(b, &g.space, o), Vulkan, b.Name()
	return nil
}

// findDevice returns the index that Options.Device stands for; -1 is the best.
func findDevice(choice string) (int, error) {
	if choice == "" {
		return -1, nil
	}
	devices, err := vulkan.Devices()
	if err != nil {
		return 0, err
	}
	if index, err := strconv.Atoi(choice); err == nil {
		if index >= 0 && index < len(devices) {
			return index, nil
		}
	} else {
		for i, d := range devices {
			if strings.Contains(strings.ToLower(d.Name), strings.ToLower(choice)) {
				return i, nil
			}
		}
	}
	names := make([]string, len(devices))
	for i, d := range devices {
		names[i] = fmt.Sprintf("%d (%s)", i, d.Name)
	}
	return 0, fmt.Errorf("no device is %q: the choices are %s", choice, strings.Join(names, ", "))
}
