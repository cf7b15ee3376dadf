package device

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// ErrNoDevice is wrapped by the errors that mean that this machine has no
// loader, no driver or no usable device.
var ErrNoDevice = errors.New("no usable Vulkan device")

// kinds are in order of preference.
var kinds = []struct {
	vk.PhysicalDeviceType
	name string
}{
	{vk.PhysicalDeviceTypeDiscreteGpu, "discrete"},
	{vk.PhysicalDeviceTypeIntegratedGpu, "integrated"},
	{vk.PhysicalDeviceTypeVirtualGpu, "virtual"},
	{vk.PhysicalDeviceTypeCpu, "cpu"},
	{vk.PhysicalDeviceTypeOther, "other"},
}

// rank is an index into kinds.
func (a *Adapter) rank() int {
	for i, kind := range kinds {
		if kind.PhysicalDeviceType == a.Properties.DeviceType {
			return i
		}
	}
	return len(kinds) - 1
}

// Kind is "discrete", "integrated", "virtual", "cpu" or "other".
func (a *Adapter) Kind() string { return kinds[a.rank()].name }

// Driver is the driver's name and release, if the adapter is new enough to say.
func (a *Adapter) Driver() string {
	if p := a.properties12; p != nil {
		return strings.TrimSpace(vk.Text(p.DriverName[:]) + " " + vk.Text(p.DriverInfo[:]))
	}
	return ""
}

// Choose starts the adapter with an index, or for -1 the best for which start succeeds.
func Choose[T any](in *Instance, index int, start func(*Adapter) (T, error)) (started T, err error) {
	adapters, err := in.Adapters()
	if err != nil {
		return started, err
	}
	switch {
	case index == -1:
		slices.SortStableFunc(adapters, func(a, b *Adapter) int { return a.rank() - b.rank() })
	case index < 0 || index >= len(adapters):
		return started, fmt.Errorf("there is no Vulkan device %d: the devices are 0 to %d", index, len(adapters)-1)
	default:
		adapters = adapters[index : index+1]
	}
	var reasons []string
	for _, a := range adapters {
		if started, err = start(a); err == nil {
			return started, nil
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", a.Name(), err))
	}
	return started, fmt.Errorf("%w: %s", ErrNoDevice, strings.Join(reasons, "; "))
}
