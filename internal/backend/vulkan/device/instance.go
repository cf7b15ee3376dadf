package device

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// The versions of Vulkan that a device needs, and that are used at most.
var (
	vulkan12 = vk.MakeVersion(1, 2, 0)
	vulkan13 = vk.MakeVersion(1, 3, 0)
)

// Instance is a connection to the drivers.
type Instance struct {
	*vk.InstanceCommands
	handle    vk.Instance
	mask      mask
	validator *validator // nil unless WAVELIFT_VALIDATE=1
}

// lifecycle lets one instance or device be made or destroyed at a time, since
// drivers load libraries and start threads then.
var lifecycle sync.Mutex

// anchored says that there is an instance which is never destroyed. It keeps the
// drivers loaded: NVIDIA's cannot be loaded more than about 30 times in a process.
var anchored bool

// OpenInstance connects to the drivers.
func OpenInstance() (*Instance, error) {
	lifecycle.Lock()
	defer lifecycle.Unlock()
	loader, err := vk.Load()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoDevice, err)
	}
	offered, err := vk.List(func(n *uint32, p *vk.ExtensionProperties) error {
		return loader.EnumerateInstanceExtensionProperties(nil, n, p)
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoDevice, err)
	}

	in := new(Instance)
	if in.mask, err = chosenMask(); err != nil {
		return nil, err
	}
	info := vk.InstanceCreateInfo{
		PApplicationInfo: vk.ApplicationInfo{PEngineName: vk.CString("wavelift"), ApiVersion: uint32(vulkan13)}.Tagged(),
	}.Tagged()
	var extensions []string
	if hasExtension(offered, vk.KHRPortabilityEnumerationExtensionName) {
		extensions = append(extensions, vk.KHRPortabilityEnumerationExtensionName)
		info.Flags |= vk.InstanceCreateEnumeratePortabilityBitKHR
	}
	if !anchored {
		info.EnabledExtensionCount, info.PpEnabledExtensionNames = uint32(len(extensions)), vk.CStrings(extensions)
		anchored = loader.CreateInstance(info, nil, new(vk.Instance)) == nil
	}
	if os.Getenv("WAVELIFT_VALIDATE") == "1" {
		if in.validator, err = newValidator(loader); err != nil {
			return nil, err
		}
		vk.UseValidationLayer()
		extensions = append(extensions, in.validator.request(info)...)
	}
	info.EnabledExtensionCount, info.PpEnabledExtensionNames = uint32(len(extensions)), vk.CStrings(extensions)

	if err := loader.CreateInstance(info, nil, &in.handle); err != nil {
		in.destroy()
		switch {
		case errors.Is(err, vk.ErrorLayerNotPresent):
			return nil, fmt.Errorf("%w: %w", ErrNoLayer, err)
		case errors.Is(err, vk.ErrorIncompatibleDriver):
			return nil, fmt.Errorf("%w: no driver is installed (%w)", ErrNoDevice, err)
		}
		return nil, fmt.Errorf("%w: %w", ErrNoDevice, err)
	}
	in.InstanceCommands = loader.Commands(in.handle)
	if in.validator != nil {
		if err := in.validator.listen(in); err != nil {
			in.destroy()
			return nil, err
		}
	}
	return in, nil
}

// Adapters lists the physical devices, of which there is at least one.
func (in *Instance) Adapters() ([]*Adapter, error) {
	lifecycle.Lock()
	defer lifecycle.Unlock()
	handles, err := vk.List(func(n *uint32, p *vk.PhysicalDevice) error { return in.EnumeratePhysicalDevices(in.handle, n, p) })
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoDevice, err)
	}
	if len(handles) == 0 {
		return nil, fmt.Errorf("%w: the drivers found none", ErrNoDevice)
	}
	adapters := make([]*Adapter, len(handles))
	for i, handle := range handles {
		adapters[i] = describeAdapter(in, handle)
	}
	return adapters, nil
}

// ValidationMessages returns what the validation layer has said since the last call.
func (in *Instance) ValidationMessages() error {
	if in.validator == nil {
		return nil
	}
	return in.validator.take()
}

// Close follows that of every device.
func (in *Instance) Close() {
	lifecycle.Lock()
	defer lifecycle.Unlock()
	in.destroy()
}

func (in *Instance) destroy() {
	if in.validator != nil {
		in.validator.close(in)
	}
	if in.InstanceCommands != nil {
		in.DestroyInstance(in.handle, nil)
	}
}

func hasExtension(list []vk.ExtensionProperties, name string) bool {
	return slices.ContainsFunc(list, func(e vk.ExtensionProperties) bool { return vk.Text(e.ExtensionName[:]) == name })
}
