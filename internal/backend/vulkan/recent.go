package vulkan

// generationSize is how many programs and pipelines are made between two sweeps.
const generationSize = 4096

// recent is a cache that can drop what has gone unused for a generation. The
// zero value is empty.
type recent[K comparable, V any] struct {
	young, old map[K]V
	made       int // in this generation
}

// get returns the value for a key, making it if need be.
func (r *recent[K, V]) get(key K, make func() (V, error)) (V, error) {
	return cached(&r.young, key, func() (V, error) {
		if value, ok := r.old[key]; ok {
			delete(r.old, key)
			return value, nil
		}
		r.made++
		return make()
	})
}

// age starts a generation, and drops what the last one did not use.
func (r *recent[K, V]) age(drop func(V)) {
	for _, value := range r.old {
		drop(value)
	}
	*r = recent[K, V]{old: r.young}
}

func (r *recent[K, V]) dropAll(drop func(V)) {
	r.age(drop)
	r.age(drop)
}

// cached returns the value for a key, making it if need be.
func cached[K comparable, V any](cache *map[K]V, key K, make func() (V, error)) (V, error) {
	value, ok := (*cache)[key]
	if ok {
		return value, nil
	}
	value, err := make()
	if err == nil {
		if *cache == nil {
			*cache = map[K]V{}
		}
		(*cache)[key] = value
	}
	return value, err
}
