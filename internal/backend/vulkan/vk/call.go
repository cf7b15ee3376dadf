package vk

import (
	"sync"
	"sync/atomic"

	"github.com/ebitengine/purego"
)

// The validation layer finds its state in a map that has no lock. Every call reads that,
// and making or destroying any instance or device changes it.
var (
	validating atomic.Bool
	layerState sync.RWMutex
)

// UseValidationLayer comes before the first instance that has that layer.
func UseValidationLayer() { validating.Store(true) }

//go:uintptrescapes
func call(function uintptr, args ...uintptr) uintptr {
	if validating.Load() {
		layerState.RLock()
		defer layerState.RUnlock()
	}
	result, _, _ := purego.SyscallN(function, args...)
	return result
}

// callAlone is for the commands that change the layer's map.
//
//go:uintptrescapes
func callAlone(function uintptr, args ...uintptr) uintptr {
	if validating.Load() {
		layerState.Lock()
		defer layerState.Unlock()
	}
	result, _, _ := purego.SyscallN(function, args...)
	return result
}
