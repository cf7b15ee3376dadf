package wavelift

import (
	"github.com/wavelift/wavelift/internal/backend/vulkan"
	"github.com/wavelift/wavelift/internal/compiler/abi"
)

// Device is a Vulkan device.
type Device struct {
	Name    string `json:"name"`
	Driver  string `json:"driver"`
	Version string `json:"vulkan"`
	Kind    string `json:"kind"` // "discrete", "integrated", "virtual", "cpu" or "other"
	// Unusable says why the device cannot be used. If it is empty, Probe is set.
	Unusable string `json:"unusable,omitempty"`
	Probe    *Probe `json:"probe,omitempty"`
}

// Probe is what a device offers, and how it was measured to behave.
type Probe struct {
	Subgroup             uint32     `json:"subgroup"`
	MaxInvocations       uint32     `json:"max_invocations"`
	SharedBytes          uint32     `json:"shared_bytes"`
	Int64Atomics         bool       `json:"int64_atomics"`
	MaximalReconvergence bool       `json:"maximal_reconvergence"`
	PreservesSpecials    bool       `json:"preserves_specials"` // NaN, infinities and -0
	AccurateRoots        bool       `json:"accurate_roots"`     // 1/x and sqrt are within 1 ulp
	AccurateExp2         bool       `json:"accurate_exp2"`      // within 1.5 ulp from 0 to 1
	ExactMinMax          bool       `json:"exact_min_max"`      // they pass over a NaN, and order zeros
	ExactHalves          bool       `json:"exact_halves"`       // conversions to and from f16
	SaturatesToInt       bool       `json:"saturates_to_int"`   // conversions from f32
	CutsLoops            bool       `json:"cuts_loops"`         // long loops end silently
	F32                  *FloatUnit `json:"f32"`
	F64                  *FloatUnit `json:"f64"` // nil if the device has no doubles
}

// FloatUnit is how a device computes at one width.
type FloatUnit struct {
	FusedFMA       bool `json:"fused_fma"`
	KeepsDenormals bool `json:"keeps_denormals"`
}

// Devices lists and probes the Vulkan devices. An error means that Vulkan is
// not available; the CPU back end always is.
func Devices() ([]Device, error) {
	found, err := vulkan.Devices()
	if err != nil {
		return nil, err
	}
	devices := make([]Device, len(found))
	for i, d := range found {
		devices[i] = Device{Name: d.Name, Driver: d.Driver, Version: d.Version, Kind: d.Kind, Unusable: d.Unusable}
		if d.Unusable == "" {
			devices[i].Probe = probeOf(d.Host)
		}
	}
	return devices, nil
}

func probeOf(h abi.Host) *Probe {
	p := &Probe{
		Subgroup: h.Subgroup, MaxInvocations: h.MaxInvocations, SharedBytes: h.SharedBytes,
		Int64Atomics: h.Int64Atomics, MaximalReconvergence: h.MaximalReconvergence,
		PreservesSpecials: h.PreservesSpecials, AccurateRoots: h.AccurateRoots, CutsLoops: h.CutsLoops,
		AccurateExp2: h.AccurateExp2, ExactMinMax: h.ExactMinMax, ExactHalves: h.ExactHalves, SaturatesToInt: h.SaturatesToInt,
		F32: &FloatUnit{h.F32.FusedFMA, h.F32.KeepsDenormals},
	}
	if h.Float64 {
		p.F64 = &FloatUnit{h.F64.FusedFMA, h.F64.KeepsDenormals}
	}
	return p
}
