package vulkan

import (
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/compiler/abi"
)

// ErrNoDevice is wrapped by the errors that mean that this machine has no
// loader, no driver or no usable device.
var ErrNoDevice = device.ErrNoDevice

// DeviceInfo describes one Vulkan device.
type DeviceInfo struct {
	Name     string
	Driver   string   // its name and release
	Version  string   // of Vulkan
	Kind     string   // "discrete", "integrated", "virtual", "cpu" or "other"
	Host     abi.Host // if it is usable
	Unusable string   // why it cannot be used; empty if it can
}

// Devices lists and probes the devices.
func Devices() ([]DeviceInfo, error) {
	in, err := device.OpenInstance()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	adapters, err := in.Adapters()
	if err != nil {
		return nil, err
	}
	list := make([]DeviceInfo, len(adapters))
	for i, a := range adapters {
		list[i] = DeviceInfo{Name: a.Name(), Driver: a.Driver(), Version: a.Version().String(), Kind: a.Kind()}
		if q, err := start(a, false); err != nil {
			list[i].Unusable = err.Error()
		} else {
			list[i].Host = a.Host
			q.close()
		}
	}
	return list, in.ValidationMessages()
}

// queue is an open device that can run modules.
type queue struct {
	device    *device.Device
	pipelines *pipelines.Compiler
	sched     *sched.Scheduler
}

// start opens the device and completes a.Host.
func start(a *device.Adapter, timed bool) (q queue, err error) {
	if q.device, err = a.Open(); err != nil {
		return q, err
	}
	if q.pipelines, err = pipelines.NewCompiler(q.device); err == nil {
		q.sched, err = sched.New(q.device, q.pipelines, timed)
	}
	if err == nil {
		err = probeOnce(q)
	}
	if err != nil {
		q.close()
	}
	return q, err
}

func (q queue) close() {
	if q.sched != nil {
		q.sched.Close()
	}
	if q.pipelines != nil {
		q.pipelines.Close()
	}
	q.device.Close()
}
