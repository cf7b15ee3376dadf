package vk

import (
	"structs"
	"unsafe"
)

// KHRShaderMaximalReconvergenceExtensionName names an extension that is newer
// than the registry from which the rest is generated.
const KHRShaderMaximalReconvergenceExtensionName = "VK_KHR_shader_maximal_reconvergence"

// PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR is that extension's feature.
type PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR struct {
	_                          structs.HostLayout
	SType                      StructureType
	PNext                      unsafe.Pointer
	ShaderMaximalReconvergence Bool32
}

// Tagged returns a copy with its sType set.
func (s PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR) Tagged() *PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR {
	s.SType = 1000434000
	return &s
}
