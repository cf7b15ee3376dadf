package vk

import (
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

func TestAbsentLoaderIsAnError(t *testing.T) {
	if _, err := load([]string{"no-such-vulkan-loader"}); err == nil || !strings.Contains(err.Error(), "no-such-vulkan-loader") {
		t.Errorf("got %v", err)
	}
}

func TestResultsAreErrors(t *testing.T) {
	if err := check("vkQueueSubmit", -4); !errors.Is(err, ErrorDeviceLost) || err.Error() != "vkQueueSubmit: VK_ERROR_DEVICE_LOST" {
		t.Errorf("got %v", err)
	}
}

func TestListAsksAgainWhenItGrows(t *testing.T) {
	total := uint32(1)
	list, err := List(func(count *uint32, items *int) error {
		if items == nil {
			*count, total = total, 3
		} else if *count < total {
			return Incomplete
		}
		return nil
	})
	if err != nil || len(list) != 3 {
		t.Errorf("got %v, %v", list, err)
	}
}

// A C compiler checks each structure's layout and tag against Vulkan's header.
func TestStructuresMatchC(t *testing.T) {
	compile := func(source string) ([]byte, error) {
		clang := exec.Command(testenv.Tool(t, "clang"), "-fsyntax-only", "-xc", "-")
		const windows = "typedef void *HINSTANCE, *HWND, *HANDLE, *HMONITOR, *LPCWSTR, SECURITY_ATTRIBUTES; typedef unsigned DWORD;\n#include <vulkan/vulkan_win32.h>\n"
		clang.Stdin = strings.NewReader("#include <stddef.h>\n#include <vulkan/vulkan_core.h>\n" + windows + source)
		return clang.CombinedOutput()
	}
	if _, err := compile(""); err != nil {
		testenv.Missing(t, "Vulkan's C headers are not installed")
	}

	var source strings.Builder
	seen := map[reflect.Type]bool{}
	var visit func(s reflect.Type)
	visit = func(s reflect.Type) {
		for s.Kind() == reflect.Pointer || s.Kind() == reflect.Array {
			s = s.Elem()
		}
		if s.Kind() != reflect.Struct || s.Size() == 0 || seen[s] {
			return
		}
		seen[s] = true
		fmt.Fprintf(&source, "_Static_assert(sizeof(Vk%s) == %d, \"\");\n", s.Name(), s.Size())
		for field := range s.Fields() {
			if field.IsExported() {
				fmt.Fprintf(&source, "_Static_assert(offsetof(Vk%s, %s) == %d, \"\");\n", s.Name(), strings.ToLower(field.Name[:1])+field.Name[1:], field.Offset)
				visit(field.Type)
			}
		}
	}
	for _, table := range []any{&GlobalCommands{}, &InstanceCommands{}, &DeviceCommands{}} {
		for command := range reflect.TypeOf(table).Methods() {
			for i := 1; i < command.Type.NumIn() && command.Name != "Commands"; i++ {
				visit(command.Type.In(i))
			}
		}
	}
	for tag, s := range map[string]any{
		"PHYSICAL_DEVICE_VULKAN_1_2_FEATURES":            PhysicalDeviceVulkan12Features{}.Tagged(),
		"PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES":          PhysicalDeviceVulkan11Properties{}.Tagged(),
		"PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES": PhysicalDeviceSubgroupSizeControlFeatures{}.Tagged(),
		"DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT":        DebugUtilsMessengerCallbackDataEXT{}.Tagged(),
	} {
		visit(reflect.TypeOf(s))
		fmt.Fprintf(&source, "_Static_assert(VK_STRUCTURE_TYPE_%s == %d, \"\");\n", tag, reflect.ValueOf(s).Elem().FieldByName("SType").Int())
	}
	if output, err := compile(source.String()); err != nil || len(seen) < 50 {
		t.Errorf("of %d structures: %v\n%s", len(seen), err, output)
	}
}
