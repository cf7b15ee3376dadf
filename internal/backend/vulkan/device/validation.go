package device

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

const (
	validationLayer = "VK_LAYER_KHRONOS_validation"
	maxMessages     = 8 // one mistake in a loop repeats without end
)

// ErrNoLayer says that validation was asked for, and cannot be had.
var ErrNoLayer = errors.New("WAVELIFT_VALIDATE=1, but " + validationLayer + " is not installed")

// validator collects the validation layer's warnings and errors.
type validator struct {
	version   vk.Version // the latest Vulkan that the layer knows
	messenger vk.DebugUtilsMessengerEXT

	lock     sync.Mutex // the layer calls from any thread
	messages []string
}

// validators finds a validator by its address. The layer keeps that number,
// and the entry keeps it meaningful.
var validators sync.Map

// There is one callback for all, since callbacks are never freed.
var validationCallback = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(_, _ uintptr, data *vk.DebugUtilsMessengerCallbackDataEXT, key uintptr) uintptr {
		if v, ok := validators.Load(key); ok {
			v.(*validator).add(vk.TextAt(data.PMessage))
		}
		return uintptr(vk.False)
	})
})

func newValidator(loader *vk.Loader) (*validator, error) {
	layers, err := vk.List(loader.EnumerateInstanceLayerProperties)
	if err != nil {
		return nil, err
	}
	for _, layer := range layers {
		if vk.Text(layer.LayerName[:]) == validationLayer {
			return &validator{version: vk.Version(layer.SpecVersion)}, nil
		}
	}
	return nil, ErrNoLayer
}

// request asks for the layer, and returns the extensions that go with it.
func (v *validator) request(info *vk.InstanceCreateInfo) []string {
	info.EnabledLayerCount, info.PpEnabledLayerNames = 1, vk.CStrings([]string{validationLayer})
	vk.Link(&info.PNext, vk.ValidationFeaturesEXT{
		EnabledValidationFeatureCount: 1,
		PEnabledValidationFeatures:    new(vk.ValidationFeatureEnableSynchronizationValidationEXT),
	}.Tagged())
	return []string{vk.EXTDebugUtilsExtensionName, vk.EXTValidationFeaturesExtensionName}
}

func (v *validator) listen(in *Instance) error {
	validators.Store(uintptr(unsafe.Pointer(v)), v)
	return in.CreateDebugUtilsMessengerEXT(in.handle, vk.DebugUtilsMessengerCreateInfoEXT{
		MessageSeverity: vk.DebugUtilsMessageSeverityWarningBitEXT | vk.DebugUtilsMessageSeverityErrorBitEXT,
		// General messages are the loader's, about other drivers. Those on
		// performance would have targets leave the general layout for each copy.
		MessageType:     vk.DebugUtilsMessageTypeValidationBitEXT,
		PfnUserCallback: validationCallback(),
		PUserData:       unsafe.Pointer(v),
	}.Tagged(), nil, &v.messenger)
}

func (v *validator) add(message string) {
	v.lock.Lock()
	defer v.lock.Unlock()
	if len(v.messages) < maxMessages {
		v.messages = append(v.messages, message)
	}
}

func (v *validator) take() error {
	v.lock.Lock()
	defer v.lock.Unlock()
	if len(v.messages) == 0 {
		return nil
	}
	err := fmt.Errorf("the Vulkan validation layer says: %s", strings.Join(v.messages, "\n"))
	v.messages = nil
	return err
}

func (v *validator) close(in *Instance) {
	if v.messenger != 0 {
		in.DestroyDebugUtilsMessengerEXT(in.handle, v.messenger, nil)
	}
	validators.Delete(uintptr(unsafe.Pointer(v)))
}
