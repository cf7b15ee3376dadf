package vulkan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/abi"
)

// ErrNoDevice is wrapped by the errors that mean that this machine has no
// loader, no driver or no usable device.
var ErrNoDevice = errors.New("no usable Vulkan device")

// DeviceInfo describes one Vulkan device.
type DeviceInfo struct {
	Name     string
	Driver   string   // its name and release
	Version  string   // of Vulkan
	Kind     string   // "discrete", "integrated", "virtual", "cpu" or "other"
	Host     abi.Host // if it is usable
	Unusable string   // why it cannot be used; empty if it can
}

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
func (a *adapter) rank() int {
	for i, kind := range kinds {
		if kind.PhysicalDeviceType == a.properties.DeviceType {
			return i
		}
	}
	return len(kinds) - 1
}

// Devices lists and probes the devices.
func Devices() ([]DeviceInfo, error) {
	in, err := openInstance()
	if err != nil {
		return nil, err
	}
	defer in.close()
	adapters, err := in.adapters()
	if err != nil {
		return nil, err
	}
	list := make([]DeviceInfo, len(adapters))
	for i, a := range adapters {
		info := &list[i]
		*info = DeviceInfo{Name: a.name(), Version: a.version().String(), Kind: kinds[a.rank()].name}
		if p := a.properties12; p != nil {
			info.Driver = strings.TrimSpace(vk.Text(p.DriverName[:]) + " " + vk.Text(p.DriverInfo[:]))
		}
		if q, err := a.start(); err != nil {
			info.Unusable = err.Error()
		} else {
			info.Host = a.host
			q.close()
		}
	}
	return list, in.complaints()
}

// startDevice starts the device with an index, or for -1 the best that works.
func startDevice(in *instance, index int) (*queue, error) {
	adapters, err := in.adapters()
	if err != nil {
		return nil, err
	}
	switch {
	case index == -1:
		slices.SortStableFunc(adapters, func(a, b *adapter) int { return a.rank() - b.rank() })
	case index < 0 || index >= len(adapters):
		return nil, fmt.Errorf("there is no Vulkan device %d: the devices are 0 to %d", index, len(adapters)-1)
	default:
		adapters = adapters[index : index+1]
	}
	var reasons []string
	for _, a := range adapters {
		q, err := a.start()
		if err == nil {
			return q, nil
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", a.name(), err))
	}
	return nil, fmt.Errorf("%w: %s", ErrNoDevice, strings.Join(reasons, "; "))
}

// start opens the device and completes a.host.
func (a *adapter) start() (*queue, error) {
	if a.unusable != nil {
		return nil, a.unusable
	}
	q, err := openQueue(a)
	if err != nil {
		return nil, err
	}
	if err := probeOnce(q); err != nil {
		q.close()
		return nil, err
	}
	return q, nil
}
