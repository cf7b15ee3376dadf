package device

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/abi"
)

// preferredSubgroup holds a wave32 exactly, and a wave64 in two folds.
const preferredSubgroup = 32

// firstWithReconvergence is the release that added the extension. An older
// validation layer rejects what it does not know.
var firstWithReconvergence = vk.MakeVersion(1, 3, 276)

// Adapter is a physical device, and what it says of itself.
type Adapter struct {
	instance *Instance
	physical vk.PhysicalDevice
	Unusable error // if set, only Properties is sure to be filled

	Properties   vk.PhysicalDeviceProperties
	properties11 *vk.PhysicalDeviceVulkan11Properties
	properties12 *vk.PhysicalDeviceVulkan12Properties
	memory       vk.PhysicalDeviceMemoryProperties

	Family            uint32
	familyBindsSparse bool
	oneSubgroupSize   bool
	familyDraws       bool
	TimestampBits     uint32

	// What to enable.
	extensions []string
	features   *vk.PhysicalDeviceFeatures2
	features12 *vk.PhysicalDeviceVulkan12Features // in that chain

	FullSubgroups bool                // a pipeline can require them
	SizedStages   vk.ShaderStageFlags // those that must name their subgroup size
	Caps          Capabilities
	Quirks        Quirks
	MaxAllocation uint64 // bytes
	Host          abi.Host
}

func describeAdapter(in *Instance, physical vk.PhysicalDevice) *Adapter {
	a := &Adapter{instance: in, physical: physical}
	in.GetPhysicalDeviceProperties(physical, &a.Properties)
	a.Unusable = a.examine()
	return a
}

// Name is the device's.
func (a *Adapter) Name() string { return vk.Text(a.Properties.DeviceName[:]) }

// Version is that of Vulkan.
func (a *Adapter) Version() vk.Version { return vk.Version(a.Properties.ApiVersion) }

func (a *Adapter) examine() error {
	if a.Version() < vulkan12 {
		return fmt.Errorf("it has Vulkan %v, and 1.2 is needed", a.Version())
	}
	offered, err := vk.List(func(n *uint32, p *vk.ExtensionProperties) error {
		return a.instance.EnumerateDeviceExtensionProperties(a.physical, nil, n, p)
	})
	if err != nil {
		return err
	}
	use := func(extension string) bool {
		if !hasExtension(offered, extension) || slices.Contains(a.instance.mask.extensions, extension) {
			return false
		}
		a.extensions = append(a.extensions, extension)
		return true
	}
	use(vk.KHRPortabilitySubsetExtensionName)

	a.properties11 = vk.PhysicalDeviceVulkan11Properties{}.Tagged()
	a.properties12 = vk.PhysicalDeviceVulkan12Properties{}.Tagged()
	queryProperties(a, a.properties11)
	queryProperties(a, a.properties12)
	a.instance.GetPhysicalDeviceMemoryProperties(a.physical, &a.memory)
	a.instance.mask.limit(a)
	limits := &a.Properties.Limits
	a.MaxAllocation = a.properties11.MaxMemoryAllocationSize
	a.Host = abi.Host{
		Subgroup:       a.properties11.SubgroupSize,
		MaxInvocations: min(limits.MaxComputeWorkGroupInvocations, limits.MaxComputeWorkGroupSize[0]),
		SharedBytes:    limits.MaxComputeSharedMemorySize,
		MappingBits:    abi.LeastMappingBits,
	}
	if err := a.chooseFeatures(); err != nil {
		return err
	}
	if a.Version() >= vulkan13 || use(vk.EXTSubgroupSizeControlExtensionName) {
		a.chooseSubgroup()
	}
	if v := a.instance.validator; (v == nil || v.version >= firstWithReconvergence) && use(vk.KHRShaderMaximalReconvergenceExtensionName) {
		reconvergence := vk.PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR{}.Tagged()
		queryFeatures(a, reconvergence)
		vk.Link(&a.features.PNext, reconvergence)
		a.Host.MaximalReconvergence = reconvergence.ShaderMaximalReconvergence == vk.True
	}
	if err := a.chooseFamily(); err != nil {
		return err
	}
	a.findQuirks()
	a.chooseMemoryFeatures(use)
	a.chooseImageFeatures(use)
	a.chooseDrawFeatures(use)
	return nil
}

func queryProperties[T any](a *Adapter, into *T) {
	a.instance.GetPhysicalDeviceProperties2(a.physical, vk.PhysicalDeviceProperties2{PNext: unsafe.Pointer(into)}.Tagged())
}

// queryFeatures fills one structure, and returns the features of Vulkan 1.0.
func queryFeatures[T any](a *Adapter, into *T) *vk.PhysicalDeviceFeatures {
	head := vk.PhysicalDeviceFeatures2{PNext: unsafe.Pointer(into)}.Tagged()
	a.instance.GetPhysicalDeviceFeatures2(a.physical, head)
	a.instance.mask.strip(into)
	a.instance.mask.strip(&head.Features)
	return &head.Features
}

// chooseFeatures takes those that only widen what a module may say. The others
// can cost time: robust access does.
func (a *Adapter) chooseFeatures() error {
	has11, has12 := vk.PhysicalDeviceVulkan11Features{}.Tagged(), vk.PhysicalDeviceVulkan12Features{}.Tagged()
	queryFeatures(a, has11)
	has := queryFeatures(a, has12)

	const operations = vk.SubgroupFeatureBasicBit | vk.SubgroupFeatureVoteBit | vk.SubgroupFeatureBallotBit | vk.SubgroupFeatureShuffleBit
	var missing []string
	for _, need := range []struct {
		name string
		met  bool
	}{
		{"64-bit integers", has.ShaderInt64 == vk.True},
		{"buffer device addresses", has12.BufferDeviceAddress == vk.True},
		{"8-bit storage", has12.StorageBuffer8BitAccess == vk.True},
		{"16-bit storage", has11.StorageBuffer16BitAccess == vk.True},
		{"subgroup votes, ballots and shuffles", a.properties11.SubgroupSupportedOperations&operations == operations &&
			a.properties11.SubgroupSupportedStages&vk.ShaderStageComputeBit != 0},
	} {
		if !need.met {
			missing = append(missing, need.name)
		}
	}
	if missing != nil {
		return fmt.Errorf("it lacks %s", strings.Join(missing, "; "))
	}

	a.features = vk.PhysicalDeviceFeatures2{Features: vk.PhysicalDeviceFeatures{
		ShaderInt16:   has.ShaderInt16,
		ShaderInt64:   vk.True,
		ShaderFloat64: has.ShaderFloat64,
	}}.Tagged()
	vk.Link(&a.features.PNext, vk.PhysicalDeviceVulkan11Features{StorageBuffer16BitAccess: vk.True, ShaderDrawParameters: has11.ShaderDrawParameters}.Tagged())
	a.Caps.DrawIndex = has11.ShaderDrawParameters == vk.True
	a.features12 = vk.PhysicalDeviceVulkan12Features{
		BufferDeviceAddress:         vk.True,
		StorageBuffer8BitAccess:     vk.True,
		ShaderInt8:                  has12.ShaderInt8,
		ShaderFloat16:               has12.ShaderFloat16,
		ShaderBufferInt64Atomics:    has12.ShaderBufferInt64Atomics,
		ShaderSubgroupExtendedTypes: has12.ShaderSubgroupExtendedTypes,
		SubgroupBroadcastDynamicId:  has12.SubgroupBroadcastDynamicId,
		ScalarBlockLayout:           has12.ScalarBlockLayout,
		UniformBufferStandardLayout: has12.UniformBufferStandardLayout,
	}.Tagged()
	vk.Link(&a.features.PNext, a.features12)

	a.Host.Float64 = has.ShaderFloat64 == vk.True
	a.Host.Int64Atomics = has12.ShaderBufferInt64Atomics == vk.True
	a.Host.PreservesSpecials = a.properties12.ShaderSignedZeroInfNanPreserveFloat32 == vk.True &&
		(!a.Host.Float64 || a.properties12.ShaderSignedZeroInfNanPreserveFloat64 == vk.True)
	a.Host.Float16 = a.Host.PreservesSpecials && has12.ShaderFloat16 == vk.True && a.properties12.ShaderSignedZeroInfNanPreserveFloat16 == vk.True
	return nil
}

func (a *Adapter) chooseSubgroup() {
	control, sizes := vk.PhysicalDeviceSubgroupSizeControlFeatures{}.Tagged(), vk.PhysicalDeviceSubgroupSizeControlProperties{}.Tagged()
	queryFeatures(a, control)
	queryProperties(a, sizes)
	vk.Link(&a.features.PNext, control)

	a.oneSubgroupSize = sizes.MinSubgroupSize == sizes.MaxSubgroupSize
	a.FullSubgroups = control.ComputeFullSubgroups == vk.True
	// Naming the only size gains nothing, and would limit lavapipe's workgroups
	// to 32 subgroups.
	if control.SubgroupSizeControl == vk.True && sizes.MinSubgroupSize < sizes.MaxSubgroupSize &&
		sizes.RequiredSubgroupSizeStages&vk.ShaderStageComputeBit != 0 {
		a.SizedStages = sizes.RequiredSubgroupSizeStages & (vk.ShaderStageComputeBit | vk.ShaderStageFragmentBit)
		a.Host.Subgroup = min(max(preferredSubgroup, sizes.MinSubgroupSize), sizes.MaxSubgroupSize)
		a.Host.MaxInvocations = uint32(min(uint64(a.Host.MaxInvocations), uint64(sizes.MaxComputeWorkgroupSubgroups)*uint64(a.Host.Subgroup)))
	}
}

// chooseFamily takes the first queue family that computes and draws, or else
// the first that computes.
func (a *Adapter) chooseFamily() error {
	families, _ := vk.List(func(n *uint32, p *vk.QueueFamilyProperties) error {
		a.instance.GetPhysicalDeviceQueueFamilyProperties(a.physical, n, p)
		return nil
	})
	for _, wanted := range []vk.QueueFlags{vk.QueueComputeBit | vk.QueueGraphicsBit, vk.QueueComputeBit} {
		for i, family := range families {
			if family.QueueFlags&wanted == wanted {
				a.Family, a.familyDraws, a.TimestampBits = uint32(i), wanted&vk.QueueGraphicsBit != 0, family.TimestampValidBits
				a.familyBindsSparse = family.QueueFlags&vk.QueueSparseBindingBit != 0
				return nil
			}
		}
	}
	return errors.New("it has no compute queue")
}

// Identity tells devices and drivers apart.
func (a *Adapter) Identity() [2][16]byte {
	return [2][16]byte{a.properties11.DeviceUUID, a.properties11.DriverUUID}
}

// FragmentSubgroup is the size of a fragment shader's subgroups.
func (a *Adapter) FragmentSubgroup() uint32 {
	if a.SizedStages&vk.ShaderStageFragmentBit != 0 {
		return a.Host.Subgroup
	}
	return a.properties11.SubgroupSize
}

// FormatFeatures says what images of a format can do.
func (a *Adapter) FormatFeatures(format vk.Format) vk.FormatFeatureFlags {
	if slices.Contains(a.instance.mask.formats, format) {
		return 0
	}
	var properties vk.FormatProperties
	a.instance.GetPhysicalDeviceFormatProperties(a.physical, format, &properties)
	return properties.OptimalTilingFeatures
}

// ImageLimits returns those of a kind of image, or an error if there is no such kind.
func (a *Adapter) ImageLimits(info *vk.ImageCreateInfo) (most vk.ImageFormatProperties, err error) {
	err = a.instance.GetPhysicalDeviceImageFormatProperties(a.physical, info.Format, info.ImageType, info.Tiling, info.Usage, info.Flags, &most)
	return most, err
}
